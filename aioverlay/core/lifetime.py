"""Owns a conversation's tasks, and knows whether and why it has stopped."""

import asyncio
from collections.abc import Callable, Coroutine

from aioverlay.core.errors import AioverlayError


class Lifetime:
    def __init__(self, on_failure: Callable[[BaseException], None]) -> None:
        self.started = False
        self.stopped = asyncio.Event()
        self.failure: BaseException | None = None
        self._on_failure = on_failure
        self._tasks: set[asyncio.Task[None]] = set()

    def spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def end(self, failure: BaseException | None) -> None:
        self.failure = self.failure or failure
        self.stopped.set()
        for task in self._tasks:
            task.cancel()

    async def join(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks)

    def raise_failure(self) -> None:
        if self.failure:
            raise self.failure

    @property
    def reason(self) -> BaseException:
        """Why a turn can no longer be answered."""
        return self.failure or AioverlayError("The conversation has stopped.")

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._on_failure(error)
