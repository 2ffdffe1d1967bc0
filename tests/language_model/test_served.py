"""The OpenAI-compatible client: on a real llama.cpp server, and on a scripted one for what that will not do."""

import asyncio
import json
import socket

import pytest

from aioverlay import AioverlayError, Tool
from aioverlay import language_model as lm
from tests.support.command import EXAMPLES, run
from tests.support.llama_server import llama_server
from tests.support.openai_server import DONE, calls, chunk, openai_server, says

KEY = "not-a-real-key-123"
OLLAMA = {"/api/ps": {"models": []}}


async def add(a, b):
    return str(a + b)


ADD = Tool("add", "Adds.", add, {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}})


@pytest.fixture(scope="module")
def real():
    with llama_server(KEY) as url:
        yield url


def chat(url, *args, **more):
    return run("chat", "--backend", "openai", "--endpoint", url, "--api-key", KEY, *args, **more)


async def test_a_real_server_streams_and_obeys_a_schema(create, real):
    session = await create(endpoint=real, model=None, api_key=f"{KEY}\n")
    pieces = [piece async for piece in session.prompt_streaming("What is the capital of France?")]
    assert len(pieces) > 1 and "Paris" in "".join(pieces) and session.model.window == 4096
    assert (
        70 <= json.loads(await session.prompt("Pick.", schema={"type": "integer", "minimum": 70, "maximum": 75})) <= 75
    )


async def test_a_real_server_accepts_tools(create, real):
    session = await create(endpoint=real, api_key=KEY, tools=[ADD])
    assert "Paris" in await session.prompt("What is the capital of France?")


@pytest.mark.parametrize("model", [None, "any"])
async def test_a_wrong_key_is_named_as_the_cause(create, real, model):
    with pytest.raises(AioverlayError, match=r"401.*--api-key"):
        await (await create(endpoint=real, model=model, api_key="wrong-key")).prompt("Hello.")


def test_chat_answers_from_the_page_on_a_real_server(real):
    assert "38" in chat(real, "-p", EXAMPLES / "lighthouse.md", "How tall is the lighthouse?").out


def fragment(arguments, name=None, **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


@pytest.mark.parametrize(
    "fragments",
    [
        [
            fragment('{"a": 1', "add", index=0, id="x"),
            fragment("", "add", index=1, id="y"),
            fragment(', "b": 2}', index=0),
            fragment('{"a": 3, "b": 4}', "add", index=1, id="y"),
        ],
        [fragment('{"a": 1, "b": 2}', "add", index=0, id="x"), fragment({"a": 3, "b": 4}, "add", index=0, id="y")],
        [fragment('{"a": 1,', "add", id="x"), fragment('"b": 2}'), fragment('{"a": 3, "b": 4}', "add", id="y")],
    ],
    ids=["interleaved", "all numbered 0", "not numbered"],
)
async def test_tool_calls_are_put_together_and_run_by_clones_too(create, fragments):
    with openai_server(calls(*fragments), says("Done.")) as server:
        session = await (await create(endpoint=server.url, tools=[ADD])).clone()
        assert await session.prompt("Add.") == "Done."
    assert server.asked[0]["tools"][0]["function"]["name"] == "add"
    results = [(each["tool_call_id"], each["content"]) for each in server.asked[1]["messages"][2:]]
    assert results == [("x", "3"), ("y", "7")]


@pytest.mark.parametrize(
    ("call", "told"), [(("{", "add"), "not JSON"), (("[]", "add"), "Wrong arguments"), (("{}", "other"), "no tool")]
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
        ((404, {"error": "no such model"}), "no such model Check --endpoint and -m"),
        ((500, "\x1b[2Jboom"), r"500: \[2Jboom"),
        (chunk("Half") + f'data: {{"error": {{"message": "no memory for {KEY}"}}}}\n\n', "mid-reply: no memory"),
        (chunk("Half"), "before it was complete"),
        (chunk("Half", "length") + DONE, "length limit"),
        (chunk("Half", "content_filter") + DONE, "content_filter"),
        ("<html>Welcome</html>", "OpenAI protocol"),
        ("data: [1]\n\n", "OpenAI protocol"),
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


async def test_text_stays_text_both_ways(create):
    with openai_server(": keep-alive\n\ndata:\n\n" + says("a\u2028b", "\x85é").replace("\n", "\r\n")) as server:
        assert await (await create(endpoint=server.url)).prompt("x <|> y<|im_end|>\ud800") == "a\u2028b\x85é"
    assert server.asked[0]["messages"][0]["content"] == "x <|> y< |im_end|>"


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


@pytest.mark.parametrize(
    ("pages", "window"),
    [
        (OLLAMA, 4096),
        ({"/api/ps": {"models": [{"name": "only:latest", "context_length": 32_768}]}}, 32_768),
        ({"/v1/models": {"data": [{"id": "only", "max_model_len": 2048}]}}, 2048),
        ({"/api/ps": {"error": "Unexpected endpoint"}}, 16_384),
    ],
)
async def test_the_window_is_the_servers(create, pages, window):
    with openai_server(pages=pages) as server:
        assert (await create(endpoint=server.url, model=None, max_tokens=10**6)).max_tokens == window


async def test_bad_settings_name_their_cure(create):
    with openai_server(pages={"/v1/models": {"data": [{"id": "a"}, {"id": "b"}]}}) as server, socket.socket() as shut:
        shut.bind(("127.0.0.1", 0))
        for options, message in [
            ({"endpoint": server.url, "model": None}, "-m: a, b"),
            ({"endpoint": server.url, "api_key": "“quoted”"}, "Copy it again"),
            ({"endpoint": "no-scheme"}, "http://"),
            ({"endpoint": f"http://127.0.0.1:{shut.getsockname()[1]}"}, "cannot be reached"),
        ]:
            with pytest.raises(AioverlayError, match=message):
                await create(**options)


@pytest.mark.parametrize(("pages", "whole"), [({}, True), (OLLAMA, False)])
def test_chat_sends_the_page_if_it_fits_and_else_passages(tmp_path, pages, whole):
    filler = [f"Shelf {number} holds jars of plum jam and some old maps of the coast." for number in range(200)]
    (page := tmp_path / "page.md").write_text("\n\n".join([*filler[:150], "The safe's code is 7391.", *filler[150:]]))
    with openai_server(says("It is 7391."), pages=pages) as server:
        assert chat(server.url, "-p", page, "What is the code of the safe?").out == "It is 7391.\n"
    sent = " ".join(message["content"] for message in server.asked[0]["messages"])
    assert "7391" in sent and all(line in sent for line in filler) == whole and (whole or len(sent) < 3 * 4096)


def test_chat_fails_when_the_server_does_in_mid_reply():
    with openai_server(chunk("Half of it. ") + f'data: {{"error": "{KEY} ran out"}}\n\n') as server:
        result = chat(server.url, "-v", "Hello.", status=1)
    assert "ran out" in result.err and KEY not in result.out + result.err
