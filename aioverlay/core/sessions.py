"""Keeps one ApiSession open at a time, and replaces it on demand."""

import asyncio
from collections.abc import Callable

from aioverlay.core.recital import Reciting
from aioverlay.core.reports import Report

Reporter = Callable[[Report], None]


class Sessions:
    """`current` is None between sessions. Reports from a replaced session are dropped."""

    def __init__(self, make: Callable[[Reporter], Reciting], report: Reporter, opened: Callable[[], None]) -> None:
        self.current: Reciting | None = None
        self._make, self._report, self._opened = make, report, opened
        self._replaced = asyncio.Event()

    def replace(self) -> None:
        self.current = None
        self._replaced.set()

    async def run(self) -> None:
        """Runs until it is cancelled, or a session cannot be opened. Either way, the last one is closed."""
        while True:
            self._replaced = replaced = asyncio.Event()
            session = self._make(self._reporter(replaced))
            try:
                await session.open()
                self.current = session
                self._opened()
                await replaced.wait()
            finally:
                self.replace()
                await _close(session)

    def _reporter(self, replaced: asyncio.Event) -> Reporter:
        return lambda report: None if replaced.is_set() else self._report(report)


async def _close(session: Reciting) -> None:
    """Close it wholly, even if the conversation stops meanwhile."""
    closing = asyncio.create_task(session.close())
    try:
        await asyncio.shield(closing)
    finally:
        await asyncio.wait([closing])
