"""A deadline that can be moved."""

import asyncio
from collections.abc import Callable


class Timer:
    """One deadline on the event loop. Setting it again replaces it."""

    def __init__(self, expired: Callable[[], None]) -> None:
        self._expired = expired
        self._handle: asyncio.TimerHandle | None = None

    def set(self, seconds: float) -> None:
        self.cancel()
        self._handle = asyncio.get_running_loop().call_later(seconds, self._expired)

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()
