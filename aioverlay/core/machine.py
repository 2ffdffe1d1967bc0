"""The Conversation's state machine. `step` is pure: it awaits nothing, calls no port and reads no clock."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Literal

from aioverlay.core import effects, events, inputs, reports
from aioverlay.core.documents import named
from aioverlay.core.effects import Effect, Order
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.events import Activity, Doing, Notice, State
from aioverlay.core.exchange import Exchange
from aioverlay.core.gate import Gate, is_echo
from aioverlay.core.inputs import Input, Signal
from aioverlay.core.page import Page, Visit
from aioverlay.core.sound import FRAME_SECONDS, Frame
from aioverlay.core.transcript import Action, Turn

SPEECH_FRAMES = 6  # This much voice on a page means that the user spoke there.
MAX_ECHOES = 3
MAX_HELD_SECONDS = 600  # A push-to-talk turn ends by itself after this long.

NO_SPEECH = "No speech was heard in the recording."
EMPTY_REPLY = "The model gave an empty reply. Ask again, or in other words."
HALF_DUPLEX = "The microphone keeps hearing the speaker, so it is now off during replies."


class Life(Enum):
    NEW = auto()
    STARTING = auto()
    RUNNING = auto()
    ENDED = auto()


@dataclass
class Machine:
    """All of a conversation's state but its transcript. Each value is immutable, and `step` changes only a copy."""

    # The ports.
    remote: bool = False
    speaks: bool = False
    push_to_talk: bool = False

    life: Life = Life.NEW
    state: State = State.STOPPED
    failure: BaseException | None = None

    # The turns.
    exchange: Exchange | None = None
    waiting: tuple[Exchange, ...] = ()

    # The documents.
    page: Page | None = None  # Where the user is.
    passing: bool = False  # The user only came by that page, as when flicking through tabs.
    shared: Page | None = None  # The page that the model may know of.
    others: tuple[Page, ...] = ()

    # The session.
    ready: bool = False  # One is open.
    stale: bool = False  # It no longer matches the documents, the persona or the tools.
    told_page: Visit | None = None
    told_others: tuple[Visit, ...] = ()

    # The microphone.
    gate: Gate = field(default_factory=Gate)
    muted: bool = False
    holding: bool = False  # A push-to-talk turn is open.
    level: float = -90.0
    voiced_here: int = 0  # The voiced frames of this utterance, on this page.
    echoes: int = 0
    cut_text: str = ""  # The last turn, if it is a reply that was cut.

    @property
    def private(self) -> bool:
        """Whether the page is kept from the model until the user speaks or types there."""
        return self.passing and self.remote

    @property
    def live(self) -> Sequence[Frame]:
        """The utterance, if it is one that a session hears as it goes."""
        return () if self.push_to_talk else self.gate.utterance

    @property
    def shared_others(self) -> list[Page]:
        return named([self.shared, *self.others])[bool(self.shared) :]

    @property
    def stop_reason(self) -> BaseException:
        """Why a turn can no longer be answered."""
        return self.failure or AioverlayError("The conversation has stopped.")


def step(machine: Machine, given: Input, now: float) -> tuple[Machine, list[Effect]]:
    """The state after an input at the time `now`, and what must be done about it, in order."""
    transition = _Transition(copy(machine), now)
    transition.take(given)
    return transition.m, transition.effects


class _Transition:
    """One step in the making: `m` is the next state, and `do` adds an effect."""

    def __init__(self, machine: Machine, now: float) -> None:
        self.m, self.now = machine, now
        self.effects: list[Effect] = []
        self.do = self.effects.append

    def take(self, given: Input) -> None:
        m = self.m
        match given:
            case inputs.Stop(failure):
                self.stop(failure)
            case inputs.Submit(ticket=ticket) if m.life is Life.ENDED:
                self.do(effects.Refuse(ticket, m.stop_reason))
            case _ if m.life is Life.ENDED:
                pass
            case Frame():
                self.on_frame(given)
                return  # Frames come thirty times a second, and most of them change nothing else.
            case Signal():
                self.on_signal(given)
            case inputs.Submit():
                self.queue(given)
            case inputs.SetPage(page, passing):
                self.move(page, passing)
            case inputs.SetOthers(others):
                m.stale, m.others = m.stale or others != m.others, others
            case inputs.SetBackend(remote):
                m.stale, m.remote = True, remote
                m.shared = None if m.private else m.shared
            case inputs.Mute(muted):
                m.muted = muted
                if muted:
                    self.take_back_speech(as_turn=False)
            case inputs.Hold(holding):
                self.hold(holding)
            case inputs.CutAfter(text):
                m.cut_text = text
            case Action(name, args, ok, result):
                if m.exchange:
                    m.exchange = replace(m.exchange, actions=(*m.exchange.actions, given))
                self.do(events.ToolUsed(name, args, ok, result))
            case _:
                self.on_report(given)
        self.advance()

    def on_signal(self, signal: Signal) -> None:
        m = self.m
        match signal:
            case Signal.STARTING:
                m.life = Life.STARTING
            case Signal.STARTED:
                m.life = Life.RUNNING
                self.enter(State.LISTENING)
                if m.page:
                    self.announce_page()
            case Signal.SESSION_OPENING:
                m.stale, m.told_page = False, m.shared.visit if m.shared else None
                m.told_others = tuple(page.visit for page in m.shared_others)
                self.do(Activity(Doing.CONNECTING))
            case Signal.SESSION_OPENED:
                m.ready = True
                self.do(Activity(Doing.CONNECTED))
                self.advance()
                self.pass_on(m.live)
            case Signal.MICROPHONE_ENDED if m.live:  # No silence will come to end the utterance.
                self.take_back_speech(as_turn=True)
            case Signal.DRAINED:
                self.end_exchange(cut=False)
            case Signal.INTERRUPT:
                self.end_exchange(cut=True)
            case Signal.REFRESH:
                m.stale = True
            case Signal.CLEAR | Signal.RETRACT:
                self.end_exchange(cut=True)
                m.stale = True
                self.do(Order.CLEAR_TRANSCRIPT if signal is Signal.CLEAR else Order.RETRACT_QUESTION)

    def on_report(self, report: reports.Report) -> None:
        m, exchange = self.m, self.m.exchange
        match report:
            case Activity() | events.Usage() | Notice():
                self.do(report)
            case reports.Failed(error, fatal):
                self.end_exchange(cut=True, error=error)
                self.do(events.Error(str(error)))
                if fatal:
                    self.stop(error)
            case reports.Interrupted():
                self.end_exchange(cut=True)
            case reports.TurnEnded():
                self.end_exchange(cut=True)
                if m.live and m.voiced_here:
                    self.share_page()
                if not (m.stale and m.live):  # Otherwise the next session hears the utterance again.
                    m.exchange = Exchange(None, asked_at=m.gate.voice_at)
                    self.close_utterance()
            case reports.Ignored(echo) if m.live:
                self.count_echo(echo)
                self.close_utterance()
            case _ if exchange is None or exchange.finished:
                pass
            case reports.Ignored() if not isinstance(exchange.question, str | None):
                m.exchange = None
                self.do(effects.Refuse(exchange.ticket, InputError(NO_SPEECH)))
                self.do(Activity(Doing.NOTHING))
            case reports.Heard(text):
                self.count_echo(is_echo(text, m.cut_text))
                self.record_user(text, spoken=True)
            case events.Delta(text):
                m.exchange = replace(exchange if m.speaks else exchange.begun(self.now), text=exchange.text + text)
                self.enter(State.TALKING)
                self.do(events.Delta(text))
            case reports.Spoke(audio) if m.speaks:
                m.exchange = exchange.begun(self.now).with_sound(report)
                self.do(effects.Play(audio))
                self.enter(State.TALKING)
            case reports.Cited(source):
                m.exchange = replace(exchange, source=source)
            case reports.Finished() if exchange.empty:
                self.on_report(reports.Failed(AioverlayError(EMPTY_REPLY)))
            case reports.Finished():
                m.exchange = replace(exchange, finished=True)
                self.do(Order.DRAIN_PLAYER)

    # Turns

    def queue(self, turn: inputs.Submit) -> None:
        m = self.m
        self.share_page()
        m.waiting += (Exchange(turn.question, self.now, turn.ticket, turn.piped, after_speech=bool(m.gate.utterance)),)
        if m.state is State.TALKING:
            self.end_exchange(cut=True)

    def advance(self) -> None:
        """Between exchanges, replace a stale session, or else hand it the next turn."""
        m = self.m
        if m.exchange or m.life is not Life.RUNNING or not m.ready:
            return
        if not (m.gate.utterance or m.private):
            self.share_page()
        if m.stale:
            m.ready = False
            self.do(Order.REPLACE_SESSION)
        elif m.waiting and not m.waiting[0].after_speech:
            m.exchange, m.waiting = m.waiting[0], m.waiting[1:]
            self.do(Activity(Doing.THINKING))
            if isinstance(question := m.exchange.question, str):
                self.record_user(question, spoken=False, piped=m.exchange.piped)
            self.do(effects.Send(question or ""))

    def end_exchange(self, *, cut: bool, error: BaseException | None = None) -> None:
        m = self.m
        exchange, m.exchange = m.exchange, None
        if not exchange:
            return
        turn = self.turn("assistant", exchange.text, interrupted=cut, actions=exchange.actions)
        self.do(effects.EndReply(exchange, turn, error))
        if m.life is not Life.ENDED:
            self.enter(State.LISTENING)
            self.do(Activity(Doing.HEARING if m.gate.utterance else Doing.NOTHING))

    def record_user(self, text: str, *, spoken: bool, piped: bool = False) -> None:
        self.do(effects.Record(self.turn("user", text, piped=piped)))
        self.do(events.UserTurn(text, spoken))

    def turn(self, role: Literal["user", "assistant"], text: str, **more: Any) -> Turn:
        self.m.cut_text = ""
        return Turn(role, text, page=self.m.told_page, others=self.m.told_others, **more)

    def enter(self, state: State) -> None:
        if state is not self.m.state:
            self.m.state = state
            self.do(events.StateChanged(state))

    def stop(self, failure: BaseException | None) -> None:
        m = self.m
        m.failure = m.failure or failure
        if m.life is not Life.ENDED:
            m.life, m.waiting = Life.ENDED, ()
            self.end_exchange(cut=True)
            self.enter(State.STOPPED)
            self.do(Order.SHUT_DOWN)

    # Pages

    def move(self, page: Page | None, passing: bool) -> None:
        m = self.m
        moved = (page and (page.url, page.title)) != (m.page and (m.page.url, m.page.title))
        m.passing, m.page = passing and (m.passing or page != m.page), page
        if m.life is Life.NEW and not m.private:
            m.shared = page
        if moved:
            m.voiced_here = 0
        if moved and m.life is Life.RUNNING:
            self.announce_page()

    def announce_page(self) -> None:
        visit = (self.m.page or Page()).visit
        self.do(events.PageChanged(visit.url, visit.title))

    def share_page(self) -> None:
        m = self.m
        m.stale, m.shared = m.stale or m.shared != m.page, m.page

    # The microphone

    def on_frame(self, frame: Frame) -> None:
        m = self.m
        m.level = frame.level
        # An utterance that has begun is heard out, or its end would never come.
        half_duplex = m.echoes >= MAX_ECHOES and m.state is State.TALKING and not m.live
        if m.holding:
            m.gate, _ = m.gate.admit(frame, self.now, force=True)
            if len(m.gate.utterance) * FRAME_SECONDS > MAX_HELD_SECONDS:
                self.take_back_speech(as_turn=True)
        elif m.muted or half_duplex or m.push_to_talk:
            m.gate = m.gate.after_gap()
        else:
            self.on_live_frame(frame)

    def on_live_frame(self, frame: Frame) -> None:
        m, was_open = self.m, bool(self.m.live)
        m.gate, frames = m.gate.admit(frame, self.now)
        if frames and not was_open:
            m.voiced_here = 0
            self.do(Order.PAUSE_PLAYER)
            self.do(Activity(Doing.HEARING))
        if frames and frame.voiced:
            m.voiced_here += 1
            if m.voiced_here == SPEECH_FRAMES and not m.exchange:  # Over a reply, the voice may be our own echo.
                self.share_page()
                self.advance()
        self.pass_on(frames)

    def pass_on(self, frames: Sequence[Frame]) -> None:
        if frames and self.m.ready:
            self.do(effects.Hear(frames))

    def hold(self, holding: bool) -> None:
        m = self.m
        if m.push_to_talk and holding and not m.holding:
            m.holding = True
            self.end_exchange(cut=True)
            self.advance()
            self.do(Activity(Doing.HEARING))
        elif m.holding and not holding:
            self.take_back_speech(as_turn=True)

    def take_back_speech(self, *, as_turn: bool) -> None:
        """End the utterance here. The session forgets what it has heard, and with `as_turn` is sent it whole."""
        self.m.holding = False
        if self.m.ready and self.m.live:
            self.do(Order.DROP_SPEECH)
        self.close_utterance(as_turn=as_turn)

    def close_utterance(self, *, as_turn: bool = False) -> None:
        m = self.m
        utterance, m.gate = m.gate.utterance, m.gate.closed()
        self.do(Activity(Doing.THINKING if m.exchange and m.state is State.LISTENING else Doing.NOTHING))
        if as_turn and any(frame.voiced for frame in utterance):
            self.queue(inputs.Submit(utterance))
        m.waiting = tuple(replace(exchange, after_speech=False) for exchange in m.waiting)
        self.advance()
        self.do(Order.RESUME_PLAYER)

    def count_echo(self, echo: bool) -> None:
        self.m.echoes += echo
        if echo and self.m.echoes == MAX_ECHOES:
            self.do(Notice(HALF_DUPLEX))
