"""The on-device ApiSession: takes turns, and starts on each answer before the turn is over."""

import asyncio
import logging
import time
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Protocol

from aioverlay.answering.actions import READING
from aioverlay.answering.answerer import Answerer
from aioverlay.answering.plans import Plan
from aioverlay.backends.cascade import turns
from aioverlay.backends.cascade.draft import Draft
from aioverlay.backends.cascade.utterance import Utterance
from aioverlay.core import reports
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.events import Delta, Notice
from aioverlay.core.gate import is_echo
from aioverlay.core.interfaces import Context
from aioverlay.core.sound import FRAME_SECONDS, Frame
from aioverlay.core.tasks import Tasks
from aioverlay.core.text import one_line
from aioverlay.core.tools import owed_call
from aioverlay.core.transcript import Turn
from aioverlay.language import languages
from aioverlay.language.calls import request_in
from aioverlay.models.voices import Voices

if TYPE_CHECKING:
    from aioverlay.engines.logit_bias import LogitBias
    from aioverlay.engines.stt import Whisper

FIRST_LOOK, NEXT_LOOK = 12, 6  # voiced frames before listening in on speech that is still going on
STRAY_FRAMES = 19  # over a reply, less voice than this is a grunt or a scrap of echo, unless it is a word like "stop"
LONGEST_TURN = int(300 / FRAME_SECONDS)
RESUMES_WITHIN = 1.4  # seconds; speech this soon after a turn may be more of it
READING_TURNS = 8  # A reading may be taken up again for this many turns, questions and replies alike.

STAGES = ("transcribe", "plan", "prefill", "first phrase", "speak")

log = logging.getLogger(__name__)


class Models(Protocol):
    """Where a session gets its models."""

    async def prepare(self, *, hears: bool, speaks: bool, voice: str | None) -> None: ...

    async def whisper(self) -> "Whisper": ...

    async def answerer(self, context: Context) -> Answerer: ...


class LocalSession:
    """The ApiSession of the local and openai backends: it hears, has the Answerer reply, and speaks."""

    def __init__(self, backend: Models, context: Context) -> None:
        self._backend, self._context = backend, context
        self._answerer: Answerer
        voices = Voices(context.speech, context.voice, lambda why: context.report(Notice(why)))
        self._voices = voices if context.speak else None
        self._whisper: Whisper
        self._expected: LogitBias | None = None
        self._tasks = Tasks(self._on_failure)
        self._listening: asyncio.Task[None] | None = None  # looks at the utterance so far, or tries to end it
        self._replying: asyncio.Task[None] | None = None
        self._idling: asyncio.Task[None] | None = None
        self._utterance: Utterance | None = None
        self._speaking, self._looked_at = False, 0
        self._saying = ""  # the text of the reply in progress
        self._last_turn, self._last_turn_at, self._resumes = "", 0.0, ""

    async def open(self) -> None:
        context = self._context
        await self._backend.prepare(hears=context.live, speaks=context.speak, voice=context.voice)
        if self._voices:
            await self._voices.get(context.speech.languages[0])
        if context.live:
            await self._open_ears()
        self._answerer = await self._backend.answerer(context)
        self._read_on()

    def hear(self, frame: Frame) -> None:
        if not self._utterance:
            self._utterance, self._looked_at = self._new_utterance(), FIRST_LOOK - NEXT_LOOK
            self._resumes = self._last_turn if time.monotonic() - self._last_turn_at < RESUMES_WITHIN else ""
        utterance = self._utterance
        utterance.add(frame)
        speaking = frame.voiced and utterance.voiced < LONGEST_TURN
        if speaking != self._speaking:
            self._speaking = speaking
            _cancel(self._listening)
            self._listening = None if speaking else self._tasks.spawn(self._try_ending(utterance))
        elif (
            speaking
            and utterance.voiced >= self._looked_at + NEXT_LOOK
            and (not self._listening or self._listening.done())
        ):
            self._looked_at = utterance.voiced
            self._listening = self._tasks.spawn(self._look_ahead(utterance))

    def send_speech(self, frames: Sequence[Frame]) -> None:
        async def work() -> None:
            await self._open_ears()
            utterance = self._new_utterance(frames)
            text = await utterance.words()
            if utterance.foreign:
                raise InputError(languages.unchosen_message(utterance.foreign, self._context.speech.languages))
            if text:
                self._report_heard(text, utterance.language)
                await self._answer(text, utterance.language)
            else:
                self._context.report(reports.Ignored())

        self._replying = self._tasks.spawn(work())

    def send_text(self, text: str) -> None:
        language = languages.of_user(self._context.transcript.turns, self._context.speech.languages)
        self._replying = self._tasks.spawn(self._answer(text, language))

    def end_reply(self, turn: Turn) -> None:
        _cancel(self._replying)
        self._replying, self._saying = None, ""
        self._read_on()

    def drop_speech(self) -> None:
        _cancel(self._listening)
        self._forget_speech()
        self._read_on()

    def describe(self) -> str:
        return self._answerer.describe()

    async def close(self) -> None:
        self._tasks.cancel()
        await self._tasks.join()

    def _read_on(self) -> None:
        """Between turns, the model reads the page and the conversation."""
        _cancel(self._idling)
        if not self._replying:
            self._idling = self._tasks.spawn(self._answerer.get_ready())

    async def _open_ears(self) -> None:
        self._whisper = await self._backend.whisper()
        if self._context.page and not self._expected:
            self._expected = self._whisper.expect(self._context.page.text)

    def _new_utterance(self, frames: Sequence[Frame] = ()) -> Utterance:
        """While something is being read, the commands that move in it are expected."""
        chosen, earlier = self._context.speech.languages, self._context.transcript.turns[-READING_TURNS:]
        is_reading = self._context.recited() or any(
            action.name in READING for turn in earlier for action in turn.actions
        )
        commands = languages.get(chosen[0]).reading_commands.split(", ") if is_reading else []
        return Utterance(self._whisper, self._expected, frames, chosen, commands)

    def _report_heard(self, text: str, language: str) -> None:
        """The language that was just spoken is the likeliest for the next turn."""
        speech = self._context.speech
        speech.languages = tuple(dict.fromkeys((language, *speech.languages)))
        self._context.report(reports.Heard(text))

    def _request(self, text: str, language: str) -> str:
        """Without the persona's name, which would only blur what is asked."""
        return request_in(text, self._context.names, language) or text

    @property
    def _audible(self) -> str:
        """Our own words, which the microphone may be picking up."""
        return self._saying + self._context.recited()

    async def _answer(self, text: str, language: str) -> None:
        _cancel(self._idling)
        draft = Draft(self._voices, language, self._report)
        draft.release()
        await self._write(draft, await self._answerer.plan(self._request(text, language)))

    async def _look_ahead(self, utterance: Utterance) -> None:
        if text := await self._turn_so_far(utterance):
            await self._answerer.anticipate(self._request(text, utterance.language))

    async def _turn_so_far(self, utterance: Utterance) -> str:
        """The user's words, if there are any yet. They end a reply in progress."""
        text = await utterance.words()
        language, audible = utterance.language, self._audible
        if utterance.foreign or not turns.has_words(text, language) or is_echo(text, audible):
            return ""
        if audible and utterance.voiced < STRAY_FRAMES and not turns.breaks_in(text, audible, language):
            return ""
        if audible and turns.starts_afresh(text, language):
            self._resumes = ""
        if self._replying:
            self._context.report(reports.Interrupted())
        return turns.joined(self._resumes, text, language)

    async def _try_ending(self, utterance: Utterance) -> None:
        """Runs from the first silent frame, and is cancelled if the voice comes back."""
        silent_at = time.monotonic()
        _cancel(self._idling)
        if not (text := await self._turn_so_far(utterance)):
            await asyncio.sleep(silent_at + turns.AFTER_REQUEST - time.monotonic())
            echo = is_echo(utterance.latest, self._audible)
            if utterance.foreign and not self._audible:
                self._context.report(
                    Notice(languages.unchosen_message(utterance.foreign, self._context.speech.languages))
                )
            self._forget_speech()
            self._read_on()
            return self._context.report(reports.Ignored(echo))
        stages = [silent_at, time.monotonic()]
        plan = await self._answerer.plan(self._request(text, utterance.language))
        stages.append(time.monotonic())
        chance = await self._answerer.chance_of_end(plan)
        stages.append(time.monotonic())
        wait = turns.patience(self._request(text, utterance.language), chance, utterance.language)
        draft = Draft(self._voices, utterance.language, self._report)
        writing = self._tasks.spawn(self._write(draft, plan))
        try:
            await asyncio.sleep(silent_at + wait - time.monotonic())
        except asyncio.CancelledError:
            writing.cancel()
            raise
        self._forget_speech()
        self._context.report(reports.TurnEnded())
        self._report_heard(text, utterance.language)
        self._replying, self._last_turn, self._last_turn_at = writing, text, silent_at
        if owed_call(self._context.tools):  # It was the answer to a tool's question, which the plan could not know.
            writing.cancel()
            return self.send_text(text)
        draft.release()
        log.debug("waited %.2f s for more, the chance of an end being %s", wait, chance)
        draft.first_sound.add_done_callback(lambda times: _log_stages(stages + times.result()))

    async def _write(self, draft: Draft, plan: Plan) -> None:
        try:
            await draft.write(self._answerer.answer(plan, draft.released, draft.report))
        except AioverlayError as error:
            draft.report(reports.Failed(error))
        else:
            if self._voices and self._saying:  # The model is free while the reply is played.
                _cancel(self._idling)
                self._idling = self._tasks.spawn(self._answerer.get_ready(self._saying))

    def _report(self, report: reports.Report) -> None:
        if isinstance(report, Delta):
            self._saying += report.text
        self._context.report(report)

    def _forget_speech(self) -> None:
        self._utterance, self._listening, self._speaking = None, None, False

    def _on_failure(self, task: asyncio.Task[None], error: BaseException) -> None:
        log.debug("an on-device task failed", exc_info=error)
        if not isinstance(error, AioverlayError):
            error = AioverlayError(f"The on-device models failed: {one_line(str(error) or type(error).__name__, 200)}")
        if task is self._listening:
            self._forget_speech()
            self._context.report(reports.Ignored())
        self._context.report(reports.Failed(error))


def _log_stages(times: list[float]) -> None:
    spans = zip(STAGES, pairwise(times), strict=True)
    log.debug("stages: %s", ", ".join(f"{name} {1000 * (end - start):.0f} ms" for name, (start, end) in spans))


def _cancel(*tasks: asyncio.Task[None] | None) -> None:
    for task in tasks:
        if task:
            task.cancel()
