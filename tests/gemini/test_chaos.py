"""200 turns, typed, recorded and live, with something going wrong around most of them."""

import asyncio
import os
import random
from collections import Counter

import pytest

from aioverlay.core import events
from aioverlay.core.page import Page
from tests.support.fakes import Player, joined, silence, until, voice
from tests.support.gemini_server import UNAVAILABLE, Reply, sound

SEED = int(os.environ.get("CHAOS_SEED", "1"))
TURNS = 200
FAULTS = {
    "none": 25,
    "drop": 8,
    "unavailable": 4,
    "drop-midway": 8,
    "go-away": 8,
    "stall": 2,
    "stall-midway": 2,
    "drop at any moment": 15,
    "go away at any moment": 12,
    "change page at any moment": 16,
}


def answer(question, **options):
    return Reply(f"The answer to {question} is here.", pace=0.001, **options)


async def test_no_turn_is_lost_or_doubled(start, server):
    chance, loop = random.Random(SEED), asyncio.get_running_loop()
    server.default, server.playback = answer, 0.01
    server.hears = lambda pcm: "+".join(f"q{mark}" for mark in sorted(set(pcm[::2]) - {0}))
    stage = await start(live=True, timing={"reply": 2})
    faults = dict(enumerate(chance.choices(list(FAULTS), list(FAULTS.values()), k=TURNS), 1))
    upsets = {
        "drop at any moment": server.drop,
        "go away at any moment": server.go_away,
        "change page at any moment": lambda: stage.talk.set_page(Page(f"https://{loop.time()}.example", "P", "p")),
    }

    async def upset(fault, delay):
        await asyncio.sleep(delay)
        count, was_open = len(server.connections), bool(server.open_connections)
        upsets.get(fault, lambda: None)()
        if fault == "drop at any moment" and was_open:  # it must not fall on the next question: two are a failure
            await until(lambda: len(server.connections) > count)

    for number, fault in faults.items():
        question, speech = f"q{number}", joined(voice(15, mark=number), silence(26))
        if fault == "unavailable":
            server.replies[:] = [Reply(close=UNAVAILABLE)]
        elif fault != "none" and fault not in upsets:
            server.replies[:] = [answer(question, fault=fault)]
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(upset(fault, chance.uniform(0, 0.03)))
            match chance.choice(["typed", "recorded", "live"]):
                case "typed":
                    stage.talk.send(question)
                case "recorded":
                    asking = asyncio.create_task(stage.talk.ask(speech))
                    asking.add_done_callback(asyncio.Task.exception)
                case "live":
                    await stage.microphone.feed(speech)
            await until(lambda number=number: len(stage.seen(events.Reply)) == number)

    turns = stage.talk.transcript.turns
    assert [turn.text for turn in turns[::2]] == [f"q{number}" for number in faults]
    assert [turn.role for turn in turns] == ["user", "assistant"] * TURNS
    asked = Counter(server.questions)
    for (number, fault), reply in zip(faults.items(), turns[1::2], strict=True):
        whole = answer(f"q{number}").text
        assert whole.startswith(reply.text) if reply.interrupted else reply.text == whole
        assert reply.text or not reply.interrupted
        assert reply.interrupted == fault.endswith("midway") or fault == "drop at any moment"
        assert asked[f"q{number}"] in ((1,) if fault.endswith("midway") else (1, 2))

    await stage.talk.ask("the end")
    known = [text.rpartition("] ")[2] for role, text in server.connections[-1].history if role == "user"]
    assert [text for text in known if text.startswith("q")] == [f"q{number}" for number in faults]


NONSENSE = [
    *({"serverContent": {key: True}} for key in ("interrupted", "generationComplete", "turnComplete")),
    *({"serverContent": {key: {"text": "word"}}} for key in ("inputTranscription", "outputTranscription")),
    *({"voiceActivity": {"type": kind}} for kind in ("ACTIVITY_START", "ACTIVITY_END")),
    {"serverContent": sound()},
    {"toolCall": {"functionCalls": [{"id": "1", "name": "missing"}]}},
    {"toolCallCancellation": {"ids": ["1"]}},
    {"sessionResumptionUpdate": {"newHandle": "unknown", "resumable": True}},
    {"goAway": {"timeLeft": "0.05s"}},
]


@pytest.mark.parametrize("seed", range(SEED, SEED + int(os.environ.get("CHAOS_RUNS", "5"))))
async def test_no_order_of_messages_and_actions_leaves_the_user_waiting(start, server, seed):
    chance, crashes = random.Random(seed), []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: crashes.append(context))
    server.default = lambda _: Reply(frames=chance.choices(NONSENSE, k=chance.randrange(6)))
    timing = dict.fromkeys(["reply", "noise", "speech", "transcript", "after_tool"], 0.05)
    stage = await start(live=True, player=Player(), timing=timing)
    actions = [
        *[lambda: server.push(chance.choice(NONSENSE))] * 8,
        *[stage.player.advance] * 2,
        lambda: stage.talk.send("question"),
        lambda: stage.talk.mute(chance.random() < 0.3),
        lambda: stage.talk.set_page(Page(f"https://{chance.random()}.example")),
        stage.talk.interrupt,
        server.drop,
    ]
    for _ in range(150):
        chance.choice(actions)()
        await stage.microphone.feed(chance.choice([voice(3), voice(22), silence(30), *[silence(0)] * 6]))
        await asyncio.sleep(chance.choice([0, 0.002, 0.01]))
    await until(lambda: not (stage.player.advance() or stage.talk.busy or stage.player.paused))
    assert not crashes and stage.talk.state is events.State.LISTENING
