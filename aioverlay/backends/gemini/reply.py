"""One question and its reply: puts what the service sends in any order into the order of the reports."""

from collections.abc import Sequence

from aioverlay.backends.gemini import codec
from aioverlay.backends.gemini.calls import Calls
from aioverlay.backends.gemini.service import Timing
from aioverlay.backends.gemini.timer import Timer
from aioverlay.core import events, reports
from aioverlay.core.interfaces import Context
from aioverlay.core.page import Source
from aioverlay.core.sound import Frame

NOT_TRANSCRIBED = "(not transcribed)"


class PendingReply:
    """The reply that is owed or arriving. It keeps its question, typed or spoken, to ask again after a drop."""

    def __init__(self, context: Context, timing: Timing, question: str | Sequence[Frame]) -> None:
        self.question = question
        self.attachments: list[codec.Part] = []  # Tool results that go with the question.
        self.calls = Calls(context, timing)
        self.sent = 0  # To how many connections.
        self.begun = False  # The user got some of it, or a tool ran, so it cannot be asked again.
        self.complete = False  # Only the transcript of the user's words is still awaited.
        self.ending: codec.Ending | None = None  # One that came after a tool call, and may prove not to be the last.
        self.heard, self.said, self.played = "", "", False
        self.owes_heard = not isinstance(question, str)
        self.bad_results = 0
        self._context, self._timing = context, timing
        self._held, self._written = "", ""
        self._holding = self.owes_heard
        self._hold = Timer(self._release)

    @property
    def empty(self) -> bool:
        return not (self.begun or self._written)

    def play(self, sound: codec.Sound) -> None:
        if sound.audio:
            self.begun = self.played = True
            self._context.report(reports.Spoke(sound.audio))

    def say(self, words: codec.ReplyWords) -> None:
        """Text waits a moment for the user's words, which it may have overtaken."""
        if words.written:
            self._written += words.text
            return
        if self._holding and not self._held:
            self._hold.set(self._timing.transcript)
        self.begun = True
        self._held += words.text
        if self.heard or not self._holding:
            self._release()

    def flush(self) -> None:
        """Reports all that is still owed."""
        self.heard = self.heard.strip() or NOT_TRANSCRIBED
        if not (self.said or self._held):
            self._held, self._written = self._written, ""
        self._release()

    def source(self) -> Source | None:
        """The passage that the reply rests on. The search is imported late, since it loads numpy."""
        from aioverlay.answering.citing import source_of

        question = self.question if isinstance(self.question, str) else self.heard
        return source_of(self.said, self._context.documents, question)

    def start_over(self) -> None:
        self.sent += 1
        self.ending, self._written = None, ""
        if not self.begun:
            self.heard, self.calls.unanswered = "", False

    def attach_results(self) -> None:
        """Makes the tools' results part of the question. Speech whose words are known is not sent a second time."""
        self.attachments = self.calls.hand_over()
        self.report_heard()
        self.question = self.heard.strip() or self.question

    def cancel(self) -> None:
        self._hold.cancel()
        self.calls.cancel()

    def report_heard(self) -> None:
        if self.owes_heard and self.heard.strip():
            self.owes_heard = False
            self._context.report(reports.Heard(self.heard.strip()))

    def _release(self) -> None:
        self._hold.cancel()
        self._holding = False
        self.report_heard()
        if text := self._held:
            self.said, self._held = self.said + text, ""
            self._context.report(events.Delta(text))
