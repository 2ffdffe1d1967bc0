"""Sends a conversation's events to the views that the terminal and the flags call for."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Self

from aioverlay.cli import process
from aioverlay.cli.options import Options
from aioverlay.core import events
from aioverlay.core.redaction import redact
from aioverlay.ui import plain

View = Callable[[events.Event], None]
log = logging.getLogger("aioverlay.events")


class Display:
    """As a context manager, it shows the error that ends a command, once, and exits with its status."""

    def __init__(self, options: Options) -> None:
        process.start_log(options.verbose)
        self.screen: View = plain.Asides(process.note)  # This is what the user sees.
        self.stdout: View | None = None  # This is what another program reads.
        if options.json:
            self.stdout = plain.JsonLines(process.out, lambda: time.monotonic() - process.STARTED)
        self._last_error: str | None = None

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.Error(message) | events.Notice(message):
                event = replace(event, message=redact(message))
            case events.Activity(events.Doing.THINKING):
                self.forget_error()
        if isinstance(event, events.Error):
            if self._last_error and event.message.endswith(self._last_error):
                return  # It was both reported and raised.
            self._last_error = event.message
        if not isinstance(event, events.Delta | events.Recorded):
            log.debug("%s", event)
        if self.stdout:
            self.stdout(event)
        self.screen(event)

    def notify(self, message: str) -> None:
        self(events.Notice(message))

    def fail(self, error: BaseException) -> None:
        self(events.Error(str(process.explain(error))))

    def forget_error(self) -> None:
        """The user has tried again, so the same error would be news."""
        self._last_error = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, Exception):
            self.screen = plain.Asides(process.note)
            self.fail(error)
            raise SystemExit(getattr(error, "exit_status", 1))
