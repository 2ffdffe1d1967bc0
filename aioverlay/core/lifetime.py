"""Owns a conversation's tasks, and knows whether and why it has stopped."""

import asyncio
from collections.abc import Callable

from aioverlay.core.errors import AioverlayError
from aioverlay.core.tasks import Tasks


class Lifetime:
    def __init__(self, on_failure: Callable[[BaseException], None]) -> None:
        self.started = False
        self.stopped = asyncio.Event()
        self.failure: BaseException | None = None
        self.tasks = Tasks(lambda _, error: on_failure(error))

    def end(self, failure: BaseException | None) -> None:
        self.failure = self.failure or failure
        self.stopped.set()
        self.tasks.cancel()

    def raise_failure(self) -> None:
        if self.failure:
            raise self.failure

    @property
    def reason(self) -> BaseException:
        """Why a turn can no longer be answered."""
        return self.failure or AioverlayError("The conversation has stopped.")
