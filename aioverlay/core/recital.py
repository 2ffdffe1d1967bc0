"""Lets a tool give the rest of a reply itself, word for word, on any backend."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from aioverlay.core import events, reports
from aioverlay.core.errors import AioverlayError
from aioverlay.core.events import Notice
from aioverlay.core.interfaces import ApiSession, Context
from aioverlay.core.sound import Audio, Frame
from aioverlay.core.tasks import Tasks
from aioverlay.core.tools import Recital, ToolResult
from aioverlay.core.transcript import Turn

KEPT_CHARS = 600  # The transcript keeps this much of the end of a recital, which is what a question may be about.


class Reciting:
    """An ApiSession around another. Once a tool's result has a recital, the model's own words are dropped."""

    def __init__(self, make: Callable[[Context], ApiSession], context: Context) -> None:
        self._context = context
        self._tasks = Tasks(self._on_failure)
        self._said = 0  # The characters of the reply so far.
        self._recited: deque[str] = deque(maxlen=2)
        self._unfinished: set[str] | None = None  # Which of the model and the recital are still at work.
        own = replace(context, report=self._on_report, run_tool=self._run_tool, recited=lambda: "".join(self._recited))
        self._session = make(own)

    def abridged(self, turn: Turn) -> Turn:
        """The reply as the transcript keeps it. A whole article would crowd all else out of a model's window."""
        if self._unfinished is None or len(turn.text) <= KEPT_CHARS:
            return turn
        return replace(turn, text="… " + turn.text[-KEPT_CHARS:].split(" ", 1)[-1])

    async def open(self) -> None:
        await self._session.open()

    def hear(self, frame: Frame) -> None:
        self._session.hear(frame)

    def send_speech(self, frames: Sequence[Frame]) -> None:
        self._session.send_speech(frames)

    def send_text(self, text: str) -> None:
        self._session.send_text(text)

    def end_reply(self, turn: Turn) -> None:
        self._tasks.cancel()
        self._said, self._unfinished = 0, None
        self._recited.clear()
        self._session.end_reply(turn)

    def drop_speech(self) -> None:
        self._session.drop_speech()

    def describe(self) -> str:
        return self._session.describe()

    async def close(self) -> None:
        self._tasks.cancel()
        await self._tasks.join()
        await self._session.close()

    async def _run_tool(self, name: str, args: dict[str, Any]) -> ToolResult:
        result = await self._context.run_tool(name, args)
        if result.recital:
            self._tasks.cancel()
            self._unfinished = {"model", "recital"}
            self._tasks.spawn(self._recite(result.recital))
        return result

    async def _recite(self, recital: Recital) -> None:
        await recital(self._say)
        self._finish("recital")

    def _say(self, text: str, audio: Audio | None) -> None:
        if not self._recited:
            text = "\n\n" * bool(self._said) + text.lstrip()
        if text:
            self._said += len(text)
            self._recited.append(text[-KEPT_CHARS:])
            self._context.report(events.Delta(text))
        if audio:
            self._context.report(reports.Spoke(audio, self._said))

    def _on_report(self, report: reports.Report) -> None:
        match report:
            case events.Delta(text) if self._unfinished is None:
                self._said += len(text)
                self._context.report(report)
            case events.Delta() | reports.Spoke() | reports.Cited() if self._unfinished is not None:
                pass
            case reports.Finished() if self._unfinished is not None:
                self._finish("model")
            case reports.Failed(error, fatal=False) if self._unfinished is not None:  # The recital needs no model.
                self._context.report(Notice(str(error)))
                self._finish("model")
            case _:
                self._context.report(report)

    def _finish(self, who: str) -> None:
        if self._unfinished:
            self._unfinished.discard(who)
            if not self._unfinished:
                self._context.report(reports.Finished())

    def _on_failure(self, _: object, error: BaseException) -> None:
        failure = error if isinstance(error, AioverlayError) else AioverlayError(f"The reading failed: {error!r}")
        self._context.report(reports.Failed(failure))
