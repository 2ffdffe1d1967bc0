"""The long-lived conversation: an async shell that feeds the state machine and carries out its effects."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any, Self

from aioverlay.core import effects, events, inputs, tools
from aioverlay.core.addresses import AddressBook
from aioverlay.core.documents import cleaned, find, named, with_added, within_limit
from aioverlay.core.effects import Effect, Order
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.events import Event, Reply, State
from aioverlay.core.inputs import Input, Signal
from aioverlay.core.interfaces import AudioCapturer, AudioPlayer, Backend, Context
from aioverlay.core.machine import NO_SPEECH, Life, Machine, step
from aioverlay.core.outcomes import Outcome, Outcomes
from aioverlay.core.page import Page
from aioverlay.core.persona import Persona
from aioverlay.core.recital import Reciting
from aioverlay.core.reports import Report
from aioverlay.core.sessions import Reporter, Sessions
from aioverlay.core.sound import Audio, Frame, Speech
from aioverlay.core.tasks import Tasks
from aioverlay.core.transcript import Transcript, Turn


class Conversation:
    """Use it with `async with`. Turns are answered one at a time, in the order they came.

    A change of page or documents takes effect between exchanges, so it cuts no reply and loses no speech.
    An exception from a listener or the player stops the conversation, and `ask` and `wait` raise it.
    What a listener asks for is done once the step that it is being told of is complete.
    """

    def __init__(
        self,
        backend: Backend,
        *,
        page: Page | None = None,
        documents: Sequence[Page] = (),
        persona: Persona | None = None,
        capturer: AudioCapturer | None = None,
        player: AudioPlayer | None = None,
        tools: Sequence[tools.Tool] = (),
        transcript: Transcript | None = None,
        voice: str | None = None,
        schema: dict[str, Any] | None = None,
        push_to_talk: bool = False,
        interactive: bool = False,
        speech: Speech | None = None,
    ) -> None:
        self.backend, self.capturer, self.player = backend, capturer, player
        self.persona, self.voice, self.schema = persona or Persona.default(), voice, schema
        self.tools, self.transcript, self.push_to_talk = list(tools), transcript or Transcript(), push_to_talk
        self.speech = speech or Speech()
        self.interactive = interactive or capturer is not None  # A reply may then rest on what has been read so far.
        self._machine = Machine(remote=backend.remote, speaks=player is not None, push_to_talk=push_to_talk)
        self._inbox: deque[Input] = deque()
        self._stepping = False
        self._listeners: list[Callable[[Event], None]] = []
        self._sessions = Sessions(self._new_session, self._feed, self._on_session_opened)
        self._tasks = Tasks(lambda _, error: self._fail(error))
        self._draining: asyncio.Task[None] | None = None
        self._outcomes = Outcomes()
        self._addresses = AddressBook()
        self._session_opened, self._microphone_opened, self._stopped = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self.set_documents([page, *documents] if page else documents)

    @property
    def state(self) -> State:
        return self._machine.state

    @property
    def page(self) -> Page | None:
        """Where the user is."""
        return self._machine.page

    @property
    def shared_page(self) -> Page | None:
        """The page that the model has been given, or is about to be."""
        return self._machine.shared

    @property
    def documents(self) -> list[Page]:
        """The page, and then the others, each with a name of its own."""
        return named([self.page, *self._machine.others])

    @property
    def others(self) -> list[Page]:
        return self.documents[bool(self.page) :]

    @property
    def muted(self) -> bool:
        return self._machine.muted

    @property
    def holding(self) -> bool:
        """Whether a push-to-talk turn is open."""
        return self._machine.holding

    @property
    def level(self) -> float:
        """The microphone's level, in dBFS."""
        return self._machine.level

    @property
    def busy(self) -> bool:
        """Whether a reply is owed or playing."""
        return bool(self._machine.exchange or self._machine.waiting)

    @property
    def ready(self) -> bool:
        """Whether there is a session, and it is not waiting to be replaced."""
        return self._sessions.current is not None and not self._machine.stale

    def describe(self) -> str:
        """Exactly what the model is given."""
        return self._sessions.current.describe() if self._sessions.current else "The model is not ready yet."

    def subscribe(self, listener: Callable[[Event], None]) -> None:
        self._listeners.append(listener)

    def emit(self, event: Event) -> None:
        for listener in list(self._listeners):
            try:
                listener(event)
            except Exception as error:
                self._listeners.remove(listener)
                self._feed(inputs.Stop(error))

    async def __aenter__(self) -> Self:
        """Returns once the model is ready and the microphone open."""
        if self._machine.life is not Life.NEW:
            raise RuntimeError("A Conversation runs once.")
        self._feed(Signal.STARTING)
        self._tasks.spawn(self._sessions.run())
        if self.capturer:
            self._tasks.spawn(self._listen(self.capturer))
        try:
            await self._session_opened.wait()
            if self.capturer:
                await self._microphone_opened.wait()
            self._raise_failure()
        except BaseException:
            await self.stop()
            raise
        self._feed(Signal.STARTED)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    async def stop(self) -> None:
        """Cut any reply, and close the session and the microphone. Safe to repeat."""
        self._feed(inputs.Stop())
        await self._tasks.join()

    async def wait(self) -> None:
        """Wait until the conversation stops, and raise the failure that stopped it, if one did."""
        await self._stopped.wait()
        self._raise_failure()

    def send(self, text: str) -> None:
        """A typed turn. It cuts a reply that is playing."""
        self._feed(inputs.Submit(self._addresses.clean(text)))

    async def ask(self, question: str | Audio, *, piped: bool = False) -> Reply:
        """A typed turn or a whole recording, and its reply. Cancelling leaves the turn to run its course.

        `piped` marks text that someone else may have written, which therefore gives no tool the user's consent.
        """
        turn = self._addresses.clean(question) if isinstance(question, str) else await self._frames_of(question)
        ticket, future = self._outcomes.expect()
        self._feed(inputs.Submit(turn, ticket, piped))
        outcome: Outcome = await future
        self._raise_failure()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def interrupt(self) -> None:
        """Cut the reply that is owed or playing."""
        self._feed(Signal.INTERRUPT)

    def set_page(self, page: Page | None, *, passing: bool = False) -> None:
        """Move to a page. A remote backend learns of a `passing` one only if the user speaks or types there."""
        self._feed(inputs.SetPage(page, passing))

    def set_documents(self, documents: Sequence[Page]) -> None:
        """Have exactly these documents open. The first is the page."""
        self._feed(inputs.SetOthers(tuple(within_limit(documents)[1:])))
        page = documents[0] if documents else None
        self.set_page(page, passing=self._machine.passing and page == self.page)

    def add_documents(self, pages: Sequence[Page]) -> None:
        """Open documents beside the page, each in place of any that has its address."""
        self.set_documents(with_added([*filter(None, [self.page]), *self._machine.others], pages))

    def add_document(self, page: Page) -> Page:
        """Open one document, and return it under its own name."""
        self.add_documents([page])
        return next((each for each in self.documents if each.url == page.url and each.text == page.text), page)

    def drop_document(self, name: str) -> Page:
        """Close the document of this name, or raise InputError. If it is the page, the next one takes its place."""
        documents = self.documents
        dropped = find(documents, name)
        rest = [document for document in documents if document is not dropped]
        if self.page and dropped is not documents[0]:
            self._feed(inputs.SetOthers(tuple(rest[1:])))
        else:
            self.set_documents(rest)
        return dropped

    def set_backend(self, backend: Backend) -> None:
        """Go on with another model, which is given all that was said. A reply in progress is cut."""
        self._feed(Signal.INTERRUPT)
        self.backend = backend
        self._feed(inputs.SetBackend(backend.remote))

    def retract(self) -> None:
        """Forget the last question and its reply."""
        self._feed(Signal.RETRACT)

    def refresh(self) -> None:
        """Put a change of `persona`, `voice` or `tools` into effect."""
        self._feed(Signal.REFRESH)

    def clear(self) -> None:
        """Forget all that was said."""
        self._feed(Signal.CLEAR)

    def mute(self, muted: bool) -> None:
        self._feed(inputs.Mute(muted))

    def hold(self, holding: bool) -> None:
        """Start or end a push-to-talk turn. The key works while the microphone is muted, too."""
        self._feed(inputs.Hold(holding))

    def _feed(self, given: Input) -> None:
        """Step the machine. An input that an effect gives rise to waits its turn, so no step begins within another."""
        self._inbox.append(given)
        if self._stepping:
            return
        self._stepping = True
        try:
            while self._inbox:
                self._machine, to_do = step(self._machine, self._inbox.popleft(), time.monotonic())
                for effect in to_do:
                    try:
                        self._perform(effect)
                    except Exception as error:
                        self._fail(error)
        finally:
            self._stepping = False

    def _perform(self, effect: Effect) -> None:
        session, player = self._sessions.current, self.player
        match effect:
            case effects.Hear(frames) if session:
                for frame in frames:
                    session.hear(frame)
            case effects.Send(str(text)) if session:
                session.send_text(text)
            case effects.Send(frames) if session and not isinstance(frames, str):
                session.send_speech(frames)
            case Order.DROP_SPEECH if session:
                session.drop_speech()
            case Order.REPLACE_SESSION:
                self._sessions.replace()
                self._inbox = deque(given for given in self._inbox if not isinstance(given, Report))
            case effects.Play(audio) if player:
                player.play(audio)
            case Order.PAUSE_PLAYER if player:
                player.pause()
            case Order.RESUME_PLAYER if player:
                player.resume()
            case Order.DRAIN_PLAYER:
                self._draining = self._tasks.spawn(self._drain())
            case effects.Record(turn):
                self._record(turn)
            case effects.EndReply():
                self._end_reply(effect)
            case effects.Refuse(ticket, error):
                self._outcomes.settle(ticket, error)
            case Order.CLEAR_TRANSCRIPT:
                self.transcript = Transcript()
            case Order.RETRACT_QUESTION:
                self.transcript.retract()
            case Order.SHUT_DOWN:
                self._tasks.cancel()
                for waited_for in (self._session_opened, self._microphone_opened, self._stopped):
                    waited_for.set()
                self._outcomes.fail_all(self._machine.stop_reason)
            case _ if isinstance(effect, Event):
                self.emit(effect)

    def _record(self, turn: Turn) -> None:
        self.transcript.add(turn)
        self.emit(events.Recorded(turn))

    def _end_reply(self, end: effects.EndReply) -> None:
        exchange, turn, error = end
        if self._draining:
            self._draining.cancel()
        if turn.interrupted and self.player:
            turn = replace(turn, text=exchange.words_played(self.player.discard()))
            self._feed(inputs.CutAfter(turn.text))
        session = self._sessions.current
        self._record(kept := session.abridged(turn) if session else turn)
        if session:
            session.end_reply(kept)
        reply = Reply(turn.text, turn.interrupted, exchange.latency_ms, exchange.source)
        self._outcomes.settle(exchange.ticket, error or reply)
        self.emit(reply)

    def _new_session(self, report: Reporter) -> Reciting:
        async def run_tool(name: str, args: dict[str, Any]) -> tools.ToolResult:
            if session is not self._sessions.current:
                return tools.ToolResult("The user has moved on.", ok=False)
            result, action = await self._addresses.call(self.tools, name, args)
            self._feed(action)
            return result

        self._feed(Signal.SESSION_OPENING)
        page = self.shared_page and cleaned(self.shared_page)
        context = Context(
            instruction=self.persona.instruction(page, self.transcript, self.backend.context_chars),
            page=page,
            others=[cleaned(other) for other in self._machine.shared_others],
            transcript=self.transcript,
            report=report,
            tools=self.tools,
            run_tool=run_tool,
            speak=self.player is not None,
            live=self.capturer is not None and not self.push_to_talk,
            voice=self.voice,
            schema=self.schema,
            speech=self.speech,
            names=self.persona.names,
            interactive=self.interactive,
        )
        if page and not self._machine.passing:
            self.transcript.visit(page.visit)
        session = Reciting(self.backend.session, context)
        return session

    def _on_session_opened(self) -> None:
        self._session_opened.set()
        self._feed(Signal.SESSION_OPENED)

    async def _listen(self, capturer: AudioCapturer) -> None:
        detect = await asyncio.to_thread(self.backend.voice_detector)
        async with aclosing(capturer.capture()) as pieces:
            async for audio in pieces:
                self._microphone_opened.set()
                for frame in detect(audio):
                    self._feed(frame)
        self._microphone_opened.set()
        self._feed(Signal.MICROPHONE_ENDED)

    async def _frames_of(self, recording: Audio) -> list[Frame]:
        padded = Audio(recording.pcm + bytes(recording.rate // 4 * 2), recording.rate)  # This flushes the last frames.
        frames = await asyncio.to_thread(lambda: self.backend.voice_detector()(padded))
        if not any(frame.voiced for frame in frames):
            raise InputError(NO_SPEECH)
        return frames

    async def _drain(self) -> None:
        if self.player and (exchange := self._machine.exchange) and exchange.seconds:
            await self.player.drain()
        self._draining = None
        self._feed(Signal.DRAINED)

    def _fail(self, error: BaseException) -> None:
        if self._machine.life is not Life.ENDED:
            if isinstance(error, AioverlayError):
                self.emit(events.Error(str(error)))
            self._feed(inputs.Stop(error))

    def _raise_failure(self) -> None:
        if self._machine.failure:
            raise self._machine.failure
