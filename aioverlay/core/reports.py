"""What an ApiSession tells its Conversation.

Live speech:         [Interrupted] TurnEnded Heard (Delta | Spoke)* Finished,  or  Ignored
A recording:         Heard (Delta | Spoke)* Finished,  or  Ignored
A typed turn:        (Delta | Spoke)* Finished

`Spoke` may overtake `Heard`, `Failed` may stand for `Finished`, and Activity, Usage and Notice may come at any time.
Where a report means the same as an event, it is that event.
"""

from dataclasses import dataclass

from aioverlay.core.errors import AioverlayError
from aioverlay.core.events import Activity, Delta, Notice, Usage
from aioverlay.core.page import Source
from aioverlay.core.sound import Audio


@dataclass(frozen=True)
class Interrupted:
    """The sound being heard is the user speaking, so the reply that it paused is over."""


@dataclass(frozen=True)
class Ignored:
    """The sound was no turn: noise, or our own voice. A reply that it paused goes on."""

    echo: bool = False


@dataclass(frozen=True)
class TurnEnded:
    """The user has finished speaking and a reply is owed. No frames come until they speak again."""


@dataclass(frozen=True)
class Heard:
    text: str


@dataclass(frozen=True)
class Spoke:
    """The next piece of the reply's sound. `upto` is how many characters of the text it completes, if known."""

    audio: Audio
    upto: int | None = None


@dataclass(frozen=True)
class Cited:
    """The reply in progress rests on this passage."""

    source: Source


@dataclass(frozen=True)
class Finished:
    """All of the reply has been reported."""


@dataclass(frozen=True)
class Failed:
    """The reply in progress, if any, ends as cut. A fatal failure stops the conversation too."""

    error: AioverlayError
    fatal: bool = False


Report = (
    Interrupted | Ignored | TurnEnded | Heard | Delta | Spoke | Cited | Finished | Failed | Activity | Usage | Notice
)
