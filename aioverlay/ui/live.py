"""Replies as streaming Markdown on a terminal that has no REPL."""

import asyncio
from collections.abc import Callable

from rich.console import Console

from aioverlay.core import events
from aioverlay.ui.scrollback import Scrollback

REDRAW_SECONDS = 0.05


class LiveReplies:
    """Draws each reply as it streams. `asides` prints notices, errors and tool calls above the unfinished lines."""

    def __init__(
        self, write: Callable[[str], None], asides: Callable[[events.Event], None], *, both_sides: bool
    ) -> None:
        self._write, self._asides, self._both_sides = write, asides, both_sides
        self._console = Console()
        self._scrollback = Scrollback(self._console, spaced=False)
        self._tail_height = 0
        self._due: asyncio.TimerHandle | None = None

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.Delta():
                self._scrollback(event)
                wait = REDRAW_SECONDS if self._tail_height else 0
                self._due = self._due or asyncio.get_running_loop().call_later(wait, self._redraw)
            case events.Reply() | events.UserTurn() if self._both_sides or isinstance(event, events.Reply):
                self._scrollback(event)
                self._redraw()
            case events.Notice() | events.Error() | events.ToolUsed():
                self._write(self._erase())
                self._asides(event)
                self._redraw()

    def _redraw(self) -> None:
        if self._due:
            self._due.cancel()
        tail = self._scrollback.tail(self._console.height - 2)
        self._write(self._erase() + self._scrollback.take() + (self._scrollback.ansi(tail) + "\n" if tail else ""))
        self._due, self._tail_height = None, len(tail)

    def _erase(self) -> str:
        height, self._tail_height = self._tail_height, 0
        return f"\r\x1b[{height}A\x1b[J" if height else ""
