"""What a server tells of its model. The OpenAI protocol has no place for it, so each server's own API is asked."""

import asyncio
import math
from dataclasses import dataclass
from typing import Any

import httpx2

from aioverlay.core.errors import InputError
from aioverlay.core.text import one_line
from aioverlay.engines.served.errors import Refusal
from aioverlay.engines.served.server import Server, look_up

UNKNOWN_WINDOW = 16_384
UNLOADED_WINDOW = 4096  # The least that Ollama and LM Studio load a model with. Ollama silently cuts a longer prompt.
UNKNOWN_HOLD_SECONDS = 1.0


@dataclass(frozen=True)
class Facts:
    """What is known of a served model."""

    name: str
    window: int
    unloaded: bool  # The server will know the real window once it has loaded the model.
    vision: bool | None  # None if the server does not say.
    hold_seconds: float  # How long a first reply is held back, in case it is thinking with no opening tag.


async def discover(server: Server, name: str | None) -> Facts:
    """Without a `name`, the model is the server's only one."""
    async with server.client() as client:
        name, listed = await _listed(server, client, name)
        urls = (server.url("/props", model=name), server.url("/api/ps"), server.url("/api/v0/models"))
        (_, llama), (_, ollama), (_, studio) = await asyncio.gather(*(look_up(client, url) for url in urls))
        shown = (await look_up(client, server.url("/api/show"), {"model": name}))[1] if "models" in ollama else {}
    running = _entries(ollama, "models", "name")
    studio = _entries(studio, "data", "id").get(name, {})
    windows = (
        _at(llama, "default_generation_settings", "n_ctx"),
        _at(running.get(name) or running.get(f"{name}:latest"), "context_length"),
        studio.get("loaded_context_length"),
        *(listed.get(key) for key in ("max_model_len", "context_length", "context_window")),
    )
    window = next((each for each in windows if isinstance(each, int) and each > 0), None)
    loads_on_demand = "models" in ollama or "state" in studio or isinstance(listed.get("status"), dict)
    if loads_on_demand or "default_generation_settings" in llama:
        hold_seconds = 0.0  # These servers separate a model's thinking themselves.
    else:
        hold_seconds = math.inf if "max_model_len" in listed else UNKNOWN_HOLD_SECONDS  # vLLM does not, by default.
    return Facts(
        name=name,
        window=window or (UNLOADED_WINDOW if loads_on_demand else UNKNOWN_WINDOW),
        unloaded=loads_on_demand and not window,
        vision=_vision(listed, llama, shown, studio),
        hold_seconds=hold_seconds,
    )


async def _listed(server: Server, client: httpx2.AsyncClient, name: str | None) -> tuple[str, dict[str, Any]]:
    """The model's name, and its entry in the server's list."""
    status, answer = await look_up(client, server.url("models"))
    offered = _entries(answer, "data", "id")
    if name:
        return name, offered.get(name, {})
    if status in (401, 403):
        raise server.error(f"answered HTTP {status}.", Refusal(status, "").cure)
    if len(offered) != 1:
        choices = f": {one_line(', '.join(offered), 200)}" if offered else ", or check --endpoint"
        raise InputError(f"Name one of the server's models with -m{choices}.")
    return offered.popitem()


def _vision(listed: object, llama: object, ollama: object, studio: object) -> bool | None:
    if isinstance(stated := _at(llama, "modalities", "vision"), bool):
        return stated
    for abilities in (_at(ollama, "capabilities"), _at(listed, "architecture", "input_modalities")):
        if isinstance(abilities, list):
            return "vision" in abilities or "image" in abilities
    return {"vlm": True, "llm": False}.get(str(_at(studio, "type")))


def _entries(answer: dict[str, Any], key: str, name: str) -> dict[str, dict[str, Any]]:
    """The objects in the list at `key`, by their `name` field."""
    entries = answer.get(key)
    return {str(each[name]): each for each in entries if _at(each, name)} if isinstance(entries, list) else {}


def _at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
