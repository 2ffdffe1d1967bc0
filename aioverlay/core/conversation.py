"""The long-lived conversation: the one source of truth for the state and the transcript."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

from aioverlay.core import events, reports, tools
from aioverlay.core.ear import Ear
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.events import Activity, Doing, Event, Reply, State
from aioverlay.core.exchange import Exchange
from aioverlay.core.gate import is_echo
from aioverlay.core.interfaces import ApiSession, AudioCapturer, AudioPlayer, Backend, Context
from aioverlay.core.lifetime import Lifetime
from aioverlay.core.page import Page
from aioverlay.core.persona import Persona
from aioverlay.core.sessions import Reporter, Sessions
from aioverlay.core.sound import Audio, Frame
from aioverlay.core.transcript import Action, Transcript, Turn
from aioverlay.core.whereabouts import Whereabouts

SPEECH_FRAMES = 6  # this much voice on a page means that the user spoke there
NO_SPEECH = "No speech was heard in the recording."


class Conversation:
    """Use it with `async with`. Turns are answered one at a time, in the order they came.

    A page change takes effect between exchanges, so it cuts no reply and loses no speech.
    An exception from a listener or the player stops the conversation, and `ask` and `wait` raise it.
    """

    def __init__(
        self,
        backend: Backend,
        *,
        page: Page | None = None,
        persona: Persona | None = None,
        capturer: AudioCapturer | None = None,
        player: AudioPlayer | None = None,
        tools: Sequence[tools.Tool] = (),
        transcript: Transcript | None = None,
        voice: str | None = None,
        schema: dict[str, Any] | None = None,
        push_to_talk: bool = False,
    ) -> None:
        self.backend, self.capturer, self.player = backend, capturer, player
        self.persona, self.voice, self.schema = persona or Persona.default(), voice, schema
        self.tools, self.transcript, self.push_to_talk = list(tools), transcript or Transcript(), push_to_talk
        self.state = State.STOPPED
        self._where = Whereabouts(page, remote=backend.remote)
        self._listeners: list[Callable[[Event], None]] = []
        self._sessions = Sessions(self._new_session, self._on_report, self._on_opened)
        self._ear = Ear(self, self._sessions, self._on_voice, self._on_utterance_closed)
        self._waiting: deque[Exchange] = deque()
        self._exchange: Exchange | None = None
        self._session_page = page
        self._stale = False  # the session no longer matches the page or the persona
        self._opened = asyncio.Event()
        self._life = Lifetime(self._fail)

    @property
    def page(self) -> Page | None:
        """Where the user is."""
        return self._where.page

    @property
    def shared_page(self) -> Page | None:
        """What the model has been given, or is about to be."""
        return self._where.shared

    @property
    def muted(self) -> bool:
        return self._ear.muted

    @property
    def holding(self) -> bool:
        """Whether a push-to-talk turn is open."""
        return self._ear.holding

    @property
    def level(self) -> float:
        """The microphone's, in dBFS."""
        return self._ear.level

    def subscribe(self, listener: Callable[[Event], None]) -> None:
        self._listeners.append(listener)

    def emit(self, event: Event) -> None:
        for listener in list(self._listeners):
            try:
                listener(event)
            except Exception as error:
                self._listeners.remove(listener)
                self._life.failure = self._life.failure or error
                asyncio.get_running_loop().call_soon(self._halt)  # once the step that is under way is whole

    async def __aenter__(self) -> Self:
        """Returns once the model is ready and the microphone open."""
        if self._life.started or self._life.stopped.is_set():
            raise RuntimeError("A Conversation runs once.")
        self._life.started = True
        self._life.tasks.spawn(self._sessions.run())
        if self.capturer:
            self._life.tasks.spawn(self._ear.listen(self.capturer))
        try:
            await self._opened.wait()
            if self.capturer:
                await self._ear.opened.wait()
            self._life.raise_failure()
        except BaseException:
            await self.stop()
            raise
        if not self._life.stopped.is_set():
            self._enter(State.LISTENING)
            if self.page:
                self.emit(events.PageChanged(self.page.url, self.page.title))
            self._advance()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    async def stop(self) -> None:
        """Cut any reply, and close the session and the microphone. Safe to repeat."""
        self._halt()
        await self._life.tasks.join()

    async def wait(self) -> None:
        """Wait until the conversation stops, and raise the failure that stopped it, if one did."""
        await self._life.stopped.wait()
        self._life.raise_failure()

    def send(self, text: str) -> None:
        """A typed turn. It cuts a reply that is playing."""
        self._queue(text)

    async def ask(self, question: str | Audio) -> Reply:
        """A typed turn or a whole recording, and its reply. Cancelling leaves the turn to run its course."""
        if isinstance(question, str):
            exchange = self._queue(question)
        else:
            tail = Audio(question.pcm + bytes(question.rate // 4 * 2), question.rate)  # flushes the last frames
            frames = await asyncio.to_thread(lambda: self.backend.voice_detector()(tail))
            if not any(frame.voiced for frame in frames):
                raise InputError(NO_SPEECH)
            exchange = self._queue(frames)
        outcome = await exchange.outcome
        self._life.raise_failure()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    @property
    def busy(self) -> bool:
        """Whether a reply is owed or playing."""
        return bool(self._exchange or self._waiting)

    def interrupt(self) -> None:
        """Cut the reply that is owed or playing."""
        self._end_exchange(cut=True)
        self._advance()

    def set_page(self, page: Page | None, *, passing: bool = False) -> None:
        """Move to a page. A remote backend learns of a `passing` one only if the user speaks or types there."""
        moved = self._where.move(page, passing=passing)
        if not (self._life.started or self._where.private):
            self._where.share()
        if moved:
            self._ear.voiced_here = 0
        if moved and self.state is not State.STOPPED:
            self.emit(events.PageChanged(page.url, page.title) if page else events.PageChanged("", ""))
        self._advance()

    def refresh(self) -> None:
        """Put a change of `persona`, `voice` or `tools` into effect."""
        self._stale = True
        self._advance()

    def clear(self) -> None:
        """Forget all that was said."""
        self._end_exchange(cut=True)
        self.transcript = Transcript()
        self.refresh()

    def mute(self, muted: bool) -> None:
        self._ear.muted = muted
        if muted:
            self._ear.take_back(as_turn=False)

    def hold(self, holding: bool) -> None:
        """Start or end a push-to-talk turn. The key works while the microphone is muted, too."""
        if not self.push_to_talk or holding == self.holding:
            return
        if holding:
            self._ear.holding = True
            self.interrupt()
            self.emit(Activity(Doing.HEARING))
        else:
            self._ear.take_back(as_turn=True)

    @property
    def ready(self) -> bool:
        """Whether there is a session, which there is not while one is being replaced."""
        return self._sessions.current is not None

    def describe(self) -> str:
        """Exactly what the model is given."""
        return self._sessions.current.describe() if self._sessions.current else "The model is not ready yet."

    def _queue(self, question: str | Sequence[Frame]) -> Exchange:
        exchange = Exchange(question, after_speech=bool(self._ear.gate.utterance))
        if self._life.stopped.is_set():
            exchange.settle(self._life.reason)
            return exchange
        self._share_page()
        self._waiting.append(exchange)
        if self.state is State.TALKING:
            self._end_exchange(cut=True)
        self._advance()
        return exchange

    def _share_page(self) -> None:
        self._stale |= self._where.share()

    def _advance(self) -> None:
        """Between exchanges: replace a stale session, or else hand it the next turn."""
        session = self._sessions.current
        if self._exchange or self.state is State.STOPPED or not session:
            return
        if not (self._ear.gate.utterance or self._where.private):
            self._share_page()
        if self._stale:
            self._sessions.replace()
        elif self._waiting and not self._waiting[0].after_speech:
            self._exchange = self._waiting.popleft()
            self.emit(Activity(Doing.THINKING))
            if isinstance(question := self._exchange.question, str):
                self._record_user(question, spoken=False)
                session.send_text(question)
            elif question:
                session.send_speech(question)

    def _new_session(self, report: Reporter) -> ApiSession:
        async def run_tool(name: str, args: dict[str, Any]) -> tools.ToolResult:
            if session is not self._sessions.current:
                return tools.ToolResult("The user has moved on.", ok=False)
            result = await tools.call(self.tools, name, args)
            action = Action(name, args, result.ok, result.text.partition("\n")[0])
            if self._exchange:
                self._exchange.actions += (action,)
            self.emit(events.ToolUsed(name, args, action.ok, action.result))
            return result

        self._stale = False
        self._session_page = page = self.shared_page
        self.emit(Activity(Doing.CONNECTING))
        context = Context(
            instruction=self.persona.instruction(page, self.transcript, self.backend.context_chars),
            page=page,
            transcript=self.transcript,
            report=report,
            tools=self.tools,
            run_tool=run_tool,
            speak=self.player is not None,
            live=self.capturer is not None and not self.push_to_talk,
            voice=self.voice,
            schema=self.schema,
        )
        if page and not self._where.passing:
            self.transcript.visit(page.visit)
        session = self.backend.session(context)
        return session

    def _on_opened(self) -> None:
        self._opened.set()
        self.emit(Activity(Doing.CONNECTED))
        self._advance()
        self._ear.repeat()

    def _on_voice(self) -> None:
        if self._ear.voiced_here == SPEECH_FRAMES and not self._exchange:  # over a reply, it may be our own echo
            self._share_page()
            self._advance()

    def _on_utterance_closed(self, turn: Sequence[Frame]) -> None:
        self.emit(Activity(Doing.THINKING if self._exchange and self.state is State.LISTENING else Doing.NOTHING))
        if turn:
            self._queue(turn)
        for exchange in self._waiting:
            exchange.after_speech = False
        self._advance()

    def _on_report(self, report: reports.Report) -> None:
        try:
            if not self._life.stopped.is_set():
                self._obey(report)
                self._advance()
        except Exception as error:  # the player's, which the session can do nothing about
            self._fail(error)

    def _obey(self, report: reports.Report) -> None:
        exchange = self._exchange
        match report:
            case Activity() | events.Usage() | events.Notice():
                self.emit(report)
            case reports.Failed(error, fatal):
                self._end_exchange(cut=True, error=error)
                self.emit(events.Error(str(error)))
                if fatal:
                    self._halt(error)
            case reports.Interrupted():
                self._end_exchange(cut=True)
            case reports.TurnEnded():
                self._on_turn_ended()
            case reports.Ignored(echo):
                self._on_ignored(echo)
            case _ if exchange is None or exchange.draining:
                pass
            case reports.Heard(text):
                last = self.transcript.turns[-1:]
                if any(turn.interrupted and is_echo(text, turn.text) for turn in last):
                    self._ear.count_echo()
                self._record_user(text, spoken=True)
            case reports.Said(text):
                self._enter(State.TALKING)
                if not self.player:
                    exchange.begin_reply()
                exchange.text += text
                self.emit(events.Delta(text))
            case reports.Spoke(audio) if self.player:
                self.player.play(audio)
                exchange.begin_reply()
                exchange.add_sound(report)
                self._enter(State.TALKING)
            case reports.Cited(source):
                exchange.source = source
            case reports.Finished():
                exchange.draining = self._life.tasks.spawn(self._drain(exchange))

    def _on_turn_ended(self) -> None:
        self._end_exchange(cut=True)
        if self._ear.live and self._ear.voiced_here:
            self._share_page()
        if not (self._stale and self._ear.live):  # or else the next session hears the utterance again
            self._exchange = Exchange(None, asked_at=self._ear.gate.voice_at)
            self._ear.close()

    def _on_ignored(self, echo: bool) -> None:
        if self._ear.live:
            if echo:
                self._ear.count_echo()
            self._ear.close()
        elif self._exchange and not isinstance(self._exchange.question, str | None):
            self._exchange.settle(InputError(NO_SPEECH))
            self._exchange = None
            self.emit(Activity(Doing.NOTHING))

    async def _drain(self, exchange: Exchange) -> None:
        if self.player and exchange.seconds:
            await self.player.drain()
        exchange.draining = None
        self._end_exchange(cut=False)
        self._advance()

    def _end_exchange(self, *, cut: bool, error: BaseException | None = None) -> None:
        exchange, self._exchange = self._exchange, None
        if not exchange:
            return
        if exchange.draining:
            exchange.draining.cancel()
        text = exchange.words_played(self.player.discard()) if cut and self.player else exchange.text
        turn = self._turn("assistant", text, interrupted=cut, actions=exchange.actions)
        if self._sessions.current:
            self._sessions.current.end_reply(turn)
        reply = Reply(text, cut, exchange.latency_ms, exchange.source)
        exchange.settle(error or reply)
        self.emit(reply)
        if not self._life.stopped.is_set():
            self._enter(State.LISTENING)
            self.emit(Activity(Doing.HEARING if self._ear.gate.utterance else Doing.NOTHING))

    def _record_user(self, text: str, *, spoken: bool) -> None:
        self._turn("user", text)
        self.emit(events.UserTurn(text, spoken))

    def _turn(self, role: Literal["user", "assistant"], text: str, **more: Any) -> Turn:
        visit = self._session_page.visit if self._session_page else None
        turn = Turn(role, text, page=visit, **more)
        if visit:
            self.transcript.visit(visit)
        self.transcript.turns.append(turn)
        self.emit(events.Recorded(turn))
        return turn

    def _enter(self, state: State) -> None:
        if state is not self.state:
            self.state = state
            self.emit(events.StateChanged(state))

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, AioverlayError) and not self._life.stopped.is_set():
            self.emit(events.Error(str(error)))
        self._halt(error)

    def _halt(self, failure: BaseException | None = None) -> None:
        if self._life.stopped.is_set():
            return
        self._life.end(failure)
        self._opened.set()
        self._ear.opened.set()
        while self._waiting:
            self._waiting.popleft().settle(self._life.reason)
        self._end_exchange(cut=True)
        self._enter(State.STOPPED)
