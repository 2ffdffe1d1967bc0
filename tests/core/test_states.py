"""Every pair of situation and report or action."""

import asyncio
import random
from typing import get_args

import pytest

from aioverlay.core import events, reports
from aioverlay.core.errors import AioverlayError
from aioverlay.core.events import State
from aioverlay.core.page import Page, Source
from tests.support.fakes import settle, silence, voice
from tests.support.stage import spoke

SITUATIONS = ["idle", "thinking", "talking", "draining", "stopped"]
STATES = {"idle": State.LISTENING, "thinking": State.LISTENING, "talking": State.TALKING, "stopped": State.STOPPED}
SAME = "idle thinking talking talking"
CUT = "idle idle! idle! idle!"

# What each of the first four situations becomes; "!" means that a reply was cut. Nothing moves the fifth.
REPORTS = [
    (reports.Interrupted(), CUT),
    (reports.Ignored(), SAME),
    (reports.TurnEnded(), "thinking thinking! thinking! thinking!"),
    (reports.Heard("words"), SAME),
    (events.Delta("more"), "idle talking talking talking"),
    (spoke(1), "idle talking talking talking"),
    (reports.Cited(Source("A", "a")), SAME),
    (reports.Finished(), "idle idle! talking talking"),
    (reports.Failed(AioverlayError("no")), CUT),
    (reports.Failed(AioverlayError("no"), fatal=True), "stopped stopped! stopped! stopped!"),
    (events.Activity(events.Doing.RECONNECTING), SAME),
    (events.Usage(1, 2), SAME),
    (events.Notice("note"), SAME),
]
ACTIONS = {
    "send": (lambda stage: stage.talk.send("next"), "thinking thinking thinking! thinking!"),
    "interrupt": (lambda stage: stage.talk.interrupt(), CUT),
    "clear": (lambda stage: stage.talk.clear(), CUT),
    "set_page": (lambda stage: stage.talk.set_page(Page("https://b", "B", "b")), SAME),
    "refresh": (lambda stage: stage.talk.refresh(), SAME),
    "mute": (lambda stage: stage.talk.mute(True), SAME),
    "unmute": (lambda stage: stage.talk.mute(False), SAME),
    "hold": (lambda stage: stage.talk.hold(True), CUT),
    "release": (lambda stage: stage.talk.hold(False), SAME),
    "voice": (lambda stage: stage.microphone.feed(voice(10)), SAME),
    "played": (lambda stage: stage.player.advance(), "idle thinking talking idle"),
    "stop": (lambda stage: stage.talk.stop(), "stopped stopped! stopped! stopped!"),
}


async def act(action, stage):
    if asyncio.iscoroutine(result := action(stage)):
        await result
    await settle()


async def check(stage, situation, action, outcomes):
    if situation == "thinking":
        stage.talk.send("question")
    elif situation == "stopped":
        await stage.talk.stop()
    elif situation != "idle":
        await stage.begin_reply()
    if situation == "draining":
        await stage.report(reports.Finished())
    await act(action, stage)
    expected = [*outcomes.split(), "stopped"][SITUATIONS.index(situation)]
    after = expected.rstrip("!")
    assert (stage.talk.state, stage.talk.busy) == (STATES[after], after in ("thinking", "talking"))
    assert sum(reply.interrupted for reply in stage.seen(events.Reply)) == expected.endswith("!")


def test_the_table_has_every_report():
    assert {type(report) for report, _ in REPORTS} == set(get_args(reports.Report))


@pytest.mark.parametrize("situation", SITUATIONS)
@pytest.mark.parametrize(("report", "outcomes"), REPORTS, ids=[type(report).__name__ for report, _ in REPORTS])
async def test_report(start, situation, report, outcomes):
    await check(await start(), situation, lambda stage: stage.report(report), outcomes)


@pytest.mark.parametrize("situation", SITUATIONS)
@pytest.mark.parametrize("name", ACTIONS)
async def test_action(start, situation, name):
    await check(await start(push_to_talk=name in ("hold", "release")), situation, *ACTIONS[name])


@pytest.mark.parametrize("seed", range(60))
async def test_any_order_of_happenings_keeps_the_invariants(start, seed):
    chance = random.Random(seed)
    stage = await start(remote=seed % 2 == 0, push_to_talk=seed % 3 == 0)
    typed, asks = [], []

    def ask(stage):
        typed.append(f"typed {len(typed)}")
        asks.append(asyncio.create_task(stage.talk.ask(typed[-1])))

    def report(one):
        return lambda stage: chance.choice(stage.backend.sessions[-2:]).report(one)

    steps = [action for name, (action, _) in ACTIONS.items() if name not in ("stop", "send")]
    steps += [report(one) for one, _ in REPORTS if not getattr(one, "fatal", False)]
    steps += [
        ask,
        ask,
        lambda stage: stage.microphone.feed(silence(5)),
        lambda stage: stage.talk.set_page(Page(f"https://{chance.random()}"), passing=chance.random() < 0.5),
        lambda stage: stage.backend.may_open.clear(),
        lambda stage: stage.backend.may_open.set(),
        lambda stage: stage.backend.may_open.set(),
    ]
    for _ in range(150):
        await act(chance.choice(steps), stage)
        assert sum(not session.closed for session in stage.backend.sessions) == 1
        assert stage.talk.state is not State.STOPPED
        assert stage.talk.busy or stage.talk.state is State.LISTENING

    stage.backend.may_open.set()
    stage.talk.mute(True)
    for _ in range(150):
        if stage.talk.busy:
            await settle()
            await stage.end_reply()
    assert not stage.talk.busy and not stage.player.paused
    assert [one for session in stage.backend.sessions for one in session.asked if isinstance(one, str)] == typed
    for outcome in await asyncio.gather(*asks, return_exceptions=True):
        assert isinstance(outcome, events.Reply | AioverlayError)
