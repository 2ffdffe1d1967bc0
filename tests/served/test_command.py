"""`chat --backend openai`, as a user's shell runs it."""

import json

import pytest

from tests.support.command import EXAMPLES, objects, run
from tests.support.llama_server import llama_server
from tests.support.openai_server import calls, chunk, openai_server, says

KEY = "not-a-real-key-123"
OLLAMA = {"/api/ps": {"models": []}}
THINKING = ["<think>\nAt noon? No.\n</think>\n\n", "At noon? No.\n</think>\n\n"]
FILLER = [f"Shelf {number} holds jars of plum jam and some old maps of the coast." for number in range(200)]


def chat(url, *args, **more):
    return run("chat", "--backend", "openai", "--endpoint", url, "--api-key", KEY, *args, **more)


def prompt_of(request):
    return json.dumps([request["messages"], request.get("tools")])


@pytest.fixture
def long_page(tmp_path):
    (page := tmp_path / "page.md").write_text("\n\n".join([*FILLER[:150], "The safe's code is 7391.", *FILLER[150:]]))
    return page


def test_the_user_is_warned_of_what_the_server_would_not_take():
    with openai_server((400, "Unknown parameter: top_k"), says("Hi.")) as server:
        result = chat(server.url, "--top-k", "40", "Hello.")
    assert result.out == "Hi.\n" and result.err == "Warning: only does not take top_k, so it answers without.\n"


def test_the_model_knows_several_files_by_their_file_names_too():
    with openai_server(says("Hi.")) as server:
        chat(server.url, "-p", EXAMPLES / "lighthouse.md", "-p", EXAMPLES / "event.md", "Compare them.")
    assert "Lighthouse (lighthouse.md):" in prompt_of(server.asked[0]) and "(event.md):" in prompt_of(server.asked[0])


def test_a_real_server_answers_from_the_page():
    with llama_server(KEY) as url:
        assert "38" in chat(url, "--temperature", "0", "-p", EXAMPLES / "lighthouse.md", "How tall is it?").out


@pytest.mark.parametrize(("flags", "sent"), [([], {}), (["--top-k", "40"], {"top_k": 40})])
def test_only_the_users_sampling_is_sent(flags, sent):
    with openai_server(says("Hi.")) as server:
        chat(server.url, *flags, "Hello.")
    assert {key: value for key, value in server.asked[0].items() if key in ("temperature", "top_k")} == sent


@pytest.mark.parametrize("thinking", THINKING, ids=["both tags", "closing tag"])
def test_thinking_is_neither_shown_nor_stored(thinking):
    with openai_server(says(*thinking, "At nine.")) as server:
        assert chat(server.url, "When?").out == "At nine.\n"
        chat(server.url, "-c", "Sure?")
    assert "At nine." in prompt_of(server.asked[-1]) and "noon" not in prompt_of(server.asked[-1])


def test_thinking_does_not_break_a_schema(tmp_path):
    schema = {"type": "object", "properties": {"hour": {"type": "integer"}}, "required": ["hour"]}
    (file := tmp_path / "schema.json").write_text(json.dumps(schema))
    with openai_server(says(THINKING[0], '{"hour": 9}')) as server:
        assert json.loads(chat(server.url, "--schema", file, "When?", input="It leaves at 9.").out) == {"hour": 9}


@pytest.mark.parametrize(
    ("pages", "flags", "whole"),
    [({}, [], True), (OLLAMA, [], False), ({}, ["--context-window", "4096"], False)],
    ids=["large window", "small window", "given window"],
)
def test_the_page_is_sent_whole_if_it_fits_and_else_in_passages(long_page, pages, flags, whole):
    with openai_server(says("It is 7391."), pages=pages) as server:
        assert chat(server.url, *flags, "-p", long_page, "What is the code of the safe?").out == "It is 7391.\n"
    sent = prompt_of(server.asked[-1])
    assert "7391" in sent and all(line in sent for line in FILLER) == whole and (whole or len(sent) < 3.5 * 4096)


def test_tools_and_their_results_fit_a_small_window(long_page):
    read = {"id": "c1", "function": {"name": "read_page", "arguments": "{}"}, "extra_content": {"signature": "SIG"}}
    pages = {"/v1/models": {"data": [{"id": "only", "max_model_len": 4096}]}}
    with openai_server(calls(read), says("It is 7391."), pages=pages) as server:
        assert chat(server.url, "-p", long_page, "What is the code of the safe?").out == "It is 7391.\n"
    assert server.asked[0]["tools"] and "SIG" in prompt_of(server.asked[1])
    assert all(len(prompt_of(request)) / 4 + request.get("max_tokens", 0) < 4096 for request in server.asked)


def test_a_busy_server_is_tried_again_at_an_endpoint_with_a_query():
    with openai_server((429, "Slow down"), says([{"type": "text", "text": "Hi."}])) as server:
        assert chat(f"{server.url}?api-version=1", "Hello.").out == "Hi.\n"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (says(), "empty reply"),
        (chunk(refusal="I will not.") + says(), "I will not"),
        (chunk("Half of it. ") + f'data: {{"error": "{KEY} ran out"}}\n\n', "ran out"),
    ],
    ids=["empty", "refused", "broken off"],
)
def test_no_reply_is_a_failure(reply, message):
    with openai_server(reply) as server:
        result = chat(server.url, "-v", "Hello.", status=1)
    assert message in result.err and KEY not in result.out + result.err


def test_each_document_is_known_by_name_and_the_source_says_which(tmp_path):
    (ferry := tmp_path / "ferry.md").write_text("# Ferry\n\nThe ferry leaves the north pier at nine.")
    (bus := tmp_path / "bus.md").write_text("# Coaches\n\nThe bus leaves the market square at ten.")
    with openai_server(says("It leaves the market square at ten.")) as server:
        events = objects(chat(server.url, "--json", "-p", ferry, "-p", bus, "When is the bus?").out)
    assert all(text in prompt_of(server.asked[-1]) for text in ("Ferry", "north pier", "Coaches", "market square"))
    assert [event["source"]["document"] for event in events if event["type"] == "reply"] == ["Coaches"]


@pytest.mark.parametrize("vision", [True, False])
def test_an_image_goes_only_to_a_model_that_can_see(tmp_path, vision):
    from PIL import Image

    Image.new("RGB", (64, 64), "red").save(photo := tmp_path / "photo.png")
    with openai_server(says("Red."), pages={"/props": {"modalities": {"vision": vision}}}) as server:
        result = chat(server.url, "-p", photo, "What colour is it?", status=0 if vision else 2)
    if vision:
        assert result.out == "Red.\n" and "data:image/" in prompt_of(server.asked[-1])
    else:
        assert "cannot see" in result.err and "--backend gemini" in result.err and not server.asked
