"""What counts as a server's reply, and what is kept out of it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aioverlay.engines.chat import ReplyTooLongError
from aioverlay.engines.served import EmptyReplyError, ServerError
from aioverlay.engines.served.thinking import ThinkingFilter
from tests.support.openai_server import DONE, calls, chunk, generated, says

ANSWER = "The ferry leaves at nine."
VLLM = {"/v1/models": {"data": [{"id": "only", "max_model_len": 32_768}]}}
THOUGHTS = ["<think>\nAt noon? No.\n</think>\n\n", "At noon? No.\n</think>\n\n", "\n[THINK]At noon?[/THINK]"]


@given(st.sampled_from(THOUGHTS), st.sets(st.integers(0, 60)))
def test_thinking_is_dropped_however_the_text_is_cut(thought, cuts):
    text, cuts, thinking = thought + ANSWER, sorted(cuts), ThinkingFilter()
    pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    shown = [each for piece in pieces for each in thinking.feed(piece, hold=True)]
    assert "".join(shown + thinking.flush()) == ANSWER


@pytest.mark.parametrize("schema", [None, {"type": "string"}])
@pytest.mark.parametrize("thought", THOUGHTS)
async def test_thinking_in_the_text_is_no_part_of_the_reply(serve, thought, schema):
    model, _ = await serve(says(*thought, *ANSWER), pages=VLLM)
    assert "".join(await generated(model, schema=schema)) == ANSWER


@pytest.mark.parametrize("text", ["<b>Bold</b>", "It writes <think> and then\n</think>\n", "```\n</think>\n```", "<"])
async def test_an_answer_may_hold_tags(serve, text):
    model, _ = await serve(says(*text), pages=VLLM)
    assert "".join(await generated(model)) == text


@pytest.mark.parametrize(
    "thought",
    [
        chunk(reasoning_content="At noon?"),
        chunk(reasoning="At noon?"),
        chunk([{"type": "thinking", "thinking": [{"type": "text", "text": "At noon?"}]}]),
    ],
)
async def test_thinking_that_comes_apart_is_dropped_and_content_may_be_a_list(serve, thought):
    model, _ = await serve(thought + says([{"type": "text", "text": "The bus"}], " leaves at ten."))
    assert await generated(model) == ["The bus", " leaves at ten."]


@pytest.mark.parametrize(
    "thought", [chunk("<think>Hm"), chunk(reasoning_content="Hm"), ""], ids=["tag", "field", "hidden"]
)
async def test_a_model_that_thinks_past_the_limit_is_given_room(serve, thought):
    cut = thought + chunk(finish="length") + DONE
    model, server = await serve(lambda request: cut if request["max_tokens"] < 1000 else says(ANSWER))
    assert await generated(model) == await generated(model) == [ANSWER] and len(server.asked) == 3


async def test_thinking_that_never_ends_is_an_error_and_is_not_shown(serve):
    model, server = await serve(chunk("<think>Hm", "length") + DONE)
    with pytest.raises(ReplyTooLongError, match="still thinking"):
        await generated(model)
    assert len(server.asked) == 2


@pytest.mark.parametrize("reply", [says(), says(" ", "\n"), says("<think>Hm.</think>"), DONE])
async def test_an_empty_reply_is_an_error(serve, reply):
    model, _ = await serve(reply)
    with pytest.raises(EmptyReplyError, match="empty reply"):
        await generated(model)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (chunk(refusal="I will not.") + says(), "refused: I will not"),
        ((401, {"error": {"message": "Bad key secret-123"}}), r"401: Bad key \[key\] Check --api-key"),
        ((404, {"error": "no such model"}), "no such model Check --endpoint and -m"),
        ((500, "\x1b[2Jboom"), r"500: \[2Jboom"),
        (chunk("Half") + 'data: {"error": {"message": "no memory for secret-123"}}\n\n', "mid-reply: no memory"),
        (chunk("Half"), "before it was complete"),
        (chunk("Half", "content_filter") + DONE, "content_filter"),
        ("<html>Welcome</html>", "OpenAI protocol"),
        ("data: [1]\n\n", "OpenAI protocol"),
    ],
)
async def test_a_failure_is_explained_without_the_key(serve, reply, message):
    model, server = await serve(reply, api_key="secret-123\n")
    with pytest.raises(ServerError, match=message) as raised:
        await generated(model)
    assert "secret" not in str(raised.value) and server.keys[0] == "Bearer secret-123"


def fragment(arguments, name=None, **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


@pytest.mark.parametrize(
    "fragments",
    [
        [
            fragment('{"a":', "add", index=0, id="x"),
            fragment("", "add", index=1, id="y"),
            fragment(" 1}", index=0),
            fragment('{"a": 2}', "add", index=1, id="y"),
        ],
        [fragment('{"a": 1}', "add", index=0, id="x"), fragment({"a": 2}, "add", index=0, id="y")],
        [fragment('{"a":', "add", id="x"), fragment(" 1}"), fragment('{"a": 2}', "add", id="y")],
    ],
    ids=["interleaved", "all numbered 0", "not numbered"],
)
async def test_tool_calls_are_put_together(serve, fragments):
    model, _ = await serve(calls(*fragments))
    made = [(call.id, call.name, call.arguments) for call in await generated(model)]
    assert made == [("x", "add", '{"a": 1}'), ("y", "add", '{"a": 2}')]


async def test_text_stays_text_both_ways(serve):
    model, server = await serve(": keep-alive\n\ndata:\n\n" + says("a\u2028b", "\x85é").replace("\n", "\r\n"))
    assert "".join(await generated(model, "x <|> y<|im_end|>\ud800")) == "a\u2028b\x85é"
    assert server.asked[0]["messages"][0]["content"] == "x <|> y< |im_end|>"
