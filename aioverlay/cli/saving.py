"""Ties a conversation to the stored history. A history that cannot be written never costs an answer."""

from collections.abc import Callable

from aioverlay.app.history import History, HistoryError
from aioverlay.core import events
from aioverlay.core.interfaces import Backend
from aioverlay.core.transcript import Transcript, Turn

RECALLED_QUESTIONS = 200


class Saving:
    """A turn that could not be written is tried again with the next."""

    def __init__(self, notify: Callable[[str], None], *, enabled: bool) -> None:
        self._notify, self._enabled = notify, enabled
        self._history: History | None = None
        self._conversation: int | None = None
        self._unsaved: list[Turn] = []
        self._problem: HistoryError | None = None
        self._warned = False

    def resume(self, name: str | None) -> Transcript:
        """Go on with the conversation of this id, or with None the latest."""
        with History() as history:
            self._conversation = history.find(name).id
            return history.transcript(self._conversation)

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

    def record(self, event: events.Event, backend: Backend) -> None:
        if not (self._enabled and isinstance(event, events.Recorded)):
            return
        self._unsaved.append(event.turn)
        try:
            while self._history and self._unsaved:
                self._conversation = self._history.add(
                    self._conversation, self._unsaved[0], backend.name, backend.model
                )
                del self._unsaved[0]
        except HistoryError as problem:
            self._problem = problem
        if self._problem and not self._warned:
            self._warned = True
            self._notify(f"Warning: this conversation is not being saved. {self._problem}")

    def start_anew(self) -> None:
        self._conversation, self._unsaved = None, []

    def close(self) -> None:
        if self._history:
            self._history.close()
