import asyncio
import math

import pytest

from aioverlay import Tool
from aioverlay import language_model as lm

SYSTEM, USER = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello."}


async def test_sampling_has_the_stated_defaults(create):
    session, limits = await create(temperature=None, top_k=None), await lm.capabilities("small")
    assert limits == lm.Capabilities("readily", 3, 8, 1.0, 2.0)
    assert (session.temperature, session.top_k, session.max_tokens, session.tokens_so_far) == (1.0, 3, 4096, 0)
    assert await session.prompt("Is water wet?", schema={"type": "boolean"}) in ("true", "false")


@pytest.mark.parametrize(("given", "kept"), [((0.5, 1.5), (0.5, 1)), ((math.inf, math.inf), (2, 8))])
async def test_sampling_is_rounded_down_and_clamped(create, given, kept):
    session = await create(temperature=given[0], top_k=given[1])
    assert (session.temperature, session.top_k) == kept


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"temperature": None}, lm.NotSupportedError),
        ({"top_k": None}, lm.NotSupportedError),
        ({"top_k": 0}, ValueError),
        ({"temperature": -1}, ValueError),
        ({"temperature": math.nan}, ValueError),
        ({"max_tokens": 0}, ValueError),
        ({"initial_prompts": [USER, SYSTEM]}, TypeError),
        ({"initial_prompts": [SYSTEM, SYSTEM]}, TypeError),
        ({"initial_prompts": [SYSTEM], "system_prompt": "Twice."}, TypeError),
        ({"initial_prompts": "Hello."}, TypeError),
        ({"initial_prompts": [{"role": "user", "content": [{"type": "image"}]}]}, TypeError),
        ({"tools": [Tool("", "Does it.", print)]}, TypeError),
        ({"tools": [Tool("a", "", print)]}, TypeError),
        ({"tools": [Tool("a", "Does it.", print)] * 2}, TypeError),
        ({"tools": [Tool("a", "Does it.", print, {"type": "string"})]}, TypeError),
    ],
)
async def test_wrong_options_are_refused(create, options, error):
    with pytest.raises(error):
        await create(**options)


async def test_initial_prompts_are_counted_and_recalled(create):
    given = [{"role": "user", "content": "My dog is called Biscuit."}, {"role": "assistant", "content": "Noted."}]
    session = await create(initial_prompts=given)
    assert session.tokens_so_far == await session.count_prompt_tokens(given) == 4096 - session.tokens_left
    assert "Biscuit" in await session.prompt("What is my dog called?", schema={"enum": ["Rex", "Biscuit", "Max"]})


async def test_initial_prompts_must_fit(create):
    text = "word " * 100
    size = await (await create()).count_prompt_tokens([{"role": "system", "content": text}])
    with pytest.raises(lm.QuotaExceededError) as caught:
        await create(system_prompt=text, max_tokens=50)
    assert (caught.value.requested, caught.value.quota) == (size, 50)


async def test_limits_rise_no_further_than_the_models_window(create):
    session = await create(max_tokens=10**6, max_prompt_tokens=10**6)
    assert session.max_tokens == session.max_prompt_tokens == 8192


async def test_the_signal_aborts_creation_or_destroys_the_session(create):
    session = await create(signal=(signal := asyncio.Event()))
    signal.set()
    with pytest.raises(lm.InvalidStateError):
        await session.prompt("Hello.")
    with pytest.raises(lm.AbortError):
        await create(signal=signal)
