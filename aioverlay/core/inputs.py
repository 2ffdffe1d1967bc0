"""What the state machine is fed, beside a session's reports and the microphone's frames."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from aioverlay.core.page import Page
from aioverlay.core.reports import Report
from aioverlay.core.sound import Frame
from aioverlay.core.transcript import Action


class Signal(Enum):
    """The inputs that carry no data."""

    STARTING = auto()
    STARTED = auto()  # The first session and the microphone are open.
    SESSION_OPENING = auto()
    SESSION_OPENED = auto()
    MICROPHONE_ENDED = auto()
    DRAINED = auto()  # The player has played all of the reply.
    INTERRUPT = auto()
    REFRESH = auto()
    CLEAR = auto()
    RETRACT = auto()  # Take back the last question and its reply.


class Submit(NamedTuple):
    """A typed turn or a whole recording. `ticket` identifies the caller who waits for its reply."""

    question: str | Sequence[Frame]
    ticket: int | None = None
    piped: bool = False


class SetPage(NamedTuple):
    page: Page | None
    passing: bool = False


class SetOthers(NamedTuple):
    others: tuple[Page, ...]


class SetBackend(NamedTuple):
    remote: bool


class Mute(NamedTuple):
    muted: bool


class Hold(NamedTuple):
    holding: bool


class CutAfter(NamedTuple):
    """The words that had been played when the last reply was cut."""

    text: str


class Stop(NamedTuple):
    failure: BaseException | None = None


Input = Signal | Submit | SetPage | SetOthers | SetBackend | Mute | Hold | CutAfter | Stop | Action | Frame | Report
