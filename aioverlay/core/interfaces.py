"""The ports of a Conversation."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from aioverlay.core.page import Page
from aioverlay.core.persona import Instruction
from aioverlay.core.reports import Report
from aioverlay.core.sound import Audio, Frame, Speech
from aioverlay.core.tools import Tool, ToolResult
from aioverlay.core.transcript import Transcript, Turn


class AudioCapturer(Protocol):
    def capture(self) -> AsyncGenerator[Audio]:
        """The microphone's sound as it comes, at any one rate. The first piece means that it is open."""


class AudioPlayer(Protocol):
    """Whoever makes a player opens and closes it."""

    def play(self, audio: Audio) -> None:
        """Queue sound, and return at once."""

    def pause(self) -> None:
        """Fall silent and keep the queue, and whatever is added to it, until `resume`."""

    def resume(self) -> None: ...

    def discard(self) -> float:
        """Empty the queue. Returns the seconds of sound that were never played."""

    async def drain(self) -> None:
        """Wait until all that is queued has been played."""


@dataclass(frozen=True)
class Context:
    """All that an ApiSession is given. The documents' addresses are cleaned of secrets, and their names differ."""

    instruction: Instruction
    page: Page | None
    transcript: Transcript  # This is the Conversation's own, which grows. A session only reads it.
    report: Callable[[Report], None]  # Call it on the event loop.
    tools: Sequence[Tool]
    run_tool: Callable[[str, dict[str, Any]], Awaitable[ToolResult]]
    speak: bool = False  # There is a player.
    live: bool = False  # `hear` will be called.
    voice: str | None = None
    schema: dict[str, Any] | None = None  # Each reply is JSON that fits it, or fails.
    others: Sequence[Page] = ()  # These are open beside `page`.
    speech: Speech = field(default_factory=Speech)
    names: Sequence[str] = ()  # what the user may call the persona
    recited: Callable[[], str] = str  # the latest words of a tool's recital, which the microphone may pick up
    interactive: bool = False  # Somebody is waiting for each reply, so it may rest on what has been read by then.

    @property
    def documents(self) -> list[Page]:
        return [*filter(None, [self.page]), *self.others]


class ApiSession(Protocol):
    """A model that has been given one set of documents. It is given one turn at a time, and answers through reports."""

    async def open(self) -> None:
        """Get ready for the first turn, or raise AioverlayError."""

    def hear(self, frame: Frame) -> None:
        """The next frame of live sound, from half a second before a voice began until TurnEnded or Ignored."""

    def send_speech(self, frames: Sequence[Frame]) -> None:
        """One whole spoken turn, whatever pauses it has."""

    def send_text(self, text: str) -> None: ...

    def end_reply(self, turn: Turn) -> None:
        """The reply is over, whole or cut, and `turn` is what the user got. Report no more of it."""

    def drop_speech(self) -> None:
        """Forget the live sound heard since the last turn, and report nothing about it."""

    def describe(self) -> str:
        """Exactly what the model is given."""

    async def close(self) -> None:
        """Leave no task or socket. Safe at any time, also after a failed or cancelled `open`."""


class Backend(Protocol):
    """Makes the sessions of one model, and declares what the Conversation must know about it."""

    name: str
    model: str
    remote: bool  # What it is given goes to a server.
    context_chars: int  # A persona may place this much of a page, and of the conversation, in the instruction.

    async def prepare(self, *, hears: bool, speaks: bool, voice: str | None = None, loads: bool = True) -> None:
        """Fetch and check what is needed to answer, hear and speak, or raise AioverlayError. `loads` loads it too."""

    def session(self, context: Context) -> ApiSession: ...

    def voice_detector(self) -> Callable[[Audio], list[Frame]]:
        """A fresh detector for one stream of sound."""
