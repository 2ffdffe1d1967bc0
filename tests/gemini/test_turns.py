"""Typed turns and recordings."""

import asyncio
import subprocess
import sys

import pytest

from aioverlay.backends.gemini import codec
from aioverlay.core import events
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.page import Page
from aioverlay.core.persona import Persona
from aioverlay.core.transcript import Transcript, Turn
from tests.support.fakes import Player, joined, silence, until, voice
from tests.support.gemini_server import PATH, WORD, Reply, sound

A, B = Page("https://a.example", "Apples", "About apples."), Page("https://b.example", "Boats", "About boats.")
DONE = {"serverContent": {"turnComplete": True}}
GENERATED = {"serverContent": {"generationComplete": True}}


def said(text, **more):
    return {"serverContent": sound() | {"outputTranscription": {"text": text}} | more}


def heard(text):
    return {"serverContent": {"inputTranscription": {"text": text}}}


async def test_a_typed_turn_gives_text_sound_and_usage(start, server):
    stage = await start("Boats float well.")
    assert (await stage.talk.ask("Do they?")).text == "Boats float well."
    assert stage.player.pcm == server.audio == WORD * 3
    await until(lambda: stage.seen(events.Usage))
    assert stage.seen(events.Usage)[0].window == 131_072
    assert (server.connections[0].path, server.connections[0].key) == (PATH, "k")


async def test_the_setup_carries_only_the_settings_given(start, server):
    await start()
    await start(voice="Kore", gemini={"model": "models/gemini-4-live", "temperature": 0, "top_k": 3})
    plain, tuned = (connection.setup for connection in server.connections)
    assert (plain["model"], plain["generationConfig"]) == ("models/gemini-3.8-live", {"responseModalities": ["AUDIO"]})
    assert tuned["model"] == "models/gemini-4-live"
    assert tuned["generationConfig"] == {
        "responseModalities": ["AUDIO"],
        "temperature": 0,
        "topK": 3,
        "speechConfig": {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": "Kore"}}},
    }


async def test_text_mode_ends_at_generation_complete_and_decodes_no_sound(start, server, monkeypatch):
    monkeypatch.setattr(codec, "_audio", None)
    server.playback = 10_000
    stage = await start(player=None)
    for question in ("one", "two", "three"):
        reply = await stage.talk.ask(question)
        assert (reply.text, reply.interrupted) == (f"You said: {question}", False)
    assert len(server.connections) == 1


def test_text_mode_loads_no_heavy_library(server):
    script = f"""
import asyncio, sys
from aioverlay.backends.gemini import GeminiBackend
from aioverlay.core.conversation import Conversation
async def main():
    async with Conversation(GeminiBackend("k", endpoint="{server.url}")) as talk:
        print((await talk.ask("Hi")).text, *{{"numpy", "jsonschema", "aioverlay.engines"}} & set(sys.modules))
asyncio.run(main())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "You said: Hi\n"


async def test_the_page_is_in_the_instruction_where_compression_keeps_it(start, server):
    await start(page=A, persona=Persona("Be brief."))
    first, second = server.connections[0].instruction
    assert first == "Be brief." and all(part in second for part in (A.title, A.url, A.content(1000)))
    assert "contextWindowCompression" in server.connections[0].setup


@pytest.mark.parametrize(("letter", "given"), [("x", 200_000), ("灯", 83_333)])
async def test_a_page_too_long_for_the_context_is_cut_and_both_sides_are_told(start, server, letter, given):
    stage = await start(page=Page(text=letter * 300_000))
    page = server.connections[0].instruction[1]
    assert f"\n{letter * given}\n" in page and f"first {given} of" in page
    assert f"first {given:,} of the page's 300,000" in stage.seen(events.Notice)[0].message


async def test_what_the_persona_places_is_not_sent_twice(start, server):
    persona, so_far = Persona("${pageContent} ${conversation}"), Transcript([Turn("user", "Earlier")])
    stage = await start("One.", Reply(fault="drop"), page=A, persona=persona, transcript=so_far)
    server.playback = 10_000
    await stage.talk.ask("first")
    await stage.talk.ask("second")
    assert server.connections[1].instruction == [f"{A.content(1000)} User: Earlier"]
    assert server.connections[1].history[:3] == [("user", "first"), ("model", "One."), ("user", "second")]


@pytest.mark.parametrize("model", ["gemini-3.8-live", "gemini-3.1-flash-live-preview"])
async def test_pitfall_17_a_new_page_is_a_fresh_session_with_the_history(start, server, model):
    stage = await start("Apples.", "Boats.", page=A, gemini={"model": model})
    await stage.talk.ask("What is this?")
    stage.talk.set_page(B)
    await stage.talk.ask("And this?")
    new = server.connections[1]
    assert not new.handle and "About boats." in new.instruction[1] and "About apples." not in str(new.frames)
    assert new.history == [
        ("user", '[on the page "Apples", https://a.example] What is this?'),
        ("model", "Apples."),
        ("user", "And this?"),
        ("model", "Boats."),
    ]
    assert server.questions == ["What is this?", "And this?"]
    assert all(text in stage.talk.describe() for text in [*new.instruction, *(text for _, text in new.history)])


@pytest.mark.parametrize(
    ("frames", "text"),
    [
        pytest.param([said("All.", generationComplete=True, turnComplete=True)], "All.", id="pitfall 4: one frame"),
        pytest.param(
            [{"serverContent": {"modelTurn": {"parts": [{"text": "Hm", "thought": True}, {"text": "So."}]}}}, DONE],
            "So.",
            id="pitfalls 5 and 6: thoughts, and a reply in text only",
        ),
        pytest.param(
            [{"serverContent": {"modelTurn": {"parts": [{"text": "Twice."}]}}}, said("Once."), DONE],
            "Once.",
            id="pitfall 6: text beside a transcript",
        ),
        pytest.param([said("Li"), said("ght "), said(" it"), DONE], "Light  it", id="pitfalls 7 and 8: fragments"),
        pytest.param([DONE], "You said: question", id="pitfall 10: an empty turn is asked again"),
        pytest.param(
            [{"serverContent": {"interrupted": True}}, DONE, said("On."), DONE], "On.", id="stray interrupted"
        ),
        pytest.param(["{}", {"new": 1}, {"serverContent": {}}, said("On."), DONE], "On.", id="unknown and empty"),
    ],
)
async def test_odd_replies(start, frames, text):
    stage = await start(Reply(frames=frames))
    reply = await stage.talk.ask("question")
    assert (reply.text, reply.interrupted) == (text, False)
    assert (await stage.talk.ask("next")).text == "You said: next"


async def test_a_reply_that_stays_empty_is_an_error(start, server):
    stage = await start(Reply(frames=[DONE]), Reply(frames=[DONE]))
    with pytest.raises(AioverlayError, match="empty reply"):
        await stage.talk.ask("question")
    assert (await stage.talk.ask("next")).text == "You said: next"


async def test_a_model_that_takes_typed_turns_only_as_realtime_text(start, server):
    stage = await start(gemini={"model": "gemini-3.1-flash-live-preview"})
    assert (await stage.talk.ask("Hi")).text == "You said: Hi"
    assert (await stage.talk.ask(voice(10))).text == "You said: Hello there."


async def test_a_model_that_cannot_be_seeded_has_the_history_in_its_instruction(start, server):
    so_far = Transcript([Turn("user", "Earlier"), Turn("assistant", "Quite.")])
    stage = await start("Yes.", transcript=so_far, gemini={"model": "gemini-2.5-flash-native-audio-latest"})
    assert (await stage.talk.ask(voice(10))).text == "Yes."
    assert "User: Earlier\nModel: Quite." in server.connections[0].instruction[-1]


async def test_a_thinking_model_is_heard_out(start):
    pause = {"serverContent": {"turnComplete": True, "interactionStatus": "IN_PROGRESS"}}
    reply = Reply(frames=[said("Let me see."), GENERATED, pause, 0.05, said(" Four."), GENERATED, DONE])
    stage = await start(reply, gemini={"model": "gemini-3.8-live-extended-thinking"})
    assert (await stage.talk.ask("2 + 2?")).text == "Let me see. Four."


async def test_a_refused_reply_says_why(start):
    refusal = {"serverContent": {"turnComplete": True, "turnCompleteReason": "RESPONSE_REJECTED"}}
    stage = await start(Reply(frames=[refusal]))
    with pytest.raises(AioverlayError, match="response rejected"):
        await stage.talk.ask("question")


async def test_the_model_is_told_of_a_cut_and_none_of_it_leaks_into_the_next_reply(start, server):
    stage = await start(Reply("word " * 500, pace=0.002), player=None)
    stage.talk.send("first")
    await until(lambda: stage.seen(events.Delta))
    assert (await stage.talk.ask("second")).text == "You said: second"
    role, note = server.connections[0].history[1]
    assert role == "user" and "cut off" in note and f'"{stage.seen(events.Reply)[0].text}"' in note


async def test_the_model_is_told_how_much_was_played(start, server):
    stage = await start("one two six ten", player=Player())
    stage.talk.send("question")
    await until(lambda: stage.seen(events.Usage))
    stage.player.advance(0.25)
    stage.talk.interrupt()
    stage.talk.send("next")
    await until(lambda: server.questions == ["question", "next"])
    assert '"one two"' in server.connections[0].history[2][1]


async def test_a_recording_after_a_cut_is_answered_by_a_model_that_knows_of_the_cut(start, server):
    stage = await start(Reply("word " * 500, pace=0.01), "Yes.", player=None)
    stage.talk.send("first")
    await until(lambda: stage.seen(events.Delta))
    stage.talk.interrupt()
    assert (await stage.talk.ask(voice(10))).text == "Yes."
    assert server.connections[-1].history[1][1].endswith("[cut off]")


async def test_a_question_withdrawn_before_its_reply_cannot_answer_the_next(start, server):
    stage = await start(Reply(frames=[0.1, said("Stale."), DONE]), Reply("Fresh.", delay=0.3))
    stage.talk.send("first")
    await until(lambda: server.questions)
    stage.talk.interrupt()
    assert (await stage.talk.ask("second")).text == "Fresh."


async def test_output_that_nobody_asked_for_is_dropped(start, server):
    stage = await start()
    for frame in (said("Hello?"), DONE | {"usageMetadata": {"totalTokenCount": "5"}}):
        server.push(frame)
    await until(lambda: stage.seen(events.Usage))
    assert not stage.player.pcm and (await stage.talk.ask("Hi")).text == "You said: Hi"


@pytest.mark.parametrize("live", [False, True], ids=["pitfall 19: manual activity", "pitfalls 1 and 12: detection"])
async def test_a_recording_is_one_turn_whatever_its_pauses(start, server, live):
    server.hears = lambda pcm: f"{pcm.count(0x20) // 512} frames"
    stage = await start("Yes.", live=live)
    await stage.talk.ask(joined(voice(10), silence(90), voice(10)))
    assert stage.turns == ["20 frames", "Yes."] and server.questions == ["20 frames"]
    assert server.connections[0].manual != live


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        ([heard("Hel"), heard("lo."), said("Hi"), said("!"), GENERATED], "Hello."),
        ([said("Hi"), heard("Hello."), said("!"), GENERATED], "Hello."),
        ([said("Hi!"), GENERATED, DONE, heard("Hello.")], "Hello."),
        ([said("Hi!"), GENERATED, DONE], "(not transcribed)"),
    ],
)
async def test_the_users_words_come_before_the_replys(start, frames, words):
    stage = await start(Reply(frames=frames))
    await stage.talk.ask(voice(10))
    assert stage.turns == [words, "Hi!"]
    assert isinstance(stage.seen(events.UserTurn | events.Delta)[0], events.UserTurn)


async def test_sound_never_waits_for_the_users_words_and_text_not_for_long(start, server):
    stage = await start(Reply(frames=[said("Hi!")]), timing={"transcript": 0.3})
    played, stage.player.play = [], lambda audio: played.append(len(stage.seen(events.Delta)))
    asking = asyncio.create_task(stage.talk.ask(voice(10)))
    await until(lambda: stage.seen(events.Delta))
    server.push(heard("Hello."))
    server.push(DONE)
    await asking
    assert played == [0] and stage.turns == ["Hello.", "Hi!"]


async def test_a_recording_in_which_the_service_hears_nothing(start, server):
    server.hears = ""
    stage = await start()
    with pytest.raises(InputError, match="No speech"):
        await stage.talk.ask(voice(10))
