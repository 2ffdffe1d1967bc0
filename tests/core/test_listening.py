import pytest

from aioverlay.core import events, machine, reports
from aioverlay.core.gate import PRE_ROLL_FRAMES, is_echo
from tests.support.fakes import silence, voice
from tests.support.stage import spoke


def voiced(frames):
    return sum(frame.voiced for frame in frames)


async def test_a_session_hears_from_before_the_voice_until_the_turn_ends(start):
    stage = await start()
    await stage.microphone.feed(silence(100), voice(1), silence(100))
    assert stage.session.heard == []
    await stage.microphone.feed(voice(10), silence(5))
    await stage.report(reports.TurnEnded(), reports.Heard("Hello."))
    await stage.microphone.feed(silence(50))
    assert [frame.voiced for frame in stage.session.heard] == [False] * (PRE_ROLL_FRAMES - 2) + [True] * 10 + [
        False
    ] * 5
    assert stage.turns == ["Hello."]


async def test_noise_pauses_a_reply_which_then_goes_on(start):
    stage = await start()
    await stage.begin_reply()
    await stage.microphone.feed(voice(3))
    assert stage.player.paused
    await stage.report(reports.Ignored())
    await stage.end_reply()
    assert stage.turns == ["question", "one two three four"]


async def test_speech_cuts_a_reply_where_it_paused(start):
    stage = await start()
    await stage.begin_reply("one two six ten")
    await stage.microphone.feed(voice(10))
    stage.player.advance()
    await stage.report(reports.Interrupted(), reports.TurnEnded(), reports.Heard("Wait."))
    await stage.report(events.Delta("Yes?"), spoke(1))
    await stage.end_reply()
    assert stage.turns == ["question", "one two [cut off]", "Wait.", "Yes?"]


async def test_what_is_typed_during_speech_is_answered_after_it(start):
    stage = await start()
    await stage.microphone.feed(voice(10))
    stage.talk.send("typed")
    await stage.report(reports.TurnEnded(), reports.Heard("spoken"), events.Delta("one"), reports.Finished())
    await stage.report(events.Delta("two"), reports.Finished())
    assert stage.turns == ["spoken", "one", "typed", "two"]


async def test_mute_takes_back_the_speech_and_lets_none_of_its_time_through(start):
    stage = await start()
    await stage.begin_reply()
    await stage.microphone.feed(voice(5))
    stage.talk.mute(True)
    assert stage.session.dropped == 1 and not stage.player.paused and stage.talk.muted
    await stage.microphone.feed(voice(30, mark=7))
    assert stage.talk.level == -20
    stage.talk.mute(False)
    await stage.microphone.feed(voice(4))
    assert [frame.pcm[0] for frame in stage.session.heard] == [0] * 9


async def test_push_to_talk_sends_only_what_was_held(start):
    stage = await start(push_to_talk=True)
    await stage.microphone.feed(voice(20))
    stage.talk.hold(True)
    await stage.microphone.feed(voice(5), silence(100), voice(5))
    assert stage.talk.holding and not stage.session.asked
    stage.talk.hold(False)
    assert [(len(turn), voiced(turn)) for turn in stage.session.asked] == [(110, 10)]
    assert not stage.session.heard and not stage.session.context.live


async def test_a_silent_or_muted_hold_is_no_turn(start):
    stage = await start(push_to_talk=True)
    for sound, end in [(silence(20), lambda: stage.talk.hold(False)), (voice(20), lambda: stage.talk.mute(True))]:
        stage.talk.hold(True)
        await stage.microphone.feed(sound)
        end()
        assert not (stage.talk.busy or stage.talk.holding)


async def test_a_hold_ends_by_itself(start, monkeypatch):
    monkeypatch.setattr(machine, "MAX_HELD_SECONDS", 1)
    stage = await start(push_to_talk=True)
    stage.talk.hold(True)
    await stage.microphone.feed(voice(100))
    assert [len(turn) for turn in stage.session.asked] == [32] and not stage.talk.holding


async def test_speech_that_the_capturer_ends_on_is_a_turn(start):
    stage = await start()
    await stage.microphone.feed(voice(10), None)
    assert stage.session.dropped == 1 and [voiced(turn) for turn in stage.session.asked] == [10]
    assert not stage.player.paused


async def echo_until_half_duplex(stage):
    await stage.begin_reply()
    for _ in range(machine.MAX_ECHOES):
        await stage.microphone.feed(voice(5))
        await stage.report(reports.Ignored(echo=True))
    stage.session.heard.clear()


async def test_repeated_echo_shuts_the_microphone_during_replies_only(start):
    stage = await start()
    await echo_until_half_duplex(stage)
    await stage.microphone.feed(voice(20))
    assert not stage.session.heard and not stage.player.paused and len(stage.seen(events.Notice)) == 1
    await stage.end_reply()
    await stage.microphone.feed(voice(4))
    assert len(stage.session.heard) == 4


async def test_half_duplex_hears_out_a_sound_that_began_before_the_reply(start):
    stage = await start()
    await echo_until_half_duplex(stage)
    await stage.end_reply()
    stage.talk.send("next")
    await stage.microphone.feed(voice(3))
    await stage.report(spoke(1))
    await stage.microphone.feed(silence(30))
    assert len(stage.session.heard) == 33


async def test_turns_that_repeat_the_reply_count_as_echo(start):
    stage, text = await start(), "the lamp is lit at dusk"
    stage.talk.send("question")
    for _ in range(machine.MAX_ECHOES):
        await stage.report(events.Delta(text), spoke(1))
        stage.player.advance()
        await stage.microphone.feed(voice(10))
        await stage.report(reports.TurnEnded(), reports.Heard("The lamp is lit."))
    assert len(stage.seen(events.Notice)) == 1
    assert not is_echo("Why is the lamp red at dusk?", text) and not is_echo("At dusk?", text)


@pytest.mark.parametrize(
    ("heard", "echo"),
    [("on a time.", True), ("there was a dra", True), ("A time?", False), ("Was there a tower?", False)],
)
def test_an_echo_is_a_stretch_of_the_reply(heard, echo):
    assert is_echo(heard, "Once upon a time, there was a dragon.") == echo
