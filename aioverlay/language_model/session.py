"""A conversation with a language model, kept within a window of tokens."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeVar

from aioverlay.answering import tool_loop
from aioverlay.core.tools import Tool, call
from aioverlay.engines.chat import ChatModel, Message, ReplyTooLongError, Sampling, UnsupportedSchemaError
from aioverlay.language_model import calls
from aioverlay.language_model.calls import Demand, Emit, Started, Stream
from aioverlay.language_model.errors import (
    AbortError,
    ConstraintError,
    InvalidStateError,
    NotSupportedError,
    QuotaExceededError,
)
from aioverlay.language_model.window import Entry, Prompt, Window, as_messages, check_system_is_first

T = TypeVar("T")
MAX_REPLY_TOKENS = 4096
MIN_REPLY_ROOM = 512


class Session:
    """Made by `create`. Calls run one at a time, in the order made. One that fails or is cancelled changes nothing."""

    def __init__(
        self,
        model: ChatModel,
        window: Window,
        sampling: Sampling,
        max_prompt_tokens: int,
        tools: Sequence[Tool] = (),
        signal: asyncio.Event | None = None,
    ) -> None:
        self.model, self.max_prompt_tokens = model, max_prompt_tokens
        self.on_overflow: Callable[[], None] | None = None  # called when exchanges have been evicted
        self._window, self._sampling, self._tools = window, sampling, tuple(tools)
        self._destroyed = asyncio.Event()
        self._ends = [
            (end, lambda: InvalidStateError("The session was destroyed.")) for end in (self._destroyed, signal)
        ]
        self._queue = asyncio.Lock()
        self._calls: set[asyncio.Task[Any]] = set()
        self._demand = Demand()

    @property
    def temperature(self) -> float | None:
        """None, as `top_k` is, where a server is left to choose."""
        return self._sampling.temperature

    @property
    def top_k(self) -> int | None:
        return self._sampling.top_k

    @property
    def max_tokens(self) -> int:
        return self._window.size

    @property
    def tokens_so_far(self) -> int:
        return self._window.used

    @property
    def tokens_left(self) -> int:
        return self.max_tokens - self.tokens_so_far

    @property
    def messages(self) -> list[Message]:
        """All that the session remembers."""
        return as_messages(self._window.messages)

    async def count_prompt_tokens(self, prompt: Prompt) -> int:
        """What `prompt` would add, without its reply. It does not wait for the queue."""
        calls.check(self._ends)
        return self.model.count(as_messages(prompt))

    def prompt(
        self,
        prompt: Prompt,
        *,
        schema: dict[str, Any] | None = None,
        prefix: str = "",
        signal: asyncio.Event | None = None,
    ) -> Coroutine[Any, Any, str]:
        """The reply; with `schema`, JSON that fits it. The model goes on from `prefix`, which the result leaves out."""
        return Started(self._start_reply(prompt, schema, prefix, signal, None))

    def prompt_streaming(
        self,
        prompt: Prompt,
        *,
        schema: dict[str, Any] | None = None,
        prefix: str = "",
        signal: asyncio.Event | None = None,
    ) -> Stream:
        calls.check(self._signals(signal))
        demand = Demand()
        stream = Stream(lambda emit: self._start_reply(prompt, schema, prefix, signal, emit), demand)
        self._demand = demand
        return stream

    def append(
        self, prompt: Prompt, *, signal: asyncio.Event | None = None, prefill: bool = True
    ) -> Coroutine[Any, Any, None]:
        """Add messages with no reply. Without `prefill`, the model reads them when it is next asked."""
        messages = self._accept(prompt)

        async def work() -> None:
            if messages:
                window, entry = self._admit(messages)
                window = window.plus(entry) if entry.messages else window
                if prefill:
                    await self.model.prefill(window.messages)
                self._adopt(window, added=bool(entry.messages))

        return Started(self._enqueue(work, signal))

    def clone(
        self, *, keep_history: bool = False, signal: asyncio.Event | None = None
    ) -> Coroutine[Any, Any, "Session"]:
        """A session with the same options and initial prompts. `signal` aborts only the copying."""

        async def work() -> Session:
            window = self._window if keep_history else replace(self._window, exchanges=())
            return Session(self.model, window, self._sampling, self.max_prompt_tokens, self._tools)

        return Started(self._enqueue(work, signal))

    def destroy(self) -> None:
        """Aborts what is running or waiting. Later calls fail; the counters stay readable."""
        self._destroyed.set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.destroy()
        await asyncio.gather(*self._calls, return_exceptions=True)

    def _signals(self, signal: asyncio.Event | None) -> calls.Signals:
        return [*self._ends, (signal, lambda: AbortError("The call was aborted."))]

    def _enqueue(self, work: Callable[[], Awaitable[T]], signal: asyncio.Event | None) -> asyncio.Task[T]:
        async def in_turn() -> T:
            async with self._queue:
                calls.check(self._signals(signal))
                return await work()

        self._demand.release()
        task = asyncio.create_task(calls.abortable(in_turn, self._signals(signal)))
        self._calls.add(task)
        task.add_done_callback(self._calls.discard)
        return task

    def _accept(self, prompt: Prompt) -> list[Message]:
        messages = as_messages(prompt)
        check_system_is_first(messages, at_start=not (self._window.used or self._calls))
        return messages

    def _admit(self, messages: list[Message]) -> tuple[Window, Entry]:
        """The window with room made for the messages, and the messages. A system message goes into the window."""
        window, tokens = self._window, self.model.count(messages)
        if tokens > (room := min(self.max_prompt_tokens, window.size - window.pinned.tokens)):
            raise QuotaExceededError(tokens, room)
        if messages[0]["role"] == "system":
            window = replace(window, pinned=Entry((messages[0],), self.model.count(messages[:1])))
            messages, tokens = messages[1:], tokens - window.pinned.tokens
        return window.with_room_for(tokens), Entry(tuple(messages), tokens)

    def _adopt(self, window: Window, *, added: bool = True) -> None:
        evicted = len(window.exchanges) < len(self._window.exchanges) + added
        self._window = window
        if evicted and self.on_overflow:
            self.on_overflow()

    def _start_reply(
        self,
        prompt: Prompt,
        schema: dict[str, Any] | None,
        prefix: str,
        signal: asyncio.Event | None,
        emit: Emit | None,
    ) -> asyncio.Task[str]:
        messages = self._accept(prompt) or as_messages("")
        check: Callable[[str], object] = len
        if schema is not None:
            from aioverlay.language_model.constraint import Constraint

            check = Constraint(schema).check

        async def work() -> str:
            window, entry = self._admit(messages)
            needed = entry.tokens + self.model.count([], self._tools) + MIN_REPLY_ROOM
            if window.used + needed > self.model.window:
                window = window.with_room_for(needed)
            pieces = tool_loop.reply(
                self.model,
                [*window.messages, *entry.messages],
                self._sampling,
                max_tokens=MAX_REPLY_TOKENS,
                tools=self._tools,
                run_tool=partial(call, self._tools),
                schema=schema,
                prefix=prefix,
            )
            text = ""
            try:
                async with aclosing(pieces):
                    async for piece in pieces:
                        text += piece
                        if emit:
                            await emit(piece)
            except UnsupportedSchemaError as error:
                raise NotSupportedError(str(error)) from None
            except ReplyTooLongError as error:
                raise error if schema is None else ConstraintError(str(error)) from None
            calls.check(self._signals(signal))
            check(prefix + text)
            reply: Message = {"role": "assistant", "content": prefix + text}
            self._adopt(window.plus(Entry((*entry.messages, reply), entry.tokens + self.model.count([reply]))))
            return text

        return self._enqueue(work, signal)
