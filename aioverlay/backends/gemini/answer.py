"""One question and its reply: puts what the service sends in any order into the order of the reports."""

import asyncio
from collections.abc import Callable, Iterable

from aioverlay.backends.gemini import codec
from aioverlay.backends.gemini.briefing import Briefing
from aioverlay.backends.gemini.service import Timing
from aioverlay.backends.gemini.timer import Timer
from aioverlay.core import reports
from aioverlay.core.interfaces import Context
from aioverlay.core.tools import ToolResult

NOT_TRANSCRIBED = "(not transcribed)"


class Answer:
    def __init__(
        self, context: Context, timing: Timing, question: Callable[[], Iterable[bytes]], *, spoken: bool
    ) -> None:
        self.question = question  # its frames, afresh for each connection
        self.sent = 0
        self.upload_seconds = 0.0
        self.begun = False  # the user got some of it, or a tool ran, so it cannot be asked again
        self.complete = False  # only the user's words are still awaited
        self.heard, self.said = "", ""
        self.owes_heard = spoken
        self.calls: dict[str, asyncio.Task[None]] = {}  # the tools that are running
        self.called = False  # nothing has come since the last call, so an ending may not be the end
        self.lull: float | None = None  # such an ending came: the reply is whole, unless more comes in this time
        self.bad_results = 0
        self._context, self._timing = context, timing
        self._held, self._written = "", ""
        self._holding = spoken
        self._hold = Timer(self._release)

    def play(self, sound: codec.Sound) -> None:
        if sound.audio:
            self.begun = True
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
        """Report all that is still owed."""
        self.heard = self.heard.strip() or NOT_TRANSCRIBED
        if not (self.said or self._held):
            self._held, self._written = self._written, ""
        self._release()

    def start_over(self) -> None:
        self.sent += 1
        self.heard = self._written = ""
        self.called, self.lull = False, None

    @property
    def empty(self) -> bool:
        return not (self.begun or self._written)

    def cancel(self) -> None:
        self._hold.cancel()
        for task in self.calls.values():
            task.cancel()

    async def run(self, call: codec.Call, briefing: Briefing) -> bytes:
        """Run a tool, and give the response to send."""
        function = briefing.functions.get(call.name)
        try:
            async with asyncio.timeout(self._timing.tool):
                result = await self._context.run_tool(call.name, function.value(call.args) if function else call.args)
        except ValueError as error:
            result = ToolResult(f"Wrong arguments: {error}", ok=False)
        except TimeoutError:
            result = ToolResult("The tool took too long.", ok=False)
        return codec.result(call, result.text, ok=result.ok)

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
            self._context.report(reports.Said(text))
