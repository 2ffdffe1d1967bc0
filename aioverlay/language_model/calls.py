"""Calls that take their place in the queue when they are made, and can be aborted."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator, Sequence
from typing import Any, Generic, TypeVar

from aioverlay.language_model.errors import AbortError

T = TypeVar("T")
Signals = Sequence[tuple[asyncio.Event | None, Callable[[], AbortError]]]
Emit = Callable[[str], Awaitable[None]]


def check(signals: Signals) -> None:
    for signal, error in signals:
        if signal and signal.is_set():
            raise error()


async def abortable(work: Callable[[], Awaitable[T]], signals: Signals) -> T:
    """The work's result, or the error of a signal that was set first."""
    check(signals)
    task = asyncio.ensure_future(work())
    waiters = [asyncio.ensure_future(signal.wait()) for signal, _ in signals if signal]
    try:
        await asyncio.wait([task, *waiters], return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            check(signals)
        return await task
    finally:
        for pending in (task, *waiters):
            pending.cancel()
        await asyncio.gather(task, *waiters, return_exceptions=True)


class Started(Coroutine[Any, Any, T], Generic[T]):
    """A coroutine whose work has already begun. Cancelling whatever runs it cancels the work."""

    def __init__(self, task: asyncio.Task[T]) -> None:
        self._task, self._steps = task, task.__await__()

    def __await__(self) -> Generator[Any, None, T]:
        return self._steps

    def send(self, value: Any) -> Any:
        return self._steps.send(value)

    def throw(self, *error: Any) -> Any:
        self._task.cancel()
        return self._steps.throw(*error)

    def close(self) -> None:
        self._task.cancel()


class Stream:
    """A reply's successive pieces. Leaving its loop early, or `aclose`, stops it and leaves the session unchanged.

    Each piece is made when it is asked for, unless another call is waiting for the session.
    """

    def __init__(self, start: Callable[[Emit], asyncio.Task[str]], demand: "Demand") -> None:
        self._pieces: asyncio.Queue[str | None] = asyncio.Queue()
        self._demand = demand
        pieces = self._pieces

        async def emit(piece: str) -> None:  # holds no reference to the stream, so a dropped one is noticed
            pieces.put_nowait(piece)
            await demand.wait()

        def finish(task: asyncio.Task[str]) -> None:
            pieces.put_nowait(None)
            if not task.cancelled():
                task.exception()  # so that asyncio does not log an error that nobody waits for

        self._task = start(emit)
        self._task.add_done_callback(finish)

    def __aiter__(self) -> AsyncIterator[str]:
        return _Loop(self)

    async def __anext__(self) -> str:
        if self._pieces.empty():
            self._demand.ask()
        try:
            piece = await self._pieces.get()
        except asyncio.CancelledError:
            self.cancel()
            raise
        if piece is not None:
            return piece
        self._pieces.put_nowait(None)
        if not self._task.cancelled():
            self._task.result()
        raise StopAsyncIteration

    def cancel(self) -> None:
        if (task := getattr(self, "_task", None)) and not task.get_loop().is_closed():
            self._demand.withdraw()
            task.cancel()

    async def aclose(self) -> None:
        self.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    __del__ = cancel


class _Loop(AsyncIterator[str]):
    """Stops its stream at the very `break`. An async generator is told later, when the reply may have been kept."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    async def __anext__(self) -> str:
        return await anext(self._stream)

    def __del__(self) -> None:
        self._stream.cancel()


class Demand:
    """Holds a stream's producer until its reader asks for more, or until it is let run to the end."""

    def __init__(self) -> None:
        self._asked, self._free, self._withdrawn = asyncio.Event(), False, False

    def ask(self) -> None:
        self._asked.set()

    def release(self) -> None:
        self._free = True
        self._asked.set()

    def withdraw(self) -> None:
        self._withdrawn = True

    async def wait(self) -> None:
        if not self._free:
            self._asked.clear()
            await self._asked.wait()
        if self._withdrawn:
            raise asyncio.CancelledError
