"""The tool calls of one reply, and whether the model has yet answered after them."""

import asyncio
import json
import time

from aioverlay.backends.gemini import codec
from aioverlay.backends.gemini.functions import Function
from aioverlay.backends.gemini.service import Timing
from aioverlay.core.interfaces import Context
from aioverlay.core.text import fenced
from aioverlay.core.tools import ToolResult

MAX_CALLS = 12
MAX_REFUSED_CALLS = 2
MAX_RECAP_CHARS = 20_000
NO_MORE_CALLS = "This turn has used all of its tool calls. Answer with what you have."


class Calls:
    """Runs a reply's tools.

    A model may answer a result in the turn that made the call, or end that turn and answer in a new one. The last
    frames of the calling turn can arrive after a quick result, and the service does not mark them. So output counts as
    the answer only if the calling turn is known to be over, or if it is both sound and words, and too late for a stray.
    """

    def __init__(self, context: Context, timing: Timing) -> None:
        self.running: dict[str, asyncio.Task[None]] = {}
        self.count = 0
        self.unanswered = False
        self.images: tuple[codec.Part, ...] = ()  # Those of the latest result that had any, until they are sent.
        self._context, self._timing = context, timing
        self._recap: list[str] = []
        self._calling_turn_is_over = False
        self._result_at = 0.0
        self._since_result: set[type] = set()

    def expect_answer(self) -> None:
        """The model has made a call, or been sent a result."""
        self.unanswered, self._result_at, self._since_result = True, time.monotonic(), set()

    def on_call(self) -> None:
        self.count += 1
        self._calling_turn_is_over = False
        self.expect_answer()

    def on_output(self, output: codec.Sound | codec.ReplyWords) -> None:
        if not self.running:
            self._since_result.add(type(output))
            late = time.monotonic() - self._result_at >= self._timing.stray
            self.unanswered &= not (self._calling_turn_is_over or (late and self._had_sound_and_words))

    def on_turn_complete(self) -> None:
        self._calling_turn_is_over = True

    @property
    def patience(self) -> float:
        """Seconds to wait for an answer after an ending. What has come since the result may have been it."""
        return self._timing.after_tool if self._had_sound_and_words else self._timing.reply

    async def run(self, call: codec.Call, function: Function | None) -> ToolResult:
        try:
            async with asyncio.timeout(self._timing.tool):
                result = await self._context.run_tool(call.name, function.value(call.args) if function else call.args)
        except ValueError as error:
            result = ToolResult(f"Wrong arguments: {error}", ok=False)
        except TimeoutError:
            result = ToolResult("The tool took too long.", ok=False)
        self._recap.append(f"{call.name}({json.dumps(call.args)}) gave:\n{fenced(result.text[:MAX_RECAP_CHARS])}")
        self.images = result.images or self.images
        return result

    def hand_over(self) -> list[codec.Part]:
        """The results so far and their images, for a new connection that knows nothing of the calls."""
        images, self.images, self.unanswered = self.images, (), False
        heading = "[For the next request you have already called these tools. Do not call them again.]"
        return ["\n".join([heading, *self._recap]), *images]

    def cancel(self) -> None:
        for task in self.running.values():
            task.cancel()

    @property
    def _had_sound_and_words(self) -> bool:
        return self._since_result == {codec.Sound, codec.ReplyWords}
