"""The Prompt API on an OpenAI-compatible server."""

import asyncio

import pytest

from aioverlay import AioverlayError, Tool
from aioverlay import language_model as lm
from tests.support.openai_server import calls, chunk, openai_server, says

KEY = "not-a-real-key-123"


async def add(a, b):
    return str(a + b)


ADD = Tool("add", "Adds.", add, {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}})


def fragment(arguments, name, **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


async def test_tools_are_run_by_clones_too(create):
    both = calls(fragment('{"a": 1, "b": 2}', "add", id="x"), fragment('{"a": 3, "b": 4}', "add", id="y"))
    with openai_server(both, says("Done.")) as server:
        session = await (await create(endpoint=server.url, tools=[ADD])).clone()
        assert await session.prompt("Add.") == "Done."
    assert server.asked[0]["tools"][0]["function"]["name"] == "add"
    results = [(each["tool_call_id"], each["content"]) for each in server.asked[1]["messages"][2:]]
    assert results == [("x", "3"), ("y", "7")]


@pytest.mark.parametrize(
    ("call", "told"),
    [(("{", "add"), "not a JSON"), (('{"a": "x"}', "add"), "Wrong arguments"), (("{}", "other"), "no tool")],
)
async def test_the_model_is_told_of_a_bad_call(create, call, told):
    with openai_server(calls(fragment(*call)), says("Sorry.")) as server:
        await (await create(endpoint=server.url, tools=[ADD])).prompt("Add.")
    assert told in server.asked[1]["messages"][-1]["content"]


async def test_a_model_without_tools_still_talks(create):
    with openai_server((400, {"error": "this model does not support tools"}), says("Hi.")) as server:
        assert await (await create(endpoint=server.url, tools=[ADD])).prompt("Hello.") == "Hi."


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {"error": {"message": f"Bad key {KEY}"}}), r"401: Bad key \[key\] Check --api-key"),
        (chunk("Half"), "before it was complete"),
        (calls(fragment('{"a": 1, "b": 2}', "add")), "kept calling tools"),
    ],
)
async def test_a_failure_is_explained_without_the_key_and_changes_nothing(create, reply, message):
    with openai_server(reply) as server:
        session = await create(endpoint=server.url, api_key=KEY, tools=[ADD])
        with pytest.raises(AioverlayError, match=message) as caught:
            await session.prompt("Hello.")
    assert KEY not in f"{caught.value} {session.model}" and server.keys[0] == f"Bearer {KEY}" and not session.messages


@pytest.mark.parametrize("reply", ["seven", '"7"', "NaN"])
async def test_a_server_that_ignores_the_schema_fails_the_call(create, reply):
    with openai_server(says(reply)) as server, pytest.raises(lm.ConstraintError):
        await (await create(endpoint=server.url)).prompt("Pick.", schema={"type": "number"})


@pytest.mark.parametrize("aborted", [False, True])
async def test_a_reply_that_had_all_arrived_is_still_dropped_when_stopped(create, aborted):
    with openai_server(says("One.")) as server:
        session, signal = await create(endpoint=server.url), asyncio.Event()
        stream = session.prompt_streaming("Hello.", signal=signal)
        async for _ in stream:
            if aborted:
                signal.set()
            break
        assert (await session.clone(keep_history=True)).messages == []


async def test_the_window_is_the_servers(create):
    with openai_server(pages={"/v1/models": {"data": [{"id": "only", "max_model_len": 2048}]}}) as server:
        assert (await create(endpoint=server.url, model=None, max_tokens=10**6)).max_tokens == 2048
