"""Live speech to the real small models, with the test as microphone and speaker."""

import asyncio

import pytest

from aioverlay.backends.cascade import LocalBackend
from aioverlay.core import events
from aioverlay.core.sound import Audio
from aioverlay.core.tools import Tool
from aioverlay.engines.tts import Voice
from aioverlay.sources.load import read_page
from benchmarks.rig import RATE
from benchmarks.speech import silence, spoken
from tests.support.command import EXAMPLES, PATIENCE
from tests.support.fakes import no_leaked_tasks, until
from tests.support.stage import Stage


@pytest.fixture
async def stage():
    async def scroll(**_):
        return "Scrolled."

    tool = Tool("scroll", "Scroll.", scroll, {"type": "object", "additionalProperties": True})
    stage = Stage(backend=LocalBackend("small"), page=read_page(EXAMPLES / "lighthouse.md"), tools=[tool])
    async with no_leaked_tasks(), stage.talk:
        yield stage


async def say(stage, audio):
    await stage.microphone.feed(audio, Audio(silence(0.3).tobytes(), RATE))


async def test_speech_that_resumes_joins_a_turn_that_seemed_whole(stage, monkeypatch):
    monkeypatch.setattr("aioverlay.backends.cascade.session.RESUMES_WITHIN", 60)  # however slow the machine
    more = await spoken("for small children?")
    await say(stage, await spoken("What is the price of a ticket?"))
    await until(lambda: stage.player.pcm, PATIENCE)
    await say(stage, more)
    await until(lambda: len(stage.seen(events.UserTurn)) == 2, PATIENCE)
    assert "ticket for small children" in stage.seen(events.UserTurn)[1].text
    assert stage.seen(events.Reply)[0].interrupted


async def test_a_draft_runs_no_tool_and_leaves_no_trace(stage, monkeypatch):
    monkeypatch.setattr("aioverlay.backends.cascade.turns.patience", lambda *_: drafted.set() or 60)
    drafted = asyncio.Event()
    await say(stage, await spoken("Scroll down."))
    await until(drafted.is_set, PATIENCE)
    await asyncio.sleep(0.5)
    assert not (stage.seen(events.ToolUsed) or stage.turns or stage.player.pcm)
    monkeypatch.setattr("aioverlay.backends.cascade.turns.patience", lambda *_: 0)
    await say(stage, await spoken("please."))
    await until(lambda: stage.seen(events.ToolUsed), PATIENCE)


async def test_words_that_the_voice_failed_to_say_are_not_kept(stage, monkeypatch):
    monkeypatch.setattr(Voice, "_speak", lambda *_: 1 / 0)
    stage.talk.send("How tall is the lighthouse?")
    await until(lambda: stage.seen(events.Error), PATIENCE)
    assert stage.turns == ["How tall is the lighthouse?", "[cut off]"]
