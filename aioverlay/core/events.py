"""What a Conversation tells its listeners."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from aioverlay.core.page import Source
from aioverlay.core.transcript import Turn


class State(StrEnum):
    STOPPED = "stopped"
    LISTENING = "listening"
    TALKING = "talking"


class Doing(StrEnum):
    CONNECTING = "connecting"
    RECONNECTING = "reconnecting"
    CONNECTED = "connected"
    HEARING = "hearing"
    THINKING = "thinking"
    NOTHING = "nothing"


@dataclass(frozen=True)
class StateChanged:
    state: State


@dataclass(frozen=True)
class UserTurn:
    text: str
    spoken: bool = False


@dataclass(frozen=True)
class Delta:
    """The next piece of a reply's text."""

    text: str


@dataclass(frozen=True)
class Reply:
    """A reply has ended. If it was cut, `text` is what the user got to hear.

    `latency_ms` runs from the end of the user's turn to the first sound, or to the first text without a player.
    """

    text: str
    interrupted: bool = False
    latency_ms: int | None = None
    source: Source | None = None


@dataclass(frozen=True)
class PageChanged:
    url: str
    title: str


@dataclass(frozen=True)
class ToolUsed:
    name: str
    args: dict[str, Any]
    ok: bool
    result: str = ""  # the first line of what the tool returned


@dataclass(frozen=True)
class Error:
    message: str


@dataclass(frozen=True)
class Recorded:
    """A turn has entered the transcript."""

    turn: Turn


@dataclass(frozen=True)
class Activity:
    doing: Doing


@dataclass(frozen=True)
class Usage:
    """How much of the model's context is in use, in tokens."""

    used: int
    window: int


@dataclass(frozen=True)
class Notice:
    """Progress, or something that the user should know but that stops nothing."""

    message: str


Event = StateChanged | UserTurn | Delta | Reply | PageChanged | ToolUsed | Error | Recorded | Activity | Usage | Notice
