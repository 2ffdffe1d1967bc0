"""The state machine alone, with no loop, and the shell's promise that no step begins within another."""

from copy import deepcopy

from aioverlay.core import effects, events, inputs, machine, reports
from aioverlay.core.effects import Order
from aioverlay.core.events import Activity, Doing, State
from aioverlay.core.inputs import Signal
from aioverlay.core.machine import Machine, step
from aioverlay.core.sound import Frame
from aioverlay.core.transcript import Action, Turn
from tests.support.fakes import settle

START = [Signal.STARTING, Signal.SESSION_OPENING, Signal.SESSION_OPENED, Signal.STARTED]
ROOM, VOICE = Frame(b"", False, -60), Frame(b"", True, -20)


def play(*given):
    """The effects of each input, which come a second apart. No step may change the state that it was given."""
    state, all_effects = Machine(), []
    for now, one in enumerate([*START, *given]):
        before = deepcopy(state)
        after, to_do = step(state, one, now)
        assert state == before and repr(step(state, one, now)) == repr((after, to_do))
        state = after
        all_effects.append(to_do)
    return all_effects[len(START) :]


def test_a_typed_turn():
    asked, said, finished, drained = play(
        inputs.Submit("Hi", piped=True), events.Delta("Hello."), reports.Finished(), Signal.DRAINED
    )
    record = effects.Record(Turn("user", "Hi", piped=True))
    assert asked == [Activity(Doing.THINKING), record, events.UserTurn("Hi"), effects.Send("Hi")]
    assert said == [events.StateChanged(State.TALKING), events.Delta("Hello.")] and finished == [Order.DRAIN_PLAYER]
    assert (drained[0].turn, drained[0].exchange.latency_ms) == (Turn("assistant", "Hello."), 1000)


def test_a_spoken_turn():
    _, _, onset, ended = play(ROOM, VOICE, VOICE, reports.TurnEnded())
    assert onset == [Order.PAUSE_PLAYER, Activity(Doing.HEARING), effects.Hear((ROOM, VOICE, VOICE))]
    assert ended == [Activity(Doing.THINKING), Order.RESUME_PLAYER]


def test_an_empty_reply_is_an_error_unless_something_was_done():
    *_, empty = play(inputs.Submit("Hi"), events.Delta(" "), reports.Finished())
    assert str(empty[0].error) == machine.EMPTY_REPLY and empty[-1] == events.Error(machine.EMPTY_REPLY)
    *_, acted = play(inputs.Submit("Stop reading"), Action("stop", {}, ok=True), reports.Finished())
    assert acted == [Order.DRAIN_PLAYER]


async def test_what_a_listener_or_a_session_does_during_a_step_waits_for_its_end(start):
    stage = await start(player=None)
    stage.session.send_text = lambda text: stage.session.report(events.Delta("At once."))
    stage.talk.subscribe(lambda event: isinstance(event, events.StateChanged) and stage.talk.interrupt())
    stage.events.clear()
    stage.talk.send("question")
    await settle()
    kinds = [type(event) for event in stage.seen(events.UserTurn | events.Delta | events.Reply)]
    assert kinds == [events.UserTurn, events.Delta, events.Reply] and stage.turns == ["question", "At once. [cut off]"]
