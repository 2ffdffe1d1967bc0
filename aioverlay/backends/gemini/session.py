"""The ApiSession: works out which turn each message belongs to, and what to ask again after a drop.

The service's messages name no turn. Where they could not be told apart, the connection is replaced by one that is
seeded from the transcript. A report may call straight back into the session, so state changes before it is made.
"""

import asyncio
from collections.abc import Sequence
from enum import Enum, auto

from aioverlay.backends.gemini import codec, speech
from aioverlay.backends.gemini.answer import Answer
from aioverlay.backends.gemini.briefing import WINDOW_TOKENS, Briefing, Model
from aioverlay.backends.gemini.failures import Cure, Failure
from aioverlay.backends.gemini.line import Line
from aioverlay.backends.gemini.result import Result
from aioverlay.backends.gemini.service import Service
from aioverlay.backends.gemini.timer import Timer
from aioverlay.core import reports
from aioverlay.core.errors import AioverlayError
from aioverlay.core.events import Activity, Doing, Notice, Usage
from aioverlay.core.interfaces import Context
from aioverlay.core.sound import FRAME_SECONDS, Frame
from aioverlay.core.tasks import Tasks
from aioverlay.core.text import one_line
from aioverlay.core.transcript import Turn

MAX_SENDS = 2
MAX_BAD_RESULTS = 2
NO_ANSWER = "Gemini did not answer in time. Try again."
HARMLESS_ENDINGS = ("", "TURN_COMPLETE_REASON_UNSPECIFIED", "NEED_MORE_INPUT")


class Leftover(Enum):
    """What is still to come of a turn that is over for us."""

    NOTHING = auto()
    ENDING = auto()  # its `turnComplete`
    OUTPUT = auto()  # more of its output, and then that


class GeminiSession:
    def __init__(self, context: Context, service: Service, model: Model) -> None:
        self._context, self._report, self._model, self._timing = context, context.report, model, service.timing
        self._service = service
        self._briefing = Briefing(context, model)
        self._line = Line(service, self, with_sound=context.speak and context.schema is None)
        self._answer: Answer | None = None
        self._utterance: speech.Utterance | None = None
        self._leftover = Leftover.NOTHING
        self._playing = ""  # a reply that has all arrived, and is not in the transcript yet
        self._note = ""  # about a cut reply, for the model
        self._reconnecting = False
        self._answer_due, self._turn_due = Timer(self._on_answer_overdue), Timer(self._on_turn_overdue)
        self._tools = Tasks(lambda _, error: self._finish(_failed(f"A tool failed unexpectedly: {error!r}")))

    async def open(self) -> None:
        try:
            await self._line.open()
        except Failure as failure:
            if failure.cure is Cure.STOP or not self._service.reached:
                raise
            self.on_lost(failure, retrying=False)  # an outage during a page change must not end the conversation
        self._service.reached = True
        if self._briefing.left_out:
            self._report(Notice(self._briefing.left_out))

    async def close(self) -> None:
        self._end_answer()
        self._utterance = None
        self._turn_due.cancel()
        await self._line.close()
        await self._tools.join()

    def describe(self) -> str:
        return self._briefing.describe()

    def send_text(self, text: str) -> None:
        frame = codec.content([("user", text)], complete=True)
        self._ask(Answer(self._context, self._timing, lambda: [frame], spoken=False))

    def send_speech(self, frames: Sequence[Frame]) -> None:
        live = self._context.live
        answer = Answer(self._context, self._timing, lambda: speech.whole_turn(frames, detected=live), spoken=True)
        answer.upload_seconds = len(frames) * FRAME_SECONDS
        self._ask(answer)

    def hear(self, frame: Frame) -> None:
        if not (utterance := self._hearing):
            if not self._answer:
                self._line.leave_if_asked()
            utterance = self._utterance = speech.Utterance(sent=int(self._line.up))
        utterance.add(frame)
        self._line.send([codec.sound(frame.pcm)])
        self._watch_turn()

    def drop_speech(self) -> None:
        self._utterance = None
        if self._answer and self._answer.begun:
            self._line.send([*speech.stream(speech.SILENCE), codec.STREAM_END])
        else:
            self._line.hang_up()  # there is no other way to take sound back

    def end_reply(self, turn: Turn) -> None:
        self._playing = ""
        if turn.interrupted:
            self._note = f'[A reply of yours was cut off. The user got only this much of it: "{turn.text}"]'
            self._line.handle = ""
        if answer := self._end_answer():
            if answer.called or not answer.begun:
                self._line.hang_up()
            elif not answer.complete:
                self._leftover = Leftover.OUTPUT
        self._send_note()

    def opening(self, handle: str) -> list[bytes]:
        turns = list(self._context.transcript.turns)
        if self._answer and turns and turns[-1].role == "user":
            turns.pop()  # it is about to be asked
        elif self._playing:
            turns.append(Turn("assistant", self._playing))
        if not handle:
            self._note = ""
        return self._briefing.frames(handle, turns)

    def on_connected(self) -> None:
        self._leftover = Leftover.NOTHING
        self._send_note()
        if self._answer:
            self._put(self._answer)
        self._utterance = utterance = self._hearing
        if utterance:
            utterance.start_over()
            self._line.send(speech.stream(list(utterance.frames)))
            self._watch_turn()
        if self._reconnecting:
            self._reconnecting = False
            self._report(Activity(Doing.CONNECTED))

    def on_lost(self, failure: Failure, *, retrying: bool) -> None:
        self._answer_due.cancel()
        if self._answer and self._answer.complete:
            self._finish()
        self._reconnecting = retrying
        self._report(Activity(Doing.RECONNECTING if retrying else Doing.CONNECTED))
        answer, utterance = self._answer, self._hearing
        lost_answer = answer and (answer.begun or answer.sent >= MAX_SENDS or not retrying)
        lost_speech = utterance and (utterance.sent >= MAX_SENDS or not retrying)
        if lost_speech:
            self._utterance = None
            self._report(reports.Ignored())
        if lost_answer or failure.cure is Cure.STOP or (lost_speech and not (self._answer or self._playing)):
            self._line.handle = ""
            self._finish(reports.Failed(failure, fatal=failure.cure is Cure.STOP))
        elif lost_speech or not retrying:
            self._report(Notice(str(failure)))

    def on_message(self, message: codec.Message) -> None:
        match message:
            case codec.Sound() | codec.ReplyWords() | codec.Call():
                self._on_output(message)
            case codec.UserWords(text):
                self._on_user_words(text)
            case codec.Voice(active) if self._utterance:
                self._utterance.noticed, self._utterance.active = True, active
                self._watch_turn()
                if self._hearing and self._hearing.long and not active:
                    self._report(Activity(Doing.THINKING))
            case codec.CallCancelled(call_id) if self._answer and call_id in self._answer.calls:
                self._answer.calls.pop(call_id).cancel()
                self._watch_answer()
            case codec.Interrupted():
                self._on_interrupted()
            case codec.Generated() if self._leftover is Leftover.NOTHING and not self._model.thinks:
                if self._answer and self._answer.begun:
                    self._on_ending(self._answer, "", Leftover.ENDING)
            case codec.TurnComplete(reason, more=False):
                self._on_turn_complete(reason)
            case codec.Tokens(total):
                self._report(Usage(total, WINDOW_TOKENS))
            case codec.Handle(value) if not (self._answer or self._hearing or self._leftover is Leftover.OUTPUT):
                self._line.handle = value  # any other could hold half a turn, or an unanswered call
        if self._line.handle and not (self._answer or self._hearing):
            self._line.leave_if_asked()

    @property
    def _hearing(self) -> speech.Utterance | None:
        return self._utterance if self._utterance and not self._utterance.ignored else None

    def _ask(self, answer: Answer) -> None:
        self._line.leave_if_asked()
        self._answer, self._utterance = answer, self._hearing
        if self._line.up:
            self._send_note()
            self._put(answer)
        else:
            self._line.send([])

    def _put(self, answer: Answer) -> None:
        answer.start_over()
        self._line.send(answer.question())
        self._watch_answer(answer.upload_seconds)

    def _send_note(self) -> None:
        """Once the user has finished, it would interrupt the reply to them, so then it waits for the next chance."""
        if self._note and self._line.up and (not self._utterance or self._utterance.speaking):
            self._line.send([codec.content([("user", self._note)], complete=False)])
            self._note = ""

    def _on_user_words(self, text: str) -> None:
        answer, utterance = self._answer, self._utterance
        if answer and answer.owes_heard:
            answer.heard += text
            if answer.complete:
                self._finish()
        elif utterance:
            utterance.words += text
            self._cut_in()
            self._watch_turn()

    def _cut_in(self) -> None:
        """A reply that is still being made is left to the service's own `interrupted`."""
        if (utterance := self._utterance) and utterance.is_speech and not (utterance.cut_in or self._answer):
            utterance.cut_in = True
            self._report(reports.Interrupted())

    def _on_output(self, output: codec.Output) -> None:
        if self._leftover is Leftover.OUTPUT:
            if isinstance(output, codec.Call):
                self._line.send([codec.result(output, "The user no longer wants this.", ok=False)])
            return
        if self._leftover is Leftover.ENDING and isinstance(output, codec.ReplyWords):
            return
        if self._answer and self._answer.complete:
            self._finish()
        if not (answer := self._answer or self._take_turn()):
            self._leftover = Leftover.OUTPUT
            self._on_output(output)
            return
        self._leftover = Leftover.NOTHING
        answer.called, answer.lull = bool(answer.calls), None
        match output:
            case codec.Call() if self._briefing.result and output.name == self._briefing.result.name:
                self._on_result(answer, output, self._briefing.result)
            case codec.Call():
                answer.begun = answer.called = True
                answer.calls[output.id] = self._tools.spawn(self._call(answer, output))
                answer.report_heard()
            case codec.Sound():
                answer.play(output)
            case codec.ReplyWords() if not self._briefing.result:
                answer.say(output)
        if answer.begun:
            self._line.handle = ""
        self._watch_answer()

    def _take_turn(self) -> Answer | None:
        """The service is answering the live sound."""
        if not (utterance := self._utterance):
            return None
        self._line.send([codec.STREAM_END])
        self._report(reports.TurnEnded())
        self._utterance = None
        answer = Answer(
            self._context, self._timing, lambda: speech.whole_turn(utterance.frames, detected=True), spoken=True
        )
        self._answer, answer.heard, answer.sent = answer, utterance.words, utterance.sent
        return answer

    async def _call(self, answer: Answer, call: codec.Call) -> None:
        response = await answer.run(call, self._briefing)
        answer.calls.pop(call.id, None)
        if answer is self._answer:
            self._line.send([response])
            self._watch_answer()

    def _on_result(self, answer: Answer, call: codec.Call, result: Result) -> None:
        outcome = None
        try:
            text = result.text(call.args)
        except ValueError as error:
            answer.bad_results += 1
            if answer.bad_results <= MAX_BAD_RESULTS:
                answer.called = True
                self._line.send([codec.result(call, f"That does not fit the schema: {error}. Call again.", ok=False)])
                return
            outcome = _failed(f"Gemini's result does not fit the schema: {one_line(str(error), 300)}.")
        else:
            answer.say(codec.ReplyWords(text))
        self._line.handle = ""
        self._line.hang_up(until_needed=True)  # or else it would go on to talk about the result
        self._finish(outcome)

    def _on_interrupted(self) -> None:
        """A reply that has all arrived is left to play on, until the sound proves to hold words."""
        answer, leftover, self._leftover = self._answer, self._leftover, Leftover.ENDING
        if answer and leftover is Leftover.NOTHING and not answer.complete and (answer.begun or self._utterance):
            self._line.handle = ""
            self._finish(reports.Interrupted())

    def _on_turn_complete(self, reason: str) -> None:
        leftover, self._leftover = self._leftover, Leftover.NOTHING
        if leftover is not Leftover.NOTHING:
            return
        said_something = self._utterance and self._utterance.words.strip() and reason != "NEED_MORE_INPUT"
        if answer := self._answer or (self._take_turn() if said_something else None):
            self._on_ending(answer, reason, Leftover.NOTHING)

    def _on_ending(self, answer: Answer, reason: str, leftover: Leftover) -> None:
        if answer.called and reason in HARMLESS_ENDINGS:
            answer.lull = self._timing.reply if answer.calls else self._timing.after_tool
            self._watch_answer()
            return
        self._leftover, self._line.handle, self._line.failures = leftover, "", 0
        if reason not in HARMLESS_ENDINGS:
            why = one_line(reason, 80).lower().replace("_", " ")
            self._finish(_failed(f"Gemini did not finish its answer ({why}). Try asking in another way."))
        elif answer.owes_heard and not answer.heard:
            answer.complete = True
            answer.cancel()
            self._answer_due.set(2 * self._timing.transcript)
        else:
            self._finish()

    def _finish(self, outcome: reports.Report | None = None) -> None:
        """With no `outcome`, the reply is whole."""
        if answer := self._end_answer():
            if not outcome and answer.empty and answer.owes_heard and not answer.heard.strip():
                self._report(reports.Ignored())
                return
            if answer.heard or not answer.empty:
                answer.flush()
            self._playing = answer.said
            if not outcome and self._briefing.result and not answer.said:
                outcome = _failed("Gemini gave no result that fits the schema. Try again, or simplify the schema.")
        self._report(outcome or reports.Finished())

    def _end_answer(self) -> Answer | None:
        answer, self._answer = self._answer, None
        self._answer_due.cancel()
        if answer:
            answer.cancel()
        return answer

    def _watch_answer(self, extra: float = 0) -> None:
        if not self._answer or self._answer.calls:
            self._answer_due.cancel()
        else:
            self._answer_due.set(self._answer.lull or self._timing.reply + extra)

    def _on_answer_overdue(self) -> None:
        if self._answer and (self._answer.complete or self._answer.lull):
            self._finish()
        else:
            self._line.hang_up(Failure(NO_ANSWER))

    def _watch_turn(self) -> None:
        if utterance := self._hearing:
            self._turn_due.set(utterance.seconds_left(self._timing))
            asyncio.get_running_loop().call_soon(self._cut_in)

    def _on_turn_overdue(self) -> None:
        if not (utterance := self._hearing) or not self._line.up:
            return
        unnoticed = utterance.long and not (utterance.noticed or self._answer) and utterance.sent < MAX_SENDS
        if utterance.words or unnoticed:
            self._line.hang_up(Failure(NO_ANSWER))
        else:
            utterance.ignored = True
            self._line.send([codec.STREAM_END])
            self._report(reports.Ignored())


def _failed(message: str) -> reports.Failed:
    return reports.Failed(AioverlayError(message))
