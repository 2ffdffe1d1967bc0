import asyncio

import pytest

from aioverlay.core import events, reports
from aioverlay.core.page import Page
from aioverlay.core.persona import Persona
from tests.support.fakes import settle, silence, voice
from tests.support.stage import Stage

A, B = Page("https://a.example", "Apples", "About apples."), Page("https://b.example", "Boats", "About boats.")
SECRET = Page("https://secret.example", "My secret", "A secret balance.")
ALL = Persona("${title} ${url} ${pageContent} ${pageHistory} ${conversation}")


async def move(stage, page, passing=False):
    stage.talk.set_page(page, passing=passing)
    await settle()


def pages(stage):
    return [session.context.page for session in stage.backend.sessions]


async def test_a_new_page_gets_a_new_session_and_the_conversation_so_far(start):
    stage = await start(page=A, persona=ALL)
    await stage.begin_reply()
    await stage.end_reply()
    await move(stage, B)
    await move(stage, B)
    assert pages(stage) == [A, B] and stage.backend.sessions[0].closed
    for part in ("About boats.", "- Apples (https://a.example)", "User: question"):
        assert part in stage.talk.describe()
    assert [event.title for event in stage.seen(events.PageChanged)] == ["Apples", "Boats"]


async def test_a_change_in_mid_reply_waits_for_its_end(start):
    stage = await start(page=A)
    await stage.begin_reply()
    await move(stage, B)
    assert pages(stage) == [A] and stage.seen(events.PageChanged)[-1].title == "Boats"
    await stage.end_reply()
    assert pages(stage) == [A, B]
    assert [(turn.interrupted, turn.page) for turn in stage.talk.transcript.turns] == [(False, A.visit)] * 2


@pytest.mark.parametrize("more", [2, 20])
async def test_speech_that_goes_on_after_a_change_is_heard_whole_by_the_new_session(start, more):
    stage = await start(page=A, remote=True)
    await stage.microphone.feed(voice(10))
    await move(stage, B, passing=True)
    await stage.microphone.feed(voice(more), silence(3))
    if more == 2:
        await stage.report(reports.TurnEnded(), reports.Heard("from the old session"))
    assert pages(stage) == [A, B] and len(stage.session.heard) == 13 + more
    await stage.report(reports.TurnEnded(), reports.Heard("whole"))
    assert stage.turns == ["whole"]


async def test_speech_that_ended_before_a_change_is_about_the_old_page(start):
    stage = await start(page=A)
    await stage.microphone.feed(voice(10), silence(3))
    await move(stage, B)
    await stage.report(reports.TurnEnded(), reports.Heard("What is this?"))
    assert pages(stage) == [A] and stage.turns == ["What is this?"]


async def test_input_during_a_slow_change_is_kept_in_order(start):
    stage = await start(page=A)
    stage.backend.may_open.clear()
    await move(stage, B)
    stage.talk.send("first")
    stage.talk.send("second")
    await stage.microphone.feed(voice(10))
    stage.backend.may_open.set()
    await settle()
    await stage.report(reports.Finished())
    assert stage.session.asked == ["first", "second"] and len(stage.session.heard) == 10


async def test_late_reports_from_the_old_session_are_dropped(start):
    stage = await start(page=A)
    old = stage.session
    await move(stage, B)
    stage.talk.send("question")
    before = len(stage.events)
    old.report(events.Delta("late"), reports.TurnEnded(), reports.Finished(), events.Notice("late"))
    await settle()
    assert len(stage.events) == before and stage.talk.busy


async def test_stopping_during_a_change_still_closes_the_old_session(start):
    stage = await start(page=A)
    stage.backend.may_close.clear()
    await move(stage, B)
    stopping = asyncio.create_task(stage.talk.stop())
    await settle()
    stage.backend.may_close.set()
    await stopping
    assert pages(stage) == [A] and stage.session.closed


async def cough(stage):
    await stage.microphone.feed(voice(3), silence(30))
    await stage.report(reports.Ignored())


async def echo(stage):
    await stage.microphone.feed(voice(30))
    await stage.report(reports.Ignored(echo=True))


async def refresh(stage):
    stage.talk.refresh()


async def clear(stage):
    stage.talk.clear()


async def late_turn(stage):
    await echo(stage)
    await stage.report(reports.TurnEnded())


@pytest.mark.parametrize(
    ("replying", "meanwhile"),
    [(False, cough), (False, refresh), (False, clear), (True, cough), (True, echo), (True, late_turn), (True, refresh)],
)
async def test_a_remote_backend_never_learns_of_a_page_passed_through(start, replying, meanwhile):
    stage = await start(page=A, persona=ALL, remote=True)
    if replying:
        await stage.begin_reply()
    await move(stage, SECRET, passing=True)
    await meanwhile(stage)
    await stage.end_reply()
    await move(stage, B, passing=True)
    stage.talk.send("here")
    await settle()
    assert pages(stage)[-1] == B and SECRET not in pages(stage)
    assert "secret" not in repr([session.context for session in stage.backend.sessions]).lower()


async def test_the_tab_open_at_the_start_is_passing_too():
    stage = Stage(remote=True)
    stage.talk.set_page(SECRET, passing=True)
    async with stage.talk:
        await settle()
        assert pages(stage) == [None]
        await stage.microphone.feed(voice(10))
        assert pages(stage) == [None, SECRET]


async def test_choosing_a_passing_page_shares_it(start):
    stage = await start(remote=True)
    await move(stage, B, passing=True)
    await move(stage, B)
    assert pages(stage) == [None, B]


async def test_a_local_backend_prepares_for_a_passing_page_but_no_record_is_kept(start):
    stage = await start(page=A)
    await move(stage, SECRET, passing=True)
    await move(stage, B)
    assert pages(stage) == [A, SECRET, B] and stage.talk.transcript.visits == [A.visit, B.visit]
