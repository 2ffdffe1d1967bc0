"""Background tasks that are never lost."""

import asyncio
from collections.abc import Callable, Coroutine


class Tasks:
    """Tasks with one owner, which hears of each that fails."""

    def __init__(self, on_failure: Callable[[asyncio.Task[None], BaseException], None]) -> None:
        self._on_failure = on_failure
        self._running: set[asyncio.Task[None]] = set()

    def __bool__(self) -> bool:
        return bool(self._running)

    def spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._reap)
        return task

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    async def join(self) -> None:
        if self._running:
            await asyncio.wait(self._running)

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._on_failure(task, error)
