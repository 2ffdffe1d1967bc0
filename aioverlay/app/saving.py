"""Ties a conversation to the stored history. A history that cannot be written never costs an answer."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from aioverlay.app.history import History, HistoryError, Place, Summary
from aioverlay.core.interfaces import Backend
from aioverlay.core.transcript import Transcript, Turn

RECALLED_QUESTIONS = 200


class Resumed(NamedTuple):
    """A saved conversation that is to go on."""

    summary: Summary
    transcript: Transcript
    place: Place


def resume(name: str | None) -> Resumed:
    """The conversation of this id, or with None the latest."""
    with History.for_reading() as history:
        summary = history.find(name)
        return Resumed(summary, history.transcript(summary.id), history.end_of(summary.id))


class Saving:
    """Saves each turn as it ends. One that could not be written is tried again with the next."""

    def __init__(self, notify: Callable[[str], None], place: Place | None, *, enabled: bool) -> None:
        self._notify, self._place, self._enabled = notify, place, enabled
        self._history: History | None = None
        self._unsaved: list[Turn] = []
        self._problem: HistoryError | None = None
        self._warned = False

    def open(self) -> None:
        """Checks the whole file, so call it off the event loop."""
        try:
            self._history = History(create=True) if self._enabled else None
        except HistoryError as problem:
            self._problem = problem

    def questions(self) -> list[str]:
        try:
            return self._history.questions(RECALLED_QUESTIONS) if self._history else []
        except HistoryError:
            return []

    def record(self, turn: Turn, backend: Backend) -> None:
        if not self._enabled:
            return
        self._unsaved.append(turn)
        try:
            while self._history and self._unsaved:
                self._place = self._history.add(
                    self._place, self._unsaved[0], backend.name, backend.model, on_device=not backend.remote
                )
                del self._unsaved[0]
        except HistoryError as problem:
            self._problem = problem
        if self._problem and not self._warned:
            self._warned = True
            self._notify(f"Warning: this conversation is not being saved. {self._problem}")

    def retract(self) -> None:
        """Remove the last question and its reply."""
        unsaved = Transcript(self._unsaved)
        if unsaved.last_question:
            unsaved.retract()
        elif self._history and self._place:
            self._unsaved.clear()
            with suppress(HistoryError):
                self._history.retract(self._place)
                self._place = self._history.end_of(self._place.conversation)

    def start_anew(self) -> None:
        self._place, self._unsaved = None, []

    def close(self) -> None:
        if self._history:
            self._history.close()
