"""What is asked of a server, and what happens when it refuses."""

import json

import pytest

from aioverlay.core.errors import InputError
from aioverlay.core.page import Image
from aioverlay.core.tools import Tool
from aioverlay.engines.chat import Sampling, ToolCall
from aioverlay.engines.served import NoVisionError, ServerError
from tests.support.openai_server import HANG_UP, calls, generated, says

FIND = Tool("find", "Finds text on the page. " * 20, None, {"type": "object", "properties": {"a": {"type": "string"}}})
PICTURE = Image("image/png", b"heron")
SENT_PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,aGVyb24="}}
WITH_PICTURE = [{"role": "user", "content": "What is it?", "images": [PICTURE]}]
OK = says("Yes.")


def refusing(**messages):
    """A server that refuses each of these parameters, in these words."""

    def answer(request):
        return next(((400, {"error": {"message": said}}) for key, said in messages.items() if key in request), OK)

    return answer


async def test_only_the_sampling_that_the_user_set_is_sent(serve):
    model, server = await serve(OK)
    await generated(model)
    await generated(model, sampling=Sampling(temperature=0, top_k=40))
    plain, tuned = server.asked
    assert plain.keys() == {"model", "messages", "stream", "max_tokens"}
    assert (tuned["temperature"], tuned["top_k"]) == (0, 40)


async def test_a_refused_temperature_names_the_flag(serve):
    model, _ = await serve(refusing(temperature="'temperature' does not support 0.2 with this model."))
    with pytest.raises(ServerError, match="Leave out --temperature"):
        await generated(model, sampling=Sampling(temperature=0.2))


async def test_a_refused_top_k_is_left_out_with_a_warning(serve, caplog):
    model, server = await serve(refusing(top_k="Unknown parameter: 'top_k'."))
    for _ in range(2):
        assert await generated(model, sampling=Sampling(top_k=40)) == ["Yes."]
    assert len(server.asked) == 3 and caplog.text.count("does not take top_k") == 1


async def test_a_reasoning_model_gets_its_limit_under_the_name_that_it_takes(serve):
    model, server = await serve(refusing(max_tokens="'max_tokens' is not supported. Use 'max_completion_tokens'."))
    for _ in range(2):
        assert await generated(model) == ["Yes."]
    assert [request.get("max_completion_tokens") for request in server.asked] == [None, 100, 100]


async def test_thinking_is_switched_off_for_speech(serve):
    model, server = await serve(OK, spoken=True)
    await generated(model)
    assert server.asked[0]["reasoning_effort"] == "none"
    assert server.asked[0]["chat_template_kwargs"] == {"enable_thinking": False}


@pytest.mark.parametrize("words", ["Unknown parameter: '{}'.", "Extra inputs are not permitted."])
async def test_a_server_that_cannot_switch_thinking_off_still_answers(serve, words):
    refused = {key: words.format(key) for key in ("reasoning_effort", "chat_template_kwargs")}
    model, server = await serve(refusing(**refused), spoken=True)
    assert await generated(model) == ["Yes."]
    server.asked.clear()
    assert await generated(model) == ["Yes."] and len(server.asked) == 1


async def test_tools_calls_results_and_images_are_all_counted(serve):
    model, _ = await serve()
    call, bare = ToolCall("find", json.dumps({"a": "word " * 100}), "c1"), {"role": "assistant", "content": ""}
    assert model.count([], [FIND]) > len(FIND.description.split())
    assert model.count([bare | {"calls": [call]}]) > 100 + model.count([bare])
    assert model.count([{"role": "tool", "content": "word " * 100, "call": call}]) > 100
    assert model.count(WITH_PICTURE) > 1000


async def test_the_limit_on_a_reply_never_passes_the_window(serve):
    model, server = await serve(OK, window=4096)
    await generated(model, "word " * 1000, max_tokens=4096, tools=[FIND])
    assert "max_tokens" not in server.asked[0]


async def test_a_prompt_that_tools_push_past_the_window_is_not_sent(serve):
    model, server = await serve(OK, window=200)
    with pytest.raises(InputError, match="--context-window"):
        await generated(model, tools=[FIND])
    assert not server.asked


@pytest.mark.parametrize(
    "words",
    [
        "registry.ollama.ai/library/gemma does not support tools",
        '"auto" tool choice requires --enable-auto-tool-choice to be set',
        "tools param requires --jinja flag",
        "No endpoints found that support tool use.",
    ],
)
async def test_a_model_without_tools_answers_with_a_warning(serve, caplog, words):
    model, _ = await serve(refusing(tools=words))
    assert await generated(model, tools=[FIND]) == ["Yes."]
    assert not model.takes_tools and "does not take tools" in caplog.text


@pytest.mark.parametrize(
    "words",
    ["Invalid schema for tools[0].function", "Context length exceeded: 900 tokens in the tools", "Bad tool_call_id"],
)
async def test_another_error_about_a_tool_is_shown_and_the_tools_stay(serve, words):
    model, server = await serve(refusing(tools=words))
    with pytest.raises(ServerError) as raised:
        await generated(model, tools=[FIND])
    assert words in str(raised.value) and model.takes_tools and len(server.asked) == 1


async def test_what_came_with_a_call_goes_back_with_it(serve):
    signed = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    signed["extra_content"] = {"google": {"thought_signature": "SIG-ONE"}}
    model, server = await serve(calls(signed | {"index": 0}), OK)
    (call,) = await generated(model, tools=[FIND])
    called = [{"role": "assistant", "content": "", "calls": [call]}, {"role": "tool", "content": "No.", "call": call}]
    await generated(model, called, tools=[FIND])
    assert server.asked[1]["messages"][0]["tool_calls"] == [signed]


@pytest.mark.parametrize("trouble", [(429, "Slow down"), (503, "Loading model", {"Retry-After": "0"}), HANG_UP])
async def test_a_passing_failure_is_retried_twice(serve, trouble):
    model, server = await serve(trouble, trouble, OK, trouble)
    assert await generated(model) == ["Yes."]
    with pytest.raises(ServerError):
        await generated(model)
    assert len(server.asked) == 6


@pytest.mark.parametrize(
    ("refusal", "cure"),
    [
        ((429, {"error": {"code": "insufficient_quota", "message": "No quota."}}), "Add credit"),
        ((429, "Slow down", {"Retry-After": "3600"}), "Try again later"),
        ((500, "The request exceeds the context size"), "--context-window"),
        ((401, "No."), "--api-key"),
    ],
)
async def test_a_lasting_failure_is_not_retried(serve, refusal, cure):
    model, server = await serve(refusal)
    with pytest.raises(ServerError, match=cure):
        await generated(model)
    assert len(server.asked) == 1


async def test_a_users_image_is_sent_as_a_data_address(serve):
    model, server = await serve(OK)
    await generated(model, WITH_PICTURE)
    assert server.asked[0]["messages"][0]["content"] == [SENT_PICTURE, {"type": "text", "text": "What is it?"}]


async def test_a_tools_image_follows_all_of_the_results(serve):
    model, server = await serve(OK)
    result = {"role": "tool", "content": "Done.", "call": ToolCall("look", "{}", "c1")}
    await generated(model, [result | {"images": [PICTURE]}, result])
    first, second, user = server.asked[0]["messages"]
    assert first == second and user["role"] == "user" and SENT_PICTURE in user["content"]


@pytest.mark.parametrize(
    "pages",
    [
        {"/props": {"modalities": {"vision": False}}},
        {"/api/ps": {"models": []}, "/api/show": {"capabilities": ["completion", "tools"]}},
        {"/api/v0/models": {"data": [{"id": "only", "type": "llm"}]}},
        {"/v1/models": {"data": [{"id": "only", "architecture": {"input_modalities": ["text"]}}]}},
    ],
    ids=["llama-server", "Ollama", "LM Studio", "OpenRouter"],
)
async def test_a_model_known_to_lack_vision_is_sent_no_image(serve, pages):
    model, server = await serve(OK, pages=pages)
    with pytest.raises(NoVisionError, match=r"only cannot see images.*-m.*--backend gemini"):
        await generated(model, WITH_PICTURE)
    assert not server.asked


@pytest.mark.parametrize(
    "refusal",
    [
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
        (400, "only is not a multimodal model"),
        (400, "Invalid content type. image_url is only supported by certain models."),
    ],
)
async def test_a_refused_image_names_the_cause_and_is_not_retried(serve, refusal):
    model, server = await serve(refusal)
    with pytest.raises(NoVisionError):
        await generated(model, WITH_PICTURE)
    assert len(server.asked) == 1
