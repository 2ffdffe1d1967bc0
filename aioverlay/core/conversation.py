"""The long-lived conversation: the one source of truth for the state and the transcript."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from contextlib import aclosing
from typing import Any, Self

from aioverlay.core import events, reports, tools
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.events import Activity, Doing, Event, Reply, State
from aioverlay.core.exchange import Exchange
from aioverlay.core.gate import Gate, is_echo
from aioverlay.core.interfaces import ApiSession, AudioCapturer, AudioPlayer, Backend, Context
from aioverlay.core.page import Page
from aioverlay.core.persona import Persona
from aioverlay.core.sessions import Reporter, Sessions
from aioverlay.core.sound import FRAME_SECONDS, Audio, Frame
from aioverlay.core.transcript import Transcript, Turn

SPEECH_FRAMES = 6  # this much voice on a page means that the user spoke there
MAX_ECHOES = 3
MAX_HELD_SECONDS = 600  # a push-to-talk turn ends by itself after this long
NO_SPEECH = "No speech was heard in the recording."


class Conversation:
    """Use it with `async with`. Turns are answered one at a time, in the order they came.

    A page change takes effect between exchanges, so it cuts no reply and loses no speech.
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
        self.page = page  # where the user is
        self.shared_page = page  # what the model has been given, or is about to be
        self.muted = False
        self.holding = False  # a push-to-talk turn is open
        self.level = -90.0  # the microphone's, in dBFS
        self._listeners: list[Callable[[Event], None]] = []
        self._sessions = Sessions(self._new_session, self._on_report, self._on_opened)
        self._gate = Gate()
        self._waiting: deque[Exchange] = deque()
        self._exchange: Exchange | None = None
        self._session_page = page
        self._stale = False  # the session no longer matches the page or the persona
        self._passing = False
        self._voiced_on_page = 0
        self._echoes = 0
        self._opened, self._capturing, self._stopped = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._failure: BaseException | None = None

    def subscribe(self, listener: Callable[[Event], None]) -> None:
        self._listeners.append(listener)

    def emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    async def __aenter__(self) -> Self:
        """Returns once the model is ready and the microphone open."""
        if self._stopped.is_set() or self._tasks:
            raise RuntimeError("A Conversation runs once.")
        self._spawn(self._sessions.run())
        if self.capturer:
            self._spawn(self._capture(self.capturer))
        try:
            await self._opened.wait()
            if self.capturer:
                await self._capturing.wait()
            if self._failure:
                raise self._failure
        except BaseException:
            await self.stop()
            raise
        if not self._stopped.is_set():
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
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def wait(self) -> None:
        """Wait until the conversation stops, and raise the failure that stopped it, if one did."""
        await self._stopped.wait()
        if self._failure:
            raise self._failure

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
        if isinstance(outcome, AioverlayError):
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
        if page == self.page:
            return
        moved = (page and page.visit) != (self.page and self.page.visit)
        self.page, self._passing, self._voiced_on_page = page, passing, 0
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
        self.muted = muted
        if muted:
            self.holding = False
            self._drop_speech()
            self._advance()

    def hold(self, holding: bool) -> None:
        """Start or end a push-to-talk turn."""
        self.holding = holding
        if holding:
            self.interrupt()
            self.emit(Activity(Doing.HEARING))
        elif any(frame.voiced for frame in self._gate.utterance):
            self._queue(self._gate.close())
        else:
            self._drop_speech()
            self._advance()

    def describe(self) -> str:
        """Exactly what the model is given."""
        return self._sessions.current.describe() if self._sessions.current else "The model is not ready yet."

    def _queue(self, question: str | Sequence[Frame]) -> Exchange:
        exchange = Exchange(question)
        if self._stopped.is_set():
            exchange.settle(self._stop_reason())
            return exchange
        self._share_page()
        self._waiting.append(exchange)
        if self.state is State.TALKING:
            self._end_exchange(cut=True)
        self._advance()
        return exchange

    def _share_page(self) -> None:
        if self.shared_page != self.page:
            self.shared_page, self._stale = self.page, True

    def _advance(self) -> None:
        """Between exchanges: replace a stale session, or else hand it the next turn."""
        session = self._sessions.current
        if self._exchange or self.state is State.STOPPED or not session:
            return
        if not self._gate.utterance and not (self._passing and self.backend.remote):
            self._share_page()
        if self._stale:
            self._sessions.replace()
        elif self._waiting:
            self._exchange = self._waiting.popleft()
            self.emit(Activity(Doing.THINKING))
            if isinstance(question := self._exchange.question, str):
                self._record_user(question, spoken=False)
                session.send_text(question)
            elif question:
                session.send_speech(question)

    def _new_session(self, report: Reporter) -> ApiSession:
        self._stale = False
        self._session_page = page = self.shared_page
        self.emit(Activity(Doing.CONNECTING))
        context = Context(
            instruction=self.persona.instruction(page, self.transcript, self.backend.context_chars),
            page=page,
            transcript=self.transcript,
            report=report,
            tools=self.tools,
            run_tool=self._run_tool,
            speak=self.player is not None,
            live=self.capturer is not None and not self.push_to_talk,
            voice=self.voice,
            schema=self.schema,
        )
        if page and not (self._passing and page == self.page):
            self.transcript.visit(page.visit)
        return self.backend.session(context)

    def _on_opened(self) -> None:
        self._opened.set()
        self.emit(Activity(Doing.CONNECTED))
        self._advance()
        if not self.push_to_talk:
            self._pass_on(self._gate.utterance)

    async def _run_tool(self, name: str, args: dict[str, Any]) -> tools.ToolResult:
        result = await tools.call(self.tools, name, args)
        self.emit(events.ToolUsed(name, args, result.ok))
        return result

    async def _capture(self, capturer: AudioCapturer) -> None:
        detect = await asyncio.to_thread(self.backend.voice_detector)
        async with aclosing(capturer.capture()) as pieces:
            async for audio in pieces:
                self._capturing.set()
                for frame in detect(audio):
                    self._on_frame(frame)
        self._capturing.set()

    def _on_frame(self, frame: Frame) -> None:
        self.level = frame.level
        half_duplex = self._echoes >= MAX_ECHOES and self.state is State.TALKING
        if self.muted or half_duplex or self.state is State.STOPPED:
            return
        if self.push_to_talk:
            if self.holding:
                self._gate.admit(frame, force=True)
                if len(self._gate.utterance) * FRAME_SECONDS > MAX_HELD_SECONDS:
                    self.hold(False)
            return
        was_open = bool(self._gate.utterance)
        if not (frames := self._gate.admit(frame)):
            return
        if not was_open:
            self._voiced_on_page = 0
            if self.player:
                self.player.pause()
            self.emit(Activity(Doing.HEARING))
        self._voiced_on_page += frame.voiced
        if frame.voiced and self._voiced_on_page == SPEECH_FRAMES:
            self._share_page()
            self._advance()
        self._pass_on(frames)

    def _pass_on(self, frames: Sequence[Frame]) -> None:
        for frame in frames:
            if session := self._sessions.current:
                session.hear(frame)

    def _drop_speech(self) -> None:
        if self._sessions.current and self._gate.utterance and not self.push_to_talk:
            self._sessions.current.drop_speech()
        self._close_gate()

    def _close_gate(self) -> None:
        self._gate.close()
        if self.player:
            self.player.resume()
        self.emit(Activity(Doing.THINKING if self._exchange and self.state is State.LISTENING else Doing.NOTHING))

    def _on_report(self, report: reports.Report) -> None:
        if self._stopped.is_set():
            return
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
                self._count_echo(any(turn.interrupted and is_echo(text, turn.text) for turn in last))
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
            case reports.Finished():
                exchange.draining = self._spawn(self._drain(exchange))
        self._advance()

    def _on_turn_ended(self) -> None:
        self._end_exchange(cut=True)
        if self._voiced_on_page:
            self._share_page()
        if not self._stale:  # or else the next session hears the utterance again
            self._exchange = Exchange(None, asked_at=self._gate.voice_at)
            self._close_gate()

    def _on_ignored(self, echo: bool) -> None:
        if self._gate.utterance and not self.push_to_talk:
            self._count_echo(echo)
            self._close_gate()
        elif self._exchange and not isinstance(self._exchange.question, str | None):
            self._exchange.settle(InputError(NO_SPEECH))
            self._exchange = None
            self.emit(Activity(Doing.NOTHING))

    def _count_echo(self, echo: bool) -> None:
        self._echoes += echo
        if echo and self._echoes == MAX_ECHOES:
            self.emit(events.Notice("The microphone keeps hearing the speaker, so it is now off during replies."))

    async def _drain(self, exchange: Exchange) -> None:
        if self.player and exchange.seconds:
            await self.player.drain()
        exchange.draining = None
        self._end_exchange(cut=False)
        self._advance()

    def _end_exchange(self, *, cut: bool, error: AioverlayError | None = None) -> None:
        exchange, self._exchange = self._exchange, None
        if not exchange:
            return
        if exchange.draining:
            exchange.draining.cancel()
        text = exchange.words_played(self.player.discard()) if cut and self.player else exchange.text
        turn = self._turn("assistant", text, interrupted=cut)
        if self._sessions.current:
            self._sessions.current.end_reply(turn)
        reply = Reply(text, cut, exchange.latency_ms)
        exchange.settle(error or reply)
        self.emit(reply)
        if not self._stopped.is_set():
            self._enter(State.LISTENING)
            self.emit(Activity(Doing.HEARING if self._gate.utterance else Doing.NOTHING))

    def _record_user(self, text: str, *, spoken: bool) -> None:
        self._turn("user", text)
        self.emit(events.UserTurn(text, spoken))

    def _turn(self, role: Any, text: str, *, interrupted: bool = False) -> Turn:
        visit = self._session_page.visit if self._session_page else None
        turn = Turn(role, text, interrupted, visit)
        if visit:
            self.transcript.visit(visit)
        self.transcript.turns.append(turn)
        self.emit(events.Recorded(turn))
        return turn

    def _enter(self, state: State) -> None:
        if state is not self.state:
            self.state = state
            self.emit(events.StateChanged(state))

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            if isinstance(error, AioverlayError) and not self._stopped.is_set():
                self.emit(events.Error(str(error)))
            self._halt(error)

    def _stop_reason(self) -> AioverlayError:
        failure = self._failure
        return (
            failure
            if isinstance(failure, AioverlayError)
            else AioverlayError(str(failure or "The conversation has stopped."))
        )

    def _halt(self, failure: BaseException | None = None) -> None:
        if self._stopped.is_set():
            return
        self._failure = failure
        for gate in (self._stopped, self._opened, self._capturing):
            gate.set()
        for task in self._tasks:
            task.cancel()
        while self._waiting:
            self._waiting.popleft().settle(self._stop_reason())
        self._end_exchange(cut=True, error=self._stop_reason() if failure else None)
        self._enter(State.STOPPED)
