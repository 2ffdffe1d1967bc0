"""The boxes of alert(), confirm() and prompt(), which stop their page until they are answered."""

import asyncio
from collections.abc import Coroutine
from dataclasses import replace
from typing import Any, TypeVar

from aioverlay.core.page import Page
from aioverlay.core.text import defused, one_line
from aioverlay.sources.browser.devtools import BrowserError

T = TypeVar("T")


class DialogError(BrowserError):
    """The page cannot be reached, since it is showing a dialog."""


class Dialogs:
    """Knows whether a tab is showing a dialog, from the events that it is given."""

    def __init__(self) -> None:
        self.sentence = ""  # says what is showing, if anything is
        self.buttons: tuple[str, ...] = ()
        self._opened = asyncio.Event()

    def on_event(self, method: str, params: dict[str, Any]) -> None:
        if method == "Page.javascriptDialogOpening":
            message = "Leave this page?" if params["type"] == "beforeunload" else params["message"]
            self.buttons = ("OK",) if params["type"] == "alert" else ("OK", "Cancel")
            message = defused(one_line(message, 300))
            self.sentence = f'The page is showing the message "{message}" and waits for {" or ".join(self.buttons)}.'
            self._opened.set()
        elif method == "Page.javascriptDialogClosed":
            self.clear()

    def clear(self) -> None:
        self.sentence, self.buttons = "", ()
        self._opened.clear()

    def over(self, page: Page) -> Page:
        """The page with the dialog's words above it."""
        top = f"{self.sentence}\n\n"
        return replace(page, text=top + page.text, clutter_at=page.clutter_at and page.clutter_at + len(top))

    async def unless_open(self, call: Coroutine[Any, Any, T]) -> T:
        """The call's answer, or DialogError as soon as a dialog stands in its way."""
        if self.sentence:
            call.close()
            raise DialogError(self.sentence)
        calling, opening = asyncio.create_task(call), asyncio.create_task(self._opened.wait())
        try:
            await asyncio.wait([calling, opening], return_when=asyncio.FIRST_COMPLETED)
            if not calling.done():
                raise DialogError(self.sentence)
            return calling.result()
        finally:
            calling.cancel()
            opening.cancel()
            await asyncio.gather(calling, opening, return_exceptions=True)
