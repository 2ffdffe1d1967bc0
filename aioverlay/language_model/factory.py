"""`capabilities` and `create`."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from aioverlay.core.tools import Tool
from aioverlay.engines.chat import ChatModel, Message, Sampling
from aioverlay.language_model import calls
from aioverlay.language_model.errors import AbortError, NotSupportedError, QuotaExceededError
from aioverlay.language_model.session import Session
from aioverlay.language_model.window import Entry, Window, as_messages, check_system_is_first
from aioverlay.models import catalog, loading, store


@dataclass(frozen=True)
class Capabilities:
    available: Literal["no", "after-download", "readily"]
    default_top_k: int = 3
    max_top_k: int = 8
    default_temperature: float = 1.0
    max_temperature: float = 2.0


async def capabilities(model: str | None = None) -> Capabilities:
    """Whether `create` could run this on-device model. Downloads nothing."""
    wanted = catalog.language_model(model)
    if not loading.fits(wanted):
        return Capabilities("no")
    return Capabilities("readily" if store.is_installed(wanted) else "after-download")


async def create(
    *,
    system_prompt: str | None = None,
    initial_prompts: Sequence[Message] = (),
    temperature: float | None = None,
    top_k: int | None = None,
    monitor: Callable[[int, int], None] | None = None,
    signal: asyncio.Event | None = None,
    max_tokens: int = 4096,
    max_prompt_tokens: int = 1024,
    slack: int = 0,
    model: str | ChatModel | None = None,
    endpoint: str | None = None,
    api_key: str | None = None,
    tools: Sequence[Tool] = (),
) -> Session:
    """A session on the on-device `model`, or on the one of that name at an OpenAI-compatible `endpoint`.

    `monitor(loaded, total)` follows a download in bytes. `signal` aborts this call, or later destroys the session.
    """
    sampling = _sampling(temperature, top_k, served=bool(endpoint))
    system: list[Message] = [] if system_prompt is None else [{"role": "system", "content": system_prompt}]
    messages = as_messages([*system, *initial_prompts])
    check_system_is_first(messages, at_start=True)
    _check_tools(tools)
    if min(max_tokens, max_prompt_tokens) < 1:
        raise ValueError("max_tokens and max_prompt_tokens must be positive.")

    async def work() -> Session:
        if not isinstance(model, str | None):
            engine = model
        else:
            engine = await (_served(endpoint, model, api_key) if endpoint else _on_device(model, monitor))
        size, pinned = min(max_tokens, engine.window), Entry(tuple(messages), engine.count(messages))
        if pinned.tokens > size:
            raise QuotaExceededError(pinned.tokens, size)
        return Session(engine, Window(size, pinned, slack=slack), sampling, min(max_prompt_tokens, size), tools, signal)

    return await calls.abortable(work, [(signal, lambda: AbortError("Creating the session was aborted."))])


def _sampling(temperature: float | None, top_k: int | None, *, served: bool) -> Sampling:
    """A server is sent only what the caller set, and has limits of its own."""
    if temperature is None and top_k is None:
        return Sampling() if served else Sampling(Capabilities.default_temperature, Capabilities.default_top_k)
    if temperature is None or top_k is None:
        raise NotSupportedError("Give both temperature and top_k, or neither.")
    if not (temperature >= 0 and top_k >= 1):
        raise ValueError("temperature must be at least 0, and top_k at least 1.")
    if served:
        return Sampling(temperature, int(top_k))
    return Sampling(min(temperature, Capabilities.max_temperature), int(min(top_k, Capabilities.max_top_k)))


def _check_tools(tools: Sequence[Tool]) -> None:
    named = {tool.name for tool in tools if tool.name and tool.description and tool.parameters.get("type") == "object"}
    if len(named) < len(tools):
        raise TypeError("Each tool needs a name of its own, a description, and an object schema.")


async def _on_device(name: str | None, monitor: Callable[[int, int], None] | None) -> ChatModel:
    wanted = catalog.language_model(name)
    if not loading.fits(wanted):
        raise NotSupportedError(f'There is too little free memory for {wanted.name}. Try model="small".')
    await loading.ensure([wanted], monitor)
    return await loading.load_language_model(wanted)


async def _served(endpoint: str, name: str | None, api_key: str | None) -> ChatModel:
    from aioverlay.engines.served import ServedModel

    return await ServedModel.connect(endpoint, name, api_key)
