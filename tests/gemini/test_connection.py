"""Drops, stalls, `goAway` and refusals."""

import asyncio

import pytest

from aioverlay.backends.gemini import service
from aioverlay.backends.gemini.connection import Connection
from aioverlay.core import events
from aioverlay.core.errors import AioverlayError
from aioverlay.core.events import Doing, State
from aioverlay.core.page import Page
from tests.support.fakes import Player, until, voice
from tests.support.gemini_server import BAD_KEY, INVALID, QUOTA, UNAVAILABLE, GeminiServer, Reply

FIRST = [("user", "first"), ("model", "You said: first")]
SECOND = [("user", "second"), ("model", "You said: second")]


async def first_turn(stage, server):
    """Ends when the handle that holds the turn has arrived."""
    await stage.talk.ask("first")
    await until(lambda: FIRST in server.sessions.values())
    server.push({"usageMetadata": {"totalTokenCount": 1}})
    await until(lambda: events.Usage(1, 131_072) in stage.events)


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(Reply(fault="drop"), id="no close frame"),
        pytest.param(Reply(fault="stall"), id="pitfalls 3 and 11: silence"),
        pytest.param(Reply(close=UNAVAILABLE), id="unavailable"),
        pytest.param(Reply(close=(1008, "Operation is not implemented, or supported, or enabled.")), id="pitfall 16"),
        pytest.param(Reply(frames=[b"\xff not JSON"]), id="garbage"),
    ],
)
async def test_an_unanswered_question_is_asked_again_on_a_resumed_session(start, server, fault):
    stage = await start(timing={"reply": 1})
    await first_turn(stage, server)
    server.replies.append(fault)
    assert (await stage.talk.ask("second")).text == "You said: second"
    resumed = server.connections[1]
    assert resumed.handle and resumed.history == FIRST + SECOND and len(resumed.frames) == 2, "nothing is seeded again"
    assert len(stage.turns) == 4 and not stage.seen(events.Error)
    doing = [event.doing for event in stage.seen(events.Activity)]
    assert Doing.CONNECTED in doing[doing.index(Doing.RECONNECTING) :]


async def test_a_handle_that_lacks_the_last_turn_is_not_used(start, server):
    server.playback = 10_000
    stage = await start(server.default, Reply(fault="drop"))
    await stage.talk.ask("first")
    await stage.talk.ask("second")
    assert not server.connections[1].handle and server.connections[1].history == FIRST + SECOND


async def test_an_expired_handle_gives_way_to_the_transcript(start, server):
    stage = await start()
    await first_turn(stage, server)
    server.sessions.clear()
    server.drop()
    await stage.talk.ask("second")
    assert server.connections[-1].history == FIRST + SECOND


async def test_a_reply_that_is_still_playing_is_in_the_new_history(start, server):
    server.playback = 10_000
    stage = await start(player=Player())
    stage.talk.send("first")
    await until(lambda: server.connections[0].history == FIRST)
    server.drop()
    await until(lambda: len(server.connections) == 2 and server.connections[1].history)
    assert server.connections[1].history == FIRST and stage.talk.state is State.TALKING


async def test_a_question_is_asked_again_only_once(start, server):
    stage = await start(Reply(fault="drop"), Reply(fault="drop"))
    with pytest.raises(AioverlayError, match="connection to Gemini was lost"):
        await stage.talk.ask("first")
    await stage.talk.ask("second")
    assert server.questions == ["first", "first", "second"]


@pytest.mark.parametrize("fault", ["drop-midway", "stall-midway"])
async def test_a_reply_cut_half_way_is_marked_and_not_repeated(start, server, fault):
    stage = await start(Reply("one two six ten", fault=fault), timing={"reply": 1})
    with pytest.raises(AioverlayError, match="Gemini"):
        await stage.talk.ask("first")
    await stage.talk.ask("second")
    assert server.questions == ["first", "second"]
    assert server.connections[1].history == [("user", "first"), ("model", "one two [cut off]"), *SECOND]


async def test_pitfall_20_a_drop_while_sending_loses_nothing(start, server):
    stage = await start()
    asking = asyncio.create_task(stage.talk.ask(voice(3000)))
    await until(lambda: server.connections[0].heard)
    server.drop()
    await asking
    assert voice(3000).pcm in server.connections[-1].heard and len(stage.turns) == 2


async def test_go_away_is_obeyed_between_turns_by_resuming(start, server):
    stage = await start(Reply("You said: first", fault="go-away", pace=0.02))
    assert not (await stage.talk.ask("first")).interrupted
    await until(lambda: len(server.connections) == 2 and server.connections[1].history)
    assert server.connections[1].handle and len(server.connections[1].frames) == 1
    await stage.talk.ask("second")
    assert server.connections[1].history == FIRST + SECOND


async def test_pitfall_21_go_away_has_a_timer(start, server):
    stage = await start(Reply(frames=[{"goAway": {"timeLeft": "0.1s"}}]), timing={"reply": 1000})
    assert (await stage.talk.ask("first")).text == "You said: first"


async def test_pitfall_2_the_socket_pings_and_is_patient(start, monkeypatch):
    options, connect = {}, service._Connect
    monkeypatch.setattr(service, "_Connect", lambda url, **given: options.update(given) or connect(url, **given))
    await start()
    assert options["ping_timeout"] >= 60 and options.get("ping_interval", 20)


async def test_a_large_frame_is_read_and_one_past_the_limit_is_refused(start):
    huge = Reply(frames=[b" " * (service.MAX_FRAME_BYTES + 1)])
    stage = await start(Reply("Long.", audio=bytes(2**21)), huge, huge)
    await stage.talk.ask("first")
    assert len(stage.player.pcm) == 2**21
    with pytest.raises(AioverlayError, match="limit of 16 MB"):
        await stage.talk.ask("second")


@pytest.mark.parametrize(
    ("refusal", "message"),
    [
        (BAD_KEY, "refused the API key"),
        ((1008, "Request had invalid authentication credentials. Expected OAuth 2"), "refused the API key"),
        ((1008, "models/x is not found for API version v1beta, or is not supp"), "no Live model named gemini-3.8-live"),
        (QUOTA, "quota"),
        ((1011, "Your prepayment credits are depleted. Please go to AI Studio."), "no credit left"),
        ((1007, "User location is not supported for the API use."), "not offered where"),
        ((1007, "No voice named \x1b[2J Bob"), r"refused the request \(No voice named \[2J Bob\)"),
        (403, "refused the API key"),
        (404, "not a Gemini Live endpoint"),
        (302, "not a Gemini Live endpoint"),
    ],
)
async def test_a_permanent_refusal_is_explained_and_not_retried(start, server, refusal, message):
    server.refusals += [refusal, "a second try would take this"]
    with pytest.raises(AioverlayError, match=message):
        await start()
    assert len(server.refusals) == 1


@pytest.mark.parametrize("refusal", [429, 503, UNAVAILABLE, "stall"])
async def test_a_passing_refusal_is_retried(start, server, refusal):
    server.refusals.append(refusal)
    stage = await start(timing={"connect": 1})
    assert (await stage.talk.ask("Hi")).text == "You said: Hi"


async def test_no_network(start):
    with GeminiServer() as gone:
        pass
    with pytest.raises(AioverlayError, match=r"Cannot reach 127\.0\.0\.1\. Check the network"):
        await start(gemini={"endpoint": gone.url})


async def test_tries_are_bounded_and_the_next_question_tries_again(start, server):
    stage = await start(Reply(fault="drop"))
    server.refusals += [503] * 5
    with pytest.raises(AioverlayError, match="not available"):
        await stage.talk.ask("first")
    assert len(server.refusals) == 1
    assert (await stage.talk.ask("second")).text == "You said: second"


async def test_an_outage_during_a_page_change_does_not_end_the_conversation(start, server):
    stage = await start()
    server.refusals += [503] * 3
    stage.talk.set_page(Page("https://b.example"))
    await until(lambda: stage.seen(events.Notice))
    assert (await stage.talk.ask("Hi")).text == "You said: Hi"


@pytest.mark.parametrize(("close", "message"), [(QUOTA, "quota"), (INVALID, "too long")])
async def test_a_refused_turn_is_never_replayed(start, server, close, message):
    stage = await start(Reply(close=close))
    with pytest.raises(AioverlayError, match=message):
        await stage.talk.ask("first")
    await stage.talk.ask("second")
    assert server.questions == ["first", "second"]


async def test_a_key_revoked_later_stops_the_conversation(start, server):
    stage = await start()
    server.key = "another"
    server.drop()
    with pytest.raises(AioverlayError, match="refused the API key"):
        await stage.talk.wait()


@pytest.mark.parametrize("steps", range(10))
async def test_it_stops_at_any_step_of_losing_the_connection(start, server, monkeypatch, steps):
    opened, open_ = [], Connection.open
    monkeypatch.setattr(Connection, "open", lambda self: opened.append(self) or open_(self))
    stage = await start()
    (connection,) = opened
    server.drop()
    while connection.up:
        await asyncio.sleep(0)
    for _ in range(steps):
        await asyncio.sleep(0)
    async with asyncio.timeout(20):
        await stage.talk.stop()
    assert not connection.up
