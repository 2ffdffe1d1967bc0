"""Reading aloud in a conversation, with Gemini's mock as the model and the real voice."""

from dataclasses import replace

import pytest

from aioverlay.backends.gemini import GeminiBackend
from aioverlay.core import events
from aioverlay.core.page import Page
from aioverlay.core.recital import KEPT_CHARS
from aioverlay.core.sound import Speech
from aioverlay.models import voices
from aioverlay.sources.load import read_page
from aioverlay.tools.registry import Registry
from tests.support import fakes
from tests.support.command import EXAMPLES
from tests.support.gemini_server import GeminiServer, Reply
from tests.support.stage import Stage

RECIPE = read_page(EXAMPLES / "flatbread.md")
STEPS = [line for line in RECIPE.text.split("\n") if line[:1].isdigit()]


async def reply_to(talk, tool, **args):
    talk.results = []
    talk.server.replies.append(Reply("Words that the model made up.", calls=[(tool, args)]))
    return (await talk.conversation.ask("Please.")).text


async def test_steps_are_read_one_at_a_time_and_never_by_the_model(start):
    talk = await start(page=RECIPE)
    assert await reply_to(talk, "read_aloud", part="steps") == STEPS[0]
    for action, step in [("next", 1), ("repeat", 1), ("resume", 2), ("back", 1)]:
        assert await reply_to(talk, "control_reading", action=action) == STEPS[step]
    await reply_to(talk, "read_aloud", part="section", name="ingredients")
    assert await reply_to(talk, "control_reading", action="next") == STEPS[2]
    for name, step in [("4", 3), ("the third", 2), ("two", 1), ("last", 4)]:
        assert await reply_to(talk, "read_aloud", part="step", name=name) == STEPS[step]
    assert await talk.says("Next.", "control_reading", action="next") == "That was the last step."


async def test_a_section_the_selection_and_the_article(start):
    talk = await start(page=replace(RECIPE, selection="no oven"))
    assert (await reply_to(talk, "read_aloud", part="section", name="the ingredients")).endswith("- 2 tbsp olive oil")
    assert await reply_to(talk, "read_aloud", part="selection") == "no oven"
    assert await reply_to(talk, "read_aloud", part="article") == RECIPE.text.strip()
    kept = talk.conversation.transcript.turns[-1].text
    assert len(kept) <= KEPT_CHARS + 2 and RECIPE.text.strip().endswith(kept.removeprefix("… "))


@pytest.mark.parametrize(
    ("tool", "args", "reason"),
    [
        ("read_aloud", {"part": "selection"}, "Nothing is selected."),
        ("read_aloud", {"part": "section", "name": "wine"}, "I found no such section."),
        ("read_aloud", {"part": "step", "name": "9"}, "There is no such step."),
        ("control_reading", {"action": "next"}, "I am not reading anything."),
    ],
)
async def test_what_cannot_be_read_is_said(start, tool, args, reason):
    (result,) = await (await start(page=RECIPE)).calls("Please.", (tool, args))
    assert (result.ok, result.text) == (False, reason)


async def test_stop_listening_mutes(start):
    talk = await start()
    await talk.call("Stop listening.", "stop_listening")
    assert talk.conversation.muted


async def test_the_tab_follows_and_its_page_stays_the_same(showing):
    talk = await showing("<ol><li>Beat <b>the</b> eggs.<li style='margin-top: 300vh'>Fry them well.</ol>")
    page = talk.conversation.page
    await reply_to(talk, "read_aloud", part="step", name="2")
    assert talk.run("String([...CSS.highlights.get('aioverlay-reading')][0])") == "Fry them well"
    assert talk.run("scrollY") > 0 and talk.run("String(getSelection())") == ""
    await talk.call("Stop.", "control_reading", action="stop")
    assert talk.run("CSS.highlights.size") == 0 and talk.conversation.page == page


@pytest.fixture
async def aloud():
    with GeminiServer(playback=0) as server:
        stage = Stage(backend=GeminiBackend("k", endpoint=server.url), capturer=None, page=RECIPE, speech=Speech())
        Registry(stage.talk)

        def order(tool, **args):
            server.replies.append(Reply("Made up.", calls=[(tool, args)]))
            stage.events.clear()
            stage.talk.send("Please.")

        async def play_until(done):
            await fakes.until(lambda: done() or stage.player.advance(0.5), 120)
            return "".join(event.text for event in stage.seen(events.Delta))

        stage.order, stage.play_until = order, play_until
        async with fakes.no_leaked_tasks(), stage.talk:
            yield stage


async def test_after_a_question_it_resumes_at_the_sentence_that_was_cut(aloud):
    aloud.order("read_aloud", part="step", name="2")
    await aloud.play_until(lambda: any("fork" in event.text for event in aloud.seen(events.Delta)))
    aloud.talk.send("Which fork?")
    assert (await aloud.play_until(lambda: len(aloud.seen(events.Reply)) == 2)).endswith("You said: Which fork?")
    aloud.order("control_reading", action="resume")
    assert await aloud.play_until(lambda: aloud.seen(events.Reply)) == STEPS[1][STEPS[1].index("Mix") :]


async def test_faster_is_faster(aloud):
    lengths = []
    for _ in range(2):
        aloud.player.pcm = b""
        aloud.order("read_aloud", part="step", name="1")
        await aloud.play_until(lambda: aloud.seen(events.Reply))
        lengths.append(len(aloud.player.pcm))
        for _ in range(3):
            aloud.order("control_reading", action="faster")
            await aloud.play_until(lambda: aloud.seen(events.Reply))
    assert lengths[1] < 0.8 * lengths[0]


async def test_a_language_whose_voice_cannot_be_had_is_shown_as_text(aloud, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("AIOVERLAY_MODELS_DIR", str(tmp_path / "file"))
    monkeypatch.setattr(voices, "_missing", set())
    text = "Der Turm ist hoch, und er steht auf einem Felsen."
    aloud.talk.set_page(Page(text=text))
    aloud.order("read_aloud", part="article")
    assert await aloud.play_until(lambda: aloud.seen(events.Reply)) == text
    (notice,) = aloud.seen(events.Notice)
    assert notice.message.startswith("German is shown as text") and not aloud.player.pcm
