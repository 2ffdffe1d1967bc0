"""What the state machine asks the Conversation to do. An event among the effects is passed to the listeners."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from aioverlay.core.events import Event
from aioverlay.core.exchange import Exchange
from aioverlay.core.sound import Audio, Frame
from aioverlay.core.transcript import Turn


class Order(Enum):
    """The effects that carry no data."""

    PAUSE_PLAYER = auto()
    RESUME_PLAYER = auto()
    DRAIN_PLAYER = auto()
    DROP_SPEECH = auto()
    REPLACE_SESSION = auto()
    CLEAR_TRANSCRIPT = auto()
    RETRACT_QUESTION = auto()
    SHUT_DOWN = auto()


class Hear(NamedTuple):
    """Pass live sound to the session."""

    frames: Sequence[Frame]


class Send(NamedTuple):
    """Give the session a whole turn."""

    question: str | Sequence[Frame]


class Play(NamedTuple):
    audio: Audio


class Record(NamedTuple):
    turn: Turn


class EndReply(NamedTuple):
    """Record the reply, and tell the session and whoever waits. A `turn` that was cut keeps only the words played."""

    exchange: Exchange
    turn: Turn
    error: BaseException | None = None


class Refuse(NamedTuple):
    """Fail the turn with this ticket, which will get no reply."""

    ticket: int | None
    error: BaseException


Effect = Order | Hear | Send | Play | Record | EndReply | Refuse | Event
