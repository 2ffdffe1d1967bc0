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
from aioverlay.core.text import one_line
from aioverlay.core.tools import Tool, ToolResult
from aioverlay.engines.chat import Message, ReplyTooLongError, Sampling

UNKNOWN_WINDOW = 16_384
OLLAMA_WINDOW = 4096  # Ollama's least, and it cuts a longer prompt without a word
MAX_TOOL_ROUNDS = 6
TIMEOUT = httpx2.Timeout(10, read=300)  # a server on a CPU may read a long page for minutes


class ServerError(AioverlayError):
    pass


@dataclass(frozen=True)
class ServedModel:
    """A ChatModel. Its counts are estimates that err high, since servers share no way to count."""

    url: str
    name: str
    api_key: str | None = field(default=None, repr=False)
    window: int = UNKNOWN_WINDOW
    tools: Sequence[Tool] = ()
    run_tool: Callable[[str, dict[str, Any]], Awaitable[ToolResult]] | None = None

    @classmethod
    async def connect(cls, endpoint: str, name: str | None, api_key: str | None = None) -> "ServedModel":
        """Asks the server for its window and, without a `name`, for its only model."""
        model = cls(_base_url(endpoint), name or "", api_key)
        root = model.url.removesuffix("/v1")
        async with model._client() as client:
            listed, llama, ollama = await asyncio.gather(
                *(_look_up(client, url) for url in (f"{model.url}/models", f"{root}/props", f"{root}/api/ps"))
            )
        offered = {entry.get("id"): entry for entry in listed.get("data") or []}
        if not name and len(offered) != 1:
            choices = f": {one_line(', '.join(map(str, offered)), 200)}" if offered else ""
            raise InputError(f"Name one of the server's models with -m{choices}.")
        name = name or str(next(iter(offered)))
        running = [entry for entry in ollama.get("models") or [] if entry.get("name") in (name, f"{name}:latest")]
        facts = {**offered.get(name, {}), **llama.get("default_generation_settings", {}), **next(iter(running), {})}
        window = facts.get("n_ctx") or facts.get("max_model_len") or facts.get("context_length")
        return dataclasses.replace(model, name=name, window=window or (OLLAMA_WINDOW if ollama else UNKNOWN_WINDOW))

    def count(self, messages: Sequence[Message]) -> int:
        return sum(5 + len(message["content"].encode()) // 3 for message in messages)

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
        sent: list[Any] = list(messages)
        body = {"model": self.name, "messages": sent, "stream": True, "temperature": sampling.temperature}
        body["max_completion_tokens" if self._is_openai else "max_tokens"] = max_tokens
        if sampling.temperature and not self._is_openai:  # which refuses it
            body["top_k"] = sampling.top_k
        if schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        elif self.tools:
            body["tools"] = [_declared(tool) for tool in self.tools]
        for _ in range(MAX_TOOL_ROUNDS):
            text, calls = "", dict[int, Any]()
            async with contextlib.aclosing(self._deltas(body)) as deltas:
                async for delta in deltas:
                    _merge_calls(calls, delta.get("tool_calls") or [])
                    if piece := delta.get("content"):
                        text += piece
                        yield piece
            if not calls:
                return
            sent.append({"role": "assistant", "content": text, "tool_calls": list(calls.values())})
            sent += [{"role": "tool", "tool_call_id": c["id"], "content": await self._call(c)} for c in calls.values()]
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
        cures = {401: "Check --api-key.", 403: "Check --api-key.", 404: "Check --endpoint and -m."}
        raise self._error(
            f"answered HTTP {response.status_code}: {_reason(reason)}", cures.get(response.status_code, "")
        )

    async def _read(self, response: httpx2.Response) -> AsyncGenerator[dict[str, Any]]:
        finished = False
        async for line in response.aiter_lines():
            kind, _, data = line.partition(":")
            if kind not in ("data", "error"):
                continue
            if data.strip() == "[DONE]":
                return
            chunk = json.loads(data)
            if kind == "error" or chunk.get("error"):
                raise self._error(f"failed in mid-reply: {_reason(data)}")
            for choice in chunk.get("choices") or []:
                yield choice.get("delta") or {}
                if choice.get("finish_reason") == "length":
                    raise ReplyTooLongError("The reply was cut off at its length limit.")
                finished |= bool(choice.get("finish_reason"))
        if not finished:
            raise self._error("ended its reply before it was complete.")

    @contextlib.asynccontextmanager
    async def _client(self) -> AsyncGenerator[httpx2.AsyncClient]:
        url = httpx2.URL(self.url)
        headers = {"Authorization": f"Bearer {self.api_key.strip()}"} if self.api_key else {}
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
        except json.JSONDecodeError:
            raise self._error("does not speak the OpenAI protocol.", "Check --endpoint.") from None

    def _error(self, problem: str, cure: str = "") -> ServerError:
        problem = problem.replace(self.api_key.strip(), "[key]") if self.api_key else problem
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


async def _look_up(client: httpx2.AsyncClient, url: str) -> dict[str, Any]:
    """What an optional address says. Only a server that cannot be reached is an error."""
    with contextlib.suppress(ValueError, httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.ReadTimeout):
        response = await client.get(url, timeout=5)
        if response.is_success and isinstance(answer := response.json(), dict):
            return answer
    return {}


def _declared(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _merge_calls(calls: dict[int, Any], fragments: list[dict[str, Any]]) -> None:
    for fragment in fragments:
        index = fragment.get("index", len(calls))
        blank = {
            "id": fragment.get("id") or f"call{index}",
            "type": "function",
            "function": {"name": "", "arguments": ""},
        }
        function = calls.setdefault(index, blank)["function"]
        for key in function:
            function[key] += (fragment.get("function") or {}).get(key) or ""


def _reason(body: str) -> str:
    with contextlib.suppress(ValueError, AttributeError):
        error = json.loads(body)
        error = error.get("error", error)
        return str(error if isinstance(error, str) else error.get("message", body))
    return body
