"""A language model behind an OpenAI-compatible server."""

import asyncio
import contextlib
import dataclasses
import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from ssl import PROTOCOL_TLS_CLIENT, SSLContext
from typing import Any

import httpx2

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.text import defused, one_line
from aioverlay.core.tools import Tool, ToolResult
from aioverlay.engines.chat import Message, ReplyTooLongError, Sampling

UNKNOWN_WINDOW = 16_384
OLLAMA_WINDOW = 4096  # Ollama's least, and it cuts a longer prompt without a word
MAX_TOOL_ROUNDS = 6
TIMEOUT = httpx2.Timeout(10, read=300)  # a server on a CPU may read a long page for minutes
_CURES = {401: "Check --api-key.", 403: "Check --api-key.", 404: "Check --endpoint and -m."}


class ServerError(AioverlayError):
    pass


@dataclass(frozen=True)
class ServedModel:
    """A ChatModel. Its counts are estimates, on the high side for prose, since servers share no way to count."""

    url: str
    name: str
    api_key: str | None = field(default=None, repr=False)
    window: int = UNKNOWN_WINDOW
    tools: Sequence[Tool] = ()
    run_tool: Callable[[str, dict[str, Any]], Awaitable[ToolResult]] | None = None

    @classmethod
    async def connect(cls, endpoint: str, name: str | None, api_key: str | None = None) -> "ServedModel":
        """Asks the server for its window and, without a `name`, for its only model."""
        api_key = (api_key or "").strip()
        if not (api_key.isascii() and api_key.isprintable()):
            raise InputError("The key has a character that no key has. Copy it again.")
        model = cls(_base_url(endpoint), name or "", api_key)
        root = model.url.removesuffix("/v1")
        async with model._client() as client:
            (status, listed), (_, llama), (_, ollama) = await asyncio.gather(
                *(_look_up(client, url) for url in (f"{model.url}/models", f"{root}/props", f"{root}/api/ps"))
            )
        if not name and status in (401, 403):
            raise model._error(f"answered HTTP {status}.", _CURES[status])
        offered = {entry.get("id"): entry for entry in listed.get("data") or [] if isinstance(entry, dict)}
        if not name and len(offered) != 1:
            choices = f": {one_line(', '.join(map(str, offered)), 200)}" if offered else ", or check --endpoint"
            raise InputError(f"Name one of the server's models with -m{choices}.")
        name = name or str(next(iter(offered)))
        running = [entry for entry in ollama.get("models") or [] if entry.get("name") in (name, f"{name}:latest")]
        facts = {**offered.get(name, {}), **llama.get("default_generation_settings", {}), **next(iter(running), {})}
        window = facts.get("n_ctx") or facts.get("max_model_len") or facts.get("context_length")
        unstated = OLLAMA_WINDOW if "models" in ollama else UNKNOWN_WINDOW
        return dataclasses.replace(model, name=name, window=window or unstated)

    def count(self, messages: Sequence[Message]) -> int:
        return sum(5 + len(message["content"].encode(errors="replace")) // 3 for message in messages)

    async def prefill(self, messages: Sequence[Message]) -> None:
        """Nothing is sent to a server before it is asked something."""

    async def generate(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        *,
        max_tokens: int,
        schema: dict[str, Any] | None = None,
        prefix: str = "",
    ) -> AsyncGenerator[str]:
        """Runs the tools that the model calls, until it answers."""
        if prefix:
            raise InputError("A server cannot be asked to continue a prefix.")
        sent: list[Any] = [{**message, "content": defused(message["content"])} for message in messages]
        body = {"model": self.name, "messages": sent, "stream": True, "temperature": sampling.temperature}
        body["max_completion_tokens" if self._is_openai else "max_tokens"] = max_tokens
        if sampling.temperature and not self._is_openai:  # which refuses it
            body["top_k"] = sampling.top_k
        if schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        elif self.tools:
            body["tools"] = [_declared(tool) for tool in self.tools]
        for _ in range(MAX_TOOL_ROUNDS):
            text, calls = "", list[dict[str, Any]]()
            latest: dict[int, dict[str, Any]] = {}
            async with contextlib.aclosing(self._deltas(body)) as deltas:
                async for delta in deltas:
                    _merge_calls(calls, latest, delta.get("tool_calls") or [])
                    if piece := delta.get("content"):
                        text += piece
                        yield piece
            if not calls:
                return
            sent.append({"role": "assistant", "content": text, "tool_calls": calls})
            sent += [{"role": "tool", "tool_call_id": c["id"], "content": defused(await self._call(c))} for c in calls]
        raise ServerError(f"{self.name} kept calling tools and never answered.")

    @property
    def _is_openai(self) -> bool:
        return httpx2.URL(self.url).host == "api.openai.com"

    async def _call(self, call: dict[str, Any]) -> str:
        try:
            args = json.loads(call["function"]["arguments"] or "{}")
        except ValueError:
            return "The arguments were not JSON."
        return (await self.run_tool(call["function"]["name"], args)).text if self.run_tool else "There are no tools."

    async def _deltas(self, body: dict[str, Any]) -> AsyncGenerator[dict[str, Any]]:
        async with self._client() as client:
            for _ in range(2):
                async with client.stream("POST", f"{self.url}/chat/completions", json=body) as response:
                    if response.is_success:
                        async for delta in self._read(response):
                            yield delta
                        return
                    reason = (await response.aread()).decode(errors="replace")
                if not ("tool" in reason.lower() and body.pop("tools", None)):  # a model without tools can still talk
                    break
        status = response.status_code
        raise self._error(f"answered HTTP {status}: {_reason(reason)}", _CURES.get(status, ""))

    async def _read(self, response: httpx2.Response) -> AsyncGenerator[dict[str, Any]]:
        foreign = self._error("does not stream in the OpenAI protocol.", "Check --endpoint.")
        began = finished = False
        async for line in _lines(response):
            kind, _, data = line.partition(":")
            if kind not in ("data", "error") or not data.strip():
                continue
            if data.strip() == "[DONE]":
                return
            try:
                began, chunk = True, json.loads(data)
                if kind == "error" or chunk.get("error"):
                    raise self._error(f"failed in mid-reply: {_reason(data)}")
                choices = [(each.get("delta") or {}, each.get("finish_reason")) for each in chunk.get("choices") or []]
            except (ValueError, AttributeError):
                raise foreign from None
            for delta, ending in choices:
                yield delta
                if ending == "length":
                    raise ReplyTooLongError("The reply was cut off at its length limit.")
                if ending in ("content_filter", "error", "abort"):
                    raise self._error(f"stopped its reply ({ending}).")
                finished |= bool(ending)
        if not finished:
            raise self._error("ended its reply before it was complete.") if began else foreign

    @contextlib.asynccontextmanager
    async def _client(self) -> AsyncGenerator[httpx2.AsyncClient]:
        url = httpx2.URL(self.url)
        headers = {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        proxied = url.host not in ("localhost", "127.0.0.1", "::1")
        verify = _trusted() if url.scheme == "https" else SSLContext(PROTOCOL_TLS_CLIENT)  # unused, and quick
        try:
            async with httpx2.AsyncClient(headers=headers, timeout=TIMEOUT, trust_env=proxied, verify=verify) as client:
                yield client
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise self._error("cannot be reached.", "Start it, or check --endpoint.") from None
        except httpx2.TimeoutException:
            raise self._error("stopped answering.") from None
        except httpx2.HTTPError:
            raise self._error("dropped the connection.") from None

    def _error(self, problem: str, cure: str = "") -> ServerError:
        problem = problem.replace(self.api_key, "[key]") if self.api_key else problem
        return ServerError(
            f"The server at {httpx2.URL(self.url).netloc.decode()} {one_line(problem, 300)} {cure}".strip()
        )


_trusted = cache(httpx2.create_ssl_context)


def _base_url(endpoint: str) -> str:
    with contextlib.suppress(httpx2.InvalidURL):
        url = httpx2.URL(endpoint)
        if url.scheme in ("http", "https") and url.host:
            path = url.path.rstrip("/").removesuffix("/chat/completions")
            return str(url.copy_with(path=path or "/v1"))
    raise InputError("--endpoint must be an http:// or https:// address, such as http://localhost:11434/v1.")


async def _look_up(client: httpx2.AsyncClient, url: str) -> tuple[int, dict[str, Any]]:
    """The status of an optional address, and what it says. Only a server that cannot be reached is an error."""
    status = 0
    with contextlib.suppress(ValueError, httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.ReadTimeout):
        response = await client.get(url, timeout=5)
        status = response.status_code
        if response.is_success and isinstance(answer := response.json(), dict):
            return status, answer
    return status, {}


async def _lines(response: httpx2.Response) -> AsyncGenerator[str]:
    """Split at newlines alone: `aiter_lines` also splits at separators that JSON may hold, such as U+2028."""
    rest = ""
    async for text in response.aiter_text():
        *lines, rest = (rest + text).split("\n")
        for line in lines:
            yield line
    yield rest


def _declared(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _merge_calls(calls: list[Any], latest: dict[int, Any], fragments: list[dict[str, Any]]) -> None:
    """A fragment continues the `latest` call of its index, unless it has another id: some servers number all 0."""
    for fragment in fragments:
        index, id, part = fragment.get("index") or 0, fragment.get("id"), fragment.get("function") or {}
        if index not in latest or (id and id != latest[index]["id"]):
            function = {"name": "", "arguments": ""}
            latest[index] = {"id": id or f"call{len(calls)}", "type": "function", "function": function}
            calls.append(latest[index])
        function, arguments = latest[index]["function"], part.get("arguments") or ""
        function["name"] = function["name"] or part.get("name") or ""
        function["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)


def _reason(body: str) -> str:
    with contextlib.suppress(ValueError, AttributeError):
        error = json.loads(body)
        error = error.get("error", error)
        return str(error if isinstance(error, str) else error.get("message", body))
    return body
