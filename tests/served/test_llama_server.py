"""The client on llama.cpp's own server."""

import json

import httpx2
import pytest

from aioverlay.core.page import Image
from aioverlay.core.tools import Tool
from aioverlay.engines.chat import ReplyTooLongError, Sampling, ToolCall
from aioverlay.engines.served import NoVisionError, ServedModel, ServerError, messages
from tests.support.llama_server import llama_server, model_file, serving
from tests.support.openai_server import generated

KEY = "not-a-real-key-123"
GREEDY = Sampling(temperature=0)
FRANCE = "What is the capital of France?"
ADD = Tool("add", "Adds.", None, {"type": "object", "properties": {"a": {"type": "integer"}}})


@pytest.fixture(scope="module")
def url():
    with llama_server(KEY) as url:
        yield url


@pytest.fixture
async def model(url):
    return await ServedModel.connect(url, None, KEY, spoken=True)


async def test_it_streams_and_tells_its_window(model):
    pieces = await generated(model, FRANCE, GREEDY)
    assert len(pieces) > 1 and "Paris" in "".join(pieces) and model.window == 4096


async def test_it_obeys_a_schema(model):
    pieces = await generated(model, "Pick.", GREEDY, schema={"type": "integer", "minimum": 70, "maximum": 75})
    assert 70 <= json.loads("".join(pieces)) <= 75


async def test_it_takes_tools_calls_and_results(model):
    call = ToolCall("add", "{malformed", "c1")
    earlier = [
        {"role": "user", "content": "Add."},
        {"role": "assistant", "content": "", "calls": [call]},
        {"role": "tool", "content": "3", "call": call},
        {"role": "user", "content": FRANCE},
    ]
    assert "Paris" in "".join(await generated(model, earlier, GREEDY, tools=[ADD])) and model.takes_tools


async def test_it_stops_at_the_limit(model):
    with pytest.raises(ReplyTooLongError):
        await generated(model, FRANCE, GREEDY, max_tokens=2)


@pytest.mark.parametrize("text", ["The ferry leaves at nine. ", "2027-01-04,19.5,A7;", "if (x[i] != y) { f(); }\n"])
def test_our_count_is_no_lower_than_the_servers(url, text):
    headers, body = {"Authorization": f"Bearer {KEY}"}, {"content": text * 50}
    tokens = httpx2.post(url.replace("/v1", "/tokenize"), headers=headers, json=body, trust_env=False).json()["tokens"]
    assert len(tokens) <= messages.count([{"role": "user", "content": text * 50}], ()) < 2 * len(tokens)


async def test_a_window_that_is_set_too_large_is_named_as_the_cause(url):
    with pytest.raises(ServerError, match="--context-window"):
        await generated(await ServedModel.connect(url, None, KEY, window=100_000), "word " * 5000)


async def test_a_wrong_key_is_named_as_the_cause(url):
    with pytest.raises(ServerError, match=r"401.*--api-key"):
        await generated(await ServedModel.connect(url, None, "wrong-key"))


async def test_without_a_projector_it_cannot_see(model):
    assert not model.vision
    with pytest.raises(NoVisionError, match="--mmproj"):
        await generated(model, [{"role": "user", "content": "What?", "images": [Image("image/png", b"x")]}])


async def test_a_router_tells_the_window_of_the_model_that_it_loads(tmp_path):
    (tmp_path / "small.gguf").symlink_to(model_file())
    with serving(tmp_path, "", "--ctx-size", "6144") as url:
        model = await ServedModel.connect(url, "small")
        assert "Paris" in "".join(await generated(model, FRANCE, GREEDY)) and model.window == 6144
