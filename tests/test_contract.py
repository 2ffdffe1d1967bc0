"""What every backend must do, seen through a Conversation."""

import asyncio
import json
import re
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import jsonschema
import pytest

from aioverlay.audio.recordings import read_recording
from aioverlay.backends.cascade import LocalBackend
from aioverlay.backends.gemini import GeminiBackend
from aioverlay.core import events
from aioverlay.core.errors import InputError
from aioverlay.core.events import State
from aioverlay.core.page import Page
from aioverlay.core.persona import Persona
from aioverlay.core.sound import Audio
from tests.support.fakes import Player, no_leaked_tasks, until
from tests.support.gemini_server import GeminiServer, Reply
from tests.support.llama_server import llama_server
from tests.support.stage import Stage

EXAMPLES = Path(__file__).parent.parent / "examples"
TOWER = Page("https://tower.example", "Tower", "The tower is 38 metres tall.")
MAST = Page("https://mast.example", "Mast", "The mast is 71 metres tall.")
SCHEMA = {"type": "object", "properties": {"metres": {"type": "integer"}}, "required": ["metres"]}
PATIENCE = 180
PERSONA = Persona("You are a helpful assistant.")  # The small model declines too readily under the default persona.


@contextmanager
def gemini():
    def answer(question):
        """Right only if the backend gave it the page."""
        connection = server.connections[-1]
        height = re.search(r"(\d+) metres", " ".join(connection.instruction))
        if "give_result" in connection.functions:
            return Reply(result={"metres": int(height[1])})
        return Reply(f"It is {height[0]} tall." if height else "I am well, and glad to talk.", pace=0.02)

    with GeminiServer(default=answer, hears="Hello.") as server:
        yield lambda: GeminiBackend("key", endpoint=server.url)


@contextmanager
def local():
    yield lambda: LocalBackend("small")


@contextmanager
def openai():
    with llama_server() as endpoint:
        yield lambda: LocalBackend(endpoint=endpoint, temperature=0)


@pytest.fixture(scope="module", params=[gemini, local, openai])
def make_backend(request):
    """Each parameter is a context manager that yields a maker of backends."""
    with request.param() as make:
        yield make


@pytest.fixture
async def start(make_backend):
    async def start(live=False, **options):
        options = {"player": None, "persona": PERSONA} | ({} if live else {"capturer": None}) | options
        stage = Stage(backend=make_backend(), **options)
        await stack.enter_async_context(stage.talk)
        return stage

    async with no_leaked_tasks(), AsyncExitStack() as stack:
        yield start


def hello():
    return read_recording(EXAMPLES / "hello.wav")


async def test_a_typed_turn_streams_an_answer_from_the_page(start):
    stage = await start(page=TOWER)
    reply = await stage.talk.ask("How tall is the tower?")
    assert "38" in reply.text and not reply.interrupted and reply.latency_ms is not None
    assert "".join(delta.text for delta in stage.seen(events.Delta)) == reply.text
    assert stage.turns == ["How tall is the tower?", reply.text]
    assert [event.state for event in stage.seen(events.StateChanged)] == [
        State.LISTENING,
        State.TALKING,
        State.LISTENING,
    ]
    assert "You are a helpful assistant" in stage.talk.describe()


async def test_a_recording_is_heard_and_answered_aloud(start):
    stage = await start(player=Player(instant=True))
    reply = await stage.talk.ask(hello())
    first = stage.seen(events.UserTurn | events.Delta)[0]
    assert first.spoken and "hello" in first.text.lower()
    assert reply.text and any(stage.player.pcm) and len(stage.turns) == 2


async def test_silence_is_bad_input(start):
    stage = await start()
    with pytest.raises(InputError, match="No speech"):
        await stage.talk.ask(Audio(bytes(32_000), 16_000))


async def test_live_speech_cuts_a_reply_and_is_answered(start):
    stage, speech = await start(live=True, page=TOWER, player=Player()), hello()
    stage.talk.send("How tall is the tower?")
    await until(lambda: stage.player.queued, PATIENCE)
    await stage.microphone.feed(speech, Audio(bytes(4 * speech.rate), speech.rate))
    await until(lambda: len(stage.turns) == 3 and stage.player.queued, PATIENCE)
    assert stage.turns[1] == "[cut off]" and "hello" in stage.turns[2].lower() and not stage.player.paused


async def test_nothing_more_comes_of_a_reply_that_was_cut(start):
    stage = await start(page=TOWER, player=Player())
    asking = asyncio.create_task(stage.talk.ask("Hello, how are you?"))
    await until(lambda: stage.talk.state is State.TALKING, PATIENCE)
    stage.talk.interrupt()
    assert (await asking).interrupted
    stage.events.clear()
    stage.talk.send("How tall is the tower?")
    await until(lambda: stage.player.advance() or stage.seen(events.Reply), PATIENCE)
    assert stage.turns[3].count("38") == 1 and re.match("[A-Z0-9]", stage.turns[3])


async def test_a_page_change_keeps_the_conversation_and_the_order_of_turns(start):
    stage = await start(page=TOWER)
    await stage.talk.ask("How tall is the tower?")
    stage.talk.set_page(MAST)
    first, _ = await asyncio.gather(stage.talk.ask("How tall is the mast?"), stage.talk.ask("Thank you."))
    assert "71" in first.text
    assert stage.turns[::2] == ["How tall is the tower?", "How tall is the mast?", "Thank you."]
    assert "How tall is the tower?" in stage.talk.describe()


async def test_a_schema_gives_valid_json_and_nothing_else(start):
    stage = await start(page=TOWER, schema=SCHEMA)
    reply = await stage.talk.ask("How tall is the tower, in metres?")
    jsonschema.validate(json.loads(reply.text), SCHEMA)


async def test_stopping_in_mid_reply_leaves_nothing_running(start):
    stage = await start(player=Player())
    asking = asyncio.create_task(stage.talk.ask("Hello, how are you?"))
    await until(lambda: stage.talk.state is State.TALKING, PATIENCE)
    await stage.talk.stop()
    assert (await asking).interrupted and stage.talk.state is State.STOPPED
