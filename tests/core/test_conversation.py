import asyncio

import pytest

from aioverlay.core import events, reports
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.events import State
from aioverlay.core.tools import Tool, ToolResult
from tests.support.fakes import Backend, joined, settle, silence, voice
from tests.support.stage import Stage, spoke


async def asking(stage, question="question"):
    task = asyncio.create_task(stage.talk.ask(question))
    await settle()
    return task


async def test_a_typed_turn_ends_when_the_player_has_drained(start):
    stage = await start()
    task = await asking(stage)
    await stage.report(events.Delta("Hello"), spoke(1), events.Delta(" there."), reports.Finished())
    assert not task.done()
    stage.player.advance()
    reply = await task
    await stage.talk.stop()
    assert (reply.text, reply.interrupted) == ("Hello there.", False)
    assert reply.latency_ms is not None
    assert stage.turns == ["question", "Hello there."]
    assert [event.turn for event in stage.seen(events.Recorded)] == stage.talk.transcript.turns
    assert [event.state for event in stage.seen(events.StateChanged)] == [
        "listening",
        "talking",
        "listening",
        "stopped",
    ]


async def test_turns_are_handed_over_one_at_a_time(start):
    stage = await start(player=None)
    stage.talk.send("first")
    stage.talk.send("second")
    assert stage.session.asked == ["first"]
    await stage.report(events.Delta("one"), reports.Finished())
    assert stage.session.asked == ["first", "second"]


@pytest.mark.parametrize(
    ("text", "pieces", "played", "kept"),
    [
        ("one two six ten", [spoke(4)], 0, ""),
        ("one two six ten", [spoke(4)], 2.5, "one two"),
        ("one two six ten", [spoke(4)], 4, "one two six ten"),
        ("One two. Six ten.", [spoke(1, 8), spoke(9, 17)], 1.5, "One two."),
        ("one two", [], 0, ""),
        ("今天天气很好", [spoke(6)], 3, "今天天"),
    ],
)
async def test_a_cut_keeps_only_the_words_played(start, text, pieces, played, kept):
    stage = await start()
    stage.talk.send("question")
    await stage.report(events.Delta(text), *pieces)
    stage.player.advance(played)
    stage.talk.interrupt()
    assert stage.player.queued == 0
    assert [(turn.text, turn.interrupted) for turn in stage.session.ended] == [(kept, True)]
    assert stage.talk.transcript.turns[-1] == stage.session.ended[0]


async def test_a_cut_without_a_player_keeps_the_text_shown(start):
    stage = await start(player=None)
    task = await asking(stage)
    await stage.report(events.Delta("So far"))
    stage.talk.interrupt()
    assert (await task).text == "So far"


async def test_a_recording_is_one_turn_with_its_pauses(start):
    stage = await start()
    task = await asking(stage, joined(voice(5), silence(90), voice(5)))
    assert [sum(frame.voiced for frame in turn) for turn in stage.session.asked] == [10]
    await stage.report(reports.Heard("Hello."), events.Delta("Hi."), reports.Finished())
    assert (await task).text == "Hi."
    assert stage.seen(events.UserTurn) == [events.UserTurn("Hello.", spoken=True)]


async def test_a_recording_without_speech_is_bad_input(start):
    stage = await start()
    with pytest.raises(InputError, match="No speech"):
        await stage.talk.ask(silence(30))
    task = await asking(stage, voice(3))
    await stage.report(reports.Ignored())
    with pytest.raises(InputError, match="No speech"):
        await task
    assert not stage.talk.busy and stage.turns == []


async def test_a_failed_reply_raises_and_the_conversation_goes_on(start):
    stage = await start(player=None)
    task = await asking(stage)
    await stage.report(events.Delta("Half"), reports.Failed(AioverlayError("It broke.")))
    with pytest.raises(AioverlayError, match="It broke"):
        await task
    assert stage.turns == ["question", "Half [cut off]"]
    assert stage.seen(events.Error) == [events.Error("It broke.")]
    task = await asking(stage)
    await stage.report(events.Delta("Whole."), reports.Finished())
    assert (await task).text == "Whole."


async def test_a_fatal_failure_reaches_everyone_who_waits(start):
    stage, error = await start(), AioverlayError("Bad key.")
    tasks = [await asking(stage), await asking(stage), asyncio.create_task(stage.talk.wait())]
    await stage.report(reports.Failed(error, fatal=True))
    assert await asyncio.gather(*tasks, stage.talk.ask("late"), return_exceptions=True) == [error] * 4
    assert len(stage.seen(events.Error)) == 1


async def test_stopping_cuts_the_reply_and_refuses_the_rest(start):
    stage = await start()
    first, second = await asking(stage), await asking(stage)
    await stage.talk.stop()
    await stage.talk.wait()
    assert (await first).interrupted
    with pytest.raises(AioverlayError, match="has stopped"):
        await second
    with pytest.raises(RuntimeError):
        await stage.talk.__aenter__()


async def test_a_session_that_cannot_open_fails_the_start(start):
    backend = Backend()
    backend.open_error = AioverlayError("No network.")
    with pytest.raises(AioverlayError, match="No network"):
        await start(backend=backend)


async def test_cancelling_the_start_closes_everything():
    stage = Stage()
    stage.backend.may_open.clear()
    task = asyncio.create_task(stage.talk.__aenter__())
    await settle()
    task.cancel()
    await asyncio.wait([task])
    assert stage.session.closed and not stage.microphone.open


async def test_a_broken_microphone_stops_the_conversation(start):
    stage = await start()
    await stage.microphone.feed(AioverlayError("Unplugged."))
    with pytest.raises(AioverlayError, match="Unplugged"):
        await stage.talk.wait()


async def test_a_broken_player_stops_the_conversation_and_spares_the_session(start):
    def play(audio):
        raise AioverlayError("The disk is full.")

    stage = await start()
    stage.player.play = play
    task = await asking(stage)
    await stage.report(spoke(1))
    with pytest.raises(AioverlayError, match="disk is full"):
        await task
    assert stage.talk.state is State.STOPPED


@pytest.mark.parametrize("kind", [events.UserTurn, events.StateChanged, events.Delta, events.Recorded, events.Reply])
async def test_a_listener_that_raises_stops_the_conversation(start, kind):
    def write(event):
        if isinstance(event, kind):
            raise BrokenPipeError

    stage, later = await start(player=None), []
    stage.talk.subscribe(write)
    stage.talk.subscribe(later.append)
    task = await asking(stage)
    await stage.report(events.Delta("One."), reports.Finished())
    for waiting in (task, stage.talk.wait()):
        with pytest.raises(BrokenPipeError):
            await waiting
    assert later[-1] == events.StateChanged(State.STOPPED)
    assert len(stage.seen(events.Reply)) == 1 and not stage.seen(events.Error)


async def test_cancelling_ask_leaves_the_turn_to_finish(start):
    stage = await start(player=None)
    (await asking(stage)).cancel()
    await stage.report(events.Delta("Still."), reports.Finished())
    assert stage.turns == ["question", "Still."]


async def test_clear_starts_a_session_that_knows_nothing(start):
    stage = await start()
    await stage.begin_reply()
    stage.talk.clear()
    await settle()
    assert len(stage.backend.sessions) == 2 and stage.session.context.transcript.turns == []


async def test_tools_give_results_and_never_errors(start):
    async def invert(x):
        return str(1 / x)

    schema = {"type": "object", "properties": {"x": {"type": "integer"}}, "required": ["x"]}
    stage = await start(tools=[Tool("invert", "", invert, schema)])
    run = stage.session.context.run_tool
    assert await run("invert", {"x": 2}) == ToolResult("0.5", ok=True)
    for name, args in [("invert", {"x": 0}), ("invert", {"x": "2"}), ("invert", {"x": 1, "y": 1}), ("other", {})]:
        assert not (await run(name, args)).ok
    assert [event.ok for event in stage.seen(events.ToolUsed)] == [True, False, False, False, False]
    stage.talk.refresh()
    assert not (await run("invert", {"x": 2})).ok, "a replaced session runs no tool"
