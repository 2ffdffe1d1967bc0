"""The Overlay's own state machine: a pure function from what it shows, and an event, to what it shows next."""

from dataclasses import dataclass, replace
from enum import StrEnum

from aioverlay.core import events
from aioverlay.core.events import Doing, State


class Mode(StrEnum):
    """The Conversation's states and activities under their own names, and three that only the Overlay has."""

    LISTENING = State.LISTENING.value
    TALKING = State.TALKING.value
    CONNECTING = Doing.CONNECTING.value
    RECONNECTING = Doing.RECONNECTING.value
    HEARING = Doing.HEARING.value
    THINKING = Doing.THINKING.value
    LOADING = "loading"
    MUTED = "muted"
    ERROR = "error"


@dataclass(frozen=True)
class Muted:
    muted: bool


@dataclass(frozen=True)
class Loading:
    """A page or a voice is being fetched, or no longer."""

    loading: bool


Input = events.Event | Muted | Loading


@dataclass(frozen=True)
class Overlay:
    """The link, the exchange and the microphone change independently; `mode` is the one that matters most."""

    link: Mode | None = Mode.LOADING  # None while a session is open
    exchange: Mode | None = None  # None between exchanges
    replying: bool = False  # a reply has begun, though a sound may have paused it
    muted: bool = False
    loading: bool = False
    title: str = ""
    usage: events.Usage | None = None
    latency_ms: int | None = None

    @property
    def mode(self) -> Mode:
        if self.link is Mode.RECONNECTING:
            return self.link
        if self.loading and self.exchange in (None, Mode.ERROR):
            return Mode.LOADING
        return self.exchange or self.link or (Mode.MUTED if self.muted else Mode.LISTENING)


def step(overlay: Overlay, event: Input) -> Overlay:
    match event:
        case events.Activity(Doing.CONNECTING | Doing.RECONNECTING as doing):
            return replace(overlay, link=Mode(doing.value))
        case events.Activity(Doing.CONNECTED):
            return replace(overlay, link=None)
        case events.Activity(Doing.HEARING | Doing.THINKING as doing):
            return replace(overlay, exchange=Mode(doing.value))
        case events.Activity(Doing.NOTHING) if overlay.exchange in (Mode.HEARING, Mode.THINKING):
            return replace(overlay, exchange=Mode.TALKING if overlay.replying else None)
        case events.StateChanged(State.TALKING):
            return replace(overlay, exchange=Mode.TALKING, replying=True)
        case events.Reply(latency_ms=latency_ms):
            latency_ms = overlay.latency_ms if latency_ms is None else latency_ms
            return replace(overlay, exchange=None, replying=False, latency_ms=latency_ms)
        case events.Error() if not overlay.replying:
            return replace(overlay, exchange=Mode.ERROR, link=None)
        case events.PageChanged(url, title):
            return replace(overlay, title=title or url, exchange=_without_error(overlay))
        case events.Usage():
            return replace(overlay, usage=event)
        case Muted(muted):
            return replace(overlay, muted=muted, exchange=_without_error(overlay))
        case Loading(loading):
            return replace(overlay, loading=loading, exchange=_without_error(overlay) if loading else overlay.exchange)
    return overlay


def _without_error(overlay: Overlay) -> Mode | None:
    return None if overlay.exchange is Mode.ERROR else overlay.exchange
