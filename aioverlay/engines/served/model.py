"""The ChatModel for a server: what is asked of it, what is tried again, and what counts as a reply."""

import asyncio
import contextlib
import logging
import math
from collections.abc import AsyncGenerator, Sequence
from typing import Any, Self

import httpx2

from aioverlay.core.errors import InputError
from aioverlay.core.tools import Tool
from aioverlay.engines.chat import Message, NoVisionError, ReplyTooLongError, Sampling, ToolCall
from aioverlay.engines.served import messages as wire
from aioverlay.engines.served.errors import EmptyReplyError, Refusal, ServerError, reason
from aioverlay.engines.served.facts import Facts, discover
from aioverlay.engines.served.reply import Reply
from aioverlay.engines.served.server import STALL_SECONDS, Server
from aioverlay.engines.served.thinking import ThinkingFilter

RETRY_SECONDS = (0.5, 2.0)
MAX_RETRY_SECONDS = 20
MAX_CHARS_PER_TOKEN = 16  # Past this, the server is ignoring the limit on the reply.
THINKING_TOKENS = 8192  # Servers count thinking against the limit on a reply, so a model that thinks gets these too.
NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}

log = logging.getLogger(__name__)


class ServedModel:
    """A ChatModel on an OpenAI-compatible server. It remembers what the server refuses, and stops sending that."""

    def __init__(self, server: Server, facts: Facts, *, window: int | None, spoken: bool) -> None:
        self._server, self._facts, self._window, self._spoken = server, facts, window, spoken
        self._refused: set[str] = set()
        self._hold_seconds = facts.hold_seconds
        self._thinks = False

    @classmethod
    async def connect(
        cls,
        endpoint: str,
        name: str | None,
        api_key: str | None = None,
        *,
        window: int | None = None,
        spoken: bool = False,
    ) -> Self:
        """`window` overrides the server's own. With `spoken`, the model is asked not to think before it answers."""
        server = Server(endpoint, api_key)
        return cls(server, await discover(server, name), window=window, spoken=spoken)

    @property
    def name(self) -> str:
        return self._facts.name

    @property
    def window(self) -> int:
        """It may change after a reply, for which the server had to load the model."""
        return self._window or self._facts.window

    @property
    def vision(self) -> bool:
        """False if the model is known not to take images."""
        return self._facts.vision is not False

    @property
    def takes_tools(self) -> bool:
        """False once the server has said that the model cannot call tools."""
        return "tools" not in self._refused

    def count(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> int:
        return wire.count(messages, tools if self.takes_tools else ())

    def cached(self, messages: Sequence[Message]) -> int:
        return 0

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
        tools: Sequence[Tool] = (),
    ) -> AsyncGenerator[str | ToolCall]:
        if prefix:
            raise InputError("A server cannot be asked to continue a prefix.")
        has_images = any(message.get("images") for message in messages)
        if has_images and not self.vision:
            raise NoVisionError(self.name)
        async with self._server.client() as client:
            while True:
                limit = max_tokens + THINKING_TOKENS * self._thinks
                body, reply, answered = self._request(messages, sampling, limit, schema, tools), Reply(), False
                response = await self._send(client, body, has_images)
                pieces = self._answer(response, reply, limit, whole=schema is not None)
                async with contextlib.aclosing(response), contextlib.aclosing(pieces):
                    async for piece in pieces:
                        answered |= bool(piece.strip())
                        yield piece
                cut_in_thought = reply.finish_reason == "length" and not (answered or reply.calls)
                self._thinks |= cut_in_thought or reply.thinks_apart
                if not cut_in_thought or limit > max_tokens:
                    break
        self._check(reply, answered)
        if self._facts.unloaded and not self._window:
            with contextlib.suppress(ServerError):
                self._facts = await discover(self._server, self.name)
        for call in reply.calls:
            yield call

    def _request(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        max_tokens: int,
        schema: dict[str, Any] | None,
        tools: Sequence[Tool],
    ) -> dict[str, Any]:
        prompt_tokens = self.count(messages, tools)
        if prompt_tokens >= self.window:
            raise InputError(
                f"The prompt takes about {prompt_tokens} tokens, and the window of {self.name} is {self.window}. "
                "Shorten it, or give the server a larger window and name that with --context-window."
            )
        # vLLM refuses a limit that passes the window, and the count is an estimate. Near the edge, the window limits.
        limit = max_tokens if prompt_tokens * 1.5 + max_tokens < self.window else None
        body = {
            "model": self.name,
            "messages": wire.encoded(messages),
            "stream": True,
            "temperature": sampling.temperature,
            "top_k": sampling.top_k,
            "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens": limit,
            "tools": [wire.declared(tool) for tool in tools] or None,
            **(NO_THINKING if self._spoken else {}),
        }
        if schema is not None:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        return {key: value for key, value in body.items() if value is not None and key not in self._refused}

    async def _send(self, client: httpx2.AsyncClient, body: dict[str, Any], has_images: bool) -> httpx2.Response:
        """Sends again without what the server cannot take, and after a wait if it is busy."""
        waits, left_out = iter(RETRY_SECONDS), set[str]()
        while True:
            try:
                answer = await self._server.post(client, body)
            except (httpx2.RemoteProtocolError, httpx2.ReadError):
                if (wait := next(waits, None)) is None:
                    raise
                await asyncio.sleep(wait)
                continue
            if not isinstance(answer, Refusal):
                for key in left_out & {"tools", "top_k"}:
                    log.warning("%s does not take %s, so it answers without.", self.name, key)
                self._refused |= left_out
                return answer
            if has_images and answer.lacks_vision:
                raise NoVisionError(self.name)
            if refused := _dispensable(body, answer):
                if "max_tokens" in refused:
                    body = body | {"max_completion_tokens": body["max_tokens"]}
                body = {key: value for key, value in body.items() if key not in refused}
                left_out |= refused
            elif answer.is_passing and (wait := next(waits, None)) and (answer.retry_after or 0) <= MAX_RETRY_SECONDS:
                await asyncio.sleep(answer.retry_after or wait)
            else:
                raise self._server.error(f"answered HTTP {answer.status}: {reason(answer.body)}", answer.cure)

    async def _answer(
        self, response: httpx2.Response, reply: Reply, max_tokens: int, *, whole: bool
    ) -> AsyncGenerator[str]:
        """The reply's text without the model's thinking. With `whole`, none is given until all has come."""
        thinking, now = ThinkingFilter(), asyncio.get_running_loop().time
        first_text_at = math.inf
        async with contextlib.aclosing(self._texts(response, reply)) as texts:
            async for text in texts:
                if reply.progress > MAX_CHARS_PER_TOKEN * max_tokens:
                    reply.finish_reason = "length"
                    break
                if text:
                    first_text_at = min(first_text_at, now())
                    unsure = not reply.thinks_apart and now() - first_text_at < self._hold_seconds
                    for piece in thinking.feed(text, hold=whole or unsure):
                        yield piece
        self._thinks |= thinking.thought or thinking.began_in_thought
        if thinking.began_in_thought:
            self._hold_seconds = math.inf
        elif reply.finish_reason == "stop" and not whole:
            self._hold_seconds = 0
        for piece in thinking.flush():
            yield piece

    async def _texts(self, response: httpx2.Response, reply: Reply) -> AsyncGenerator[str]:
        """Feeds the response to `reply`. Only progress puts off the deadline, so keep-alives cannot hold us forever."""
        now = asyncio.get_running_loop().time
        deadline = now() + STALL_SECONDS
        async with contextlib.aclosing(self._server.lines(response)) as lines:
            while not reply.done:
                async with asyncio.timeout_at(deadline):
                    line = await anext(lines, None)
                if line is None:
                    return
                progress = reply.progress
                try:
                    text = reply.feed(line)
                except ValueError:
                    raise self._foreign() from None
                yield text
                if reply.progress > progress:
                    deadline = now() + STALL_SECONDS

    def _check(self, reply: Reply, answered: bool) -> None:
        """Raises unless the reply is a complete one."""
        error = self._server.error
        if not reply.began:
            raise self._foreign()
        if reply.error:
            raise error(f"failed in mid-reply: {reply.error}")
        if reply.refusal:
            raise error(f"refused: {reply.refusal}")
        if reply.finish_reason == "length":
            when = "" if answered or reply.calls else ", while the model was still thinking"
            raise ReplyTooLongError(f"The reply was cut off at its length limit{when}.")
        if reply.finish_reason in ("content_filter", "error", "abort"):
            raise error(f"stopped its reply ({reply.finish_reason}).")
        if not (reply.finish_reason or reply.done):
            raise error("ended its reply before it was complete.")
        if not (answered or reply.calls):
            raise error("sent an empty reply.", "Ask again, or try another model.", EmptyReplyError)

    def _foreign(self) -> ServerError:
        return self._server.error("does not stream in the OpenAI protocol.", "Check --endpoint.")


def _dispensable(body: dict[str, Any], refusal: Refusal) -> set[str]:
    """The parameters that the refusal may be about, and that a request can do without."""
    named = {key for key in ("top_k", *NO_THINKING) if refusal.names(key)}
    if refusal.lacks_tools:
        named.add("tools")
    if refusal.names("max_tokens") and refusal.names("max_completion_tokens") and not refusal.is_too_long:
        named.add("max_tokens")
    return named & body.keys() or (NO_THINKING.keys() & body.keys() if refusal.is_about_the_request else set())
