"""Live sound, in which the service finds the turns."""

import pytest

from aioverlay.core import events, machine
from aioverlay.core.page import Page
from tests.support.fakes import Player, silence, until, voice
from tests.support.gemini_server import Reply

SPEECH, COUGH = (voice(20), silence(30)), (voice(3), silence(30))


async def replies(stage, count):
    await until(lambda: len(stage.seen(events.Reply)) >= count)


async def playing(start, server, **options):
    """A reply that has all arrived, and is half played."""
    stage = await start("one two six ten", live=True, player=Player(), **options)
    stage.talk.send("question")
    await until(lambda: len(stage.seen(events.Delta)) == 4 and (server.playback > 1 or stage.seen(events.Usage)))
    stage.player.advance(0.25)
    return stage


async def test_only_the_sound_around_a_voice_is_sent(start, server):
    stage = await start("Hi.", live=True)
    await stage.microphone.feed(silence(500), *SPEECH)
    await replies(stage, 1)
    await stage.microphone.feed(silence(500))
    await until(lambda: server.frames[-1] == {"realtimeInput": {"audioStreamEnd": True}})
    assert stage.turns == ["Hello there.", "Hi."]
    assert server.connections[0].heard == silence(14).pcm + voice(20).pcm + silence(30).pcm


@pytest.mark.parametrize("playback", [0, 10_000], ids=["thought over", "thought playing"])
async def test_speech_cuts_a_reply(start, server, playback):
    server.playback = playback
    stage = await playing(start, server)
    server.replies.append(Reply("You said: Hello there.", delay=0.2))  # a note about the cut must not interrupt this
    await stage.microphone.feed(*SPEECH)
    await until(lambda: len(stage.seen(events.Delta)) == 8)
    stage.player.advance()
    await replies(stage, 2)
    assert stage.turns == ["question", "one two [cut off]", "Hello there.", "You said: Hello there."]
    await until(lambda: ("model", "one two [cut off]") in server.connections[-1].history)


async def test_no_turn_is_left_open_before_sound(start, server):
    stage = await playing(start, server)
    await stage.microphone.feed(voice(25))
    await replies(stage, 1)
    await stage.microphone.feed(silence(30))
    await until(lambda: len(server.questions) == 2)
    assert all(frame["clientContent"]["turnComplete"] for frame in server.frames if "clientContent" in frame)


async def test_speech_cuts_a_reply_that_is_still_being_made(start, server):
    stage = await start(Reply("word " * 500, pace=0.01), "Yes?", live=True)
    stage.talk.send("question")
    await until(lambda: stage.seen(events.Delta))
    await stage.microphone.feed(voice(20))
    await replies(stage, 1)
    await stage.microphone.feed(silence(30))
    await replies(stage, 2)
    assert stage.turns[1].endswith("[cut off]") and stage.turns[2:] == ["Hello there.", "Yes?"]


@pytest.mark.parametrize("noise", [COUGH, (voice(10), silence(30)), SPEECH], ids=["unnoticed", "noticed", "long"])
async def test_a_reply_goes_on_after_a_sound_without_words(start, server, noise):
    server.hears, server.playback = "", 10_000
    stage = await playing(start, server, timing={"noise": 0.3, "speech": 1})
    await stage.microphone.feed(*noise)
    assert stage.player.paused
    await until(lambda: not stage.player.paused)
    stage.player.advance()
    await replies(stage, 1)
    assert stage.turns == ["question", "one two six ten"]


async def test_a_short_question_that_is_answered_late_is_not_lost(start, server):
    late = [{"inputTranscription": {"text": "Why?"}}, {"outputTranscription": {"text": "So."}, "turnComplete": True}]
    stage = await start(Reply(frames=[]), live=True, timing={"noise": 0.05, "speech": 0.05})
    await stage.microphone.feed(voice(10), silence(30))
    await until(lambda: not stage.player.paused and server.questions)
    for content in late:
        server.push({"serverContent": content})
    await replies(stage, 1)
    assert stage.turns == ["Why?", "So."]


async def test_the_model_may_choose_silence(start):
    frames = [{"serverContent": {"inputTranscription": {"text": "Not you."}, "turnComplete": True}}]
    stage = await start(Reply(frames=frames), live=True)
    await stage.microphone.feed(*SPEECH)
    await until(lambda: stage.seen(events.Notice))
    assert "Not you." in stage.seen(events.Notice)[0].message
    await stage.microphone.feed(*SPEECH)
    await replies(stage, 1)
    assert stage.turns == ["Hello there.", "You said: Hello there."] and not stage.seen(events.Error)


@pytest.mark.parametrize("fault", ["drop", "stall"])
async def test_unanswered_speech_is_heard_again(start, server, fault):
    stage = await start(Reply(fault=fault), "Hi.", live=True, timing={"reply": 1})
    await stage.microphone.feed(*SPEECH)
    await replies(stage, 1)
    assert stage.turns == ["Hello there.", "Hi."]
    assert server.connections[1].heard == voice(20).pcm + silence(30).pcm


async def test_speech_into_a_dead_socket_is_heard_again(start, server):
    stage = await start("Hi.", live=True, timing={"speech": 1})
    server.connections[0].stalled = True
    await stage.microphone.feed(*SPEECH)
    await replies(stage, 1)
    assert stage.turns == ["Hello there.", "Hi."]


async def test_speech_that_is_lost_twice_is_reported(start, server):
    stage = await start(Reply(fault="drop"), Reply(fault="drop"), live=True)
    await stage.microphone.feed(*SPEECH)
    await until(lambda: stage.seen(events.Error))
    assert not stage.player.paused and (await stage.talk.ask("Hi")).text == "You said: Hi"
    assert len(server.questions) == 3


async def test_muted_speech_joins_no_later_turn(start, server):
    server.hears = lambda pcm: f"{pcm.count(0x20) // 512} frames"
    stage = await start(live=True)
    await stage.microphone.feed(voice(7))
    stage.talk.mute(True)
    stage.talk.mute(False)
    await stage.microphone.feed(*SPEECH)
    await replies(stage, 1)
    assert server.questions == ["20 frames"]


async def test_pitfall_18_speech_during_a_page_change_follows_the_history(start, server):
    stage = await start(live=True)
    await stage.talk.ask("Hi")
    stage.talk.set_page(Page("https://b.example", "B", "b"))
    await stage.microphone.feed(*SPEECH)
    await replies(stage, 2)
    assert [next(iter(frame)) for frame in server.connections[1].frames[:3]] == [
        "setup",
        "clientContent",
        "realtimeInput",
    ]
    assert stage.turns[2:] == ["Hello there.", "You said: Hello there."]


async def test_pitfall_9_a_model_that_hears_itself_stops_being_fed_its_echo(start, server):
    server.default = server.hears = "the lamp is lit at dusk"
    stage = await start(live=True, player=Player())
    stage.talk.send("question")
    for count in range(1, machine.MAX_ECHOES + 2):
        await until(lambda count=count: len(stage.seen(events.Delta)) == 6 * count)
        stage.player.advance(0.5)
        await stage.microphone.feed(*SPEECH)
    assert not stage.player.paused and len(server.questions) == 1 + machine.MAX_ECHOES


async def test_pitfall_12_push_to_talk_keeps_a_pause_in_the_turn(start, server):
    stage = await start(live=True, push_to_talk=True)
    stage.talk.hold(True)
    await stage.microphone.feed(*SPEECH, *SPEECH)
    stage.talk.hold(False)
    await replies(stage, 1)
    assert len(server.questions) == 1 and len(server.connections[0].heard) == 100 * 1024
