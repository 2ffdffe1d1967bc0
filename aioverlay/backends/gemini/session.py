"""The ApiSession: works out which turn each message belongs to, and what to ask again after a drop."""

import asyncio
from collections.abc import Sequence
from enum import Enum, auto

from aioverlay.backends.gemini import codec, failures, speech
from aioverlay.backends.gemini.briefing import WINDOW_TOKENS, Briefing
from aioverlay.backends.gemini.calls import MAX_CALLS, MAX_REFUSED_CALLS, NO_MORE_CALLS
from aioverlay.backends.gemini.connection import MAX_SENDS, Connection
from aioverlay.backends.gemini.failures import Failure, Recovery
from aioverlay.backends.gemini.listener import Listener
from aioverlay.backends.gemini.model import ModelSettings
from aioverlay.backends.gemini.reply import PendingReply
from aioverlay.backends.gemini.result import MAX_BAD_RESULTS, ResultFunction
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


class Leftover(Enum):
    """What the service has still to send of a turn that is over for us."""

    NOTHING = auto()
    ENDING = auto()  # Its `turnComplete`.
    OUTPUT = auto()  # More of its output, and then its `turnComplete`.


class GeminiSession:
    """One model that has been told about the open documents, over as many connections as that takes.

    The service's messages name no turn, and nothing can be taken back or added to its history. Where that matters, the
    connection is replaced by one that is seeded from the transcript.
    """

    def __init__(self, context: Context, service: Service, model: ModelSettings) -> None:
        self._context, self._report, self._timing = context, context.report, service.timing
        self._service, self._dialect = service, model.dialect
        self._briefing = Briefing(context, model)
        self._connection = Connection(service, self, with_sound=context.speak and context.schema is None)
        self._listener = Listener(self._connection, self._timing, self._report, lambda: self._reply is not None)
        self._reply: PendingReply | None = None
        self._leftover = Leftover.NOTHING
        self._playing = ""  # A reply that has all arrived, and is not in the transcript yet.
        self._untold: list[codec.Part] = []  # What the model has yet to be given: images, and news of a cut reply.
        self._reconnecting = False
        self._reply_due = Timer(self._on_reply_overdue)
        self._tasks = Tasks(lambda _, error: self._finish(_failed(f"The reply failed unexpectedly: {error!r}")))
        self._citing: asyncio.Task[None] | None = None

    async def open(self) -> None:
        try:
            await self._connection.open()
        except Failure as failure:
            if failure.recovery is Recovery.STOP or not self._service.reached:
                raise
            self.on_lost(failure, retrying=False)  # An outage during a page change must not end the conversation.
        self._service.reached = True
        for notice in self._briefing.documents.notices:
            self._report(Notice(notice))

    async def close(self) -> None:
        self._take_reply()
        self._listener.take()
        await self._connection.close()
        await self._tasks.join()

    def describe(self) -> str:
        return self._briefing.describe()

    def send_text(self, text: str) -> None:
        self._ask(text)

    def send_speech(self, frames: Sequence[Frame]) -> None:
        self._ask(frames)

    def hear(self, frame: Frame) -> None:
        if not (self._listener.awaited or self._reply):
            self._connection.leave_if_asked()
        self._listener.hear(frame)

    def drop_speech(self) -> None:
        self._listener.take()
        if self._reply and self._reply.begun:
            self._connection.send([*speech.stream(speech.SILENCE), codec.STREAM_END])
        else:
            self._connection.hang_up()

    def end_reply(self, turn: Turn) -> None:
        self._playing = ""
        if turn.interrupted:
            self._untold.append(f'[A reply of yours was cut off. The user got only this much of it: "{turn.text}"]')
            self._connection.handle = ""
        if reply := self._take_reply():
            if reply.calls.unanswered or not reply.begun:
                self._connection.hang_up()
            elif not reply.complete:
                self._leftover = Leftover.OUTPUT
        if self._untold and self._context.live and not self._listener.awaited:
            self._connection.replace()

    def opening(self, handle: str) -> list[bytes]:
        turns, reply = list(self._context.transcript.turns), self._reply
        if reply and turns and turns[-1].role == "user":
            turns.pop()  # It is about to be asked.
        elif self._playing:
            turns.append(Turn("assistant", self._playing))
        seeded: list[codec.Part] = []
        if not handle:
            self._untold = [*self._briefing.documents.images, *(reply.attachments if reply else ())]
            if not self._carries_parts(reply.question) if reply else self._briefing.detects_turns:
                seeded, self._untold = self._untold, []
        return self._briefing.frames(handle, turns, seeded)

    def on_connected(self) -> None:
        self._leftover = Leftover.NOTHING
        if self._reply:
            self._send_question(self._reply)
        if self._connection.up:
            self._listener.on_connected()
        if self._reconnecting:
            self._reconnecting = False
            self._report(Activity(Doing.CONNECTED))

    def on_lost(self, failure: Failure, *, retrying: bool) -> None:
        self._reply_due.cancel()
        if self._reply and self._reply.complete:
            self._finish()
        self._reconnecting, fatal = retrying, failure.recovery is Recovery.STOP
        self._report(Activity(Doing.RECONNECTING if retrying else Doing.CONNECTED))
        lost_reply = self._reply and (self._reply.begun or self._reply.sent >= MAX_SENDS or not retrying)
        lost_speech = self._listener.on_lost(retrying=retrying)
        if lost_reply or fatal or (lost_speech and not (self._reply or self._playing)):
            self._connection.handle = ""
            self._finish(reports.Failed(failure, fatal=fatal))
        elif lost_speech or not retrying:
            self._report(Notice(str(failure)))

    def on_message(self, message: codec.ServerMessage) -> None:
        reply = self._reply
        match message:
            case codec.Sound() | codec.ReplyWords() | codec.Call():
                self._on_output(message)
            case codec.UserWords(text):
                self._on_user_words(text)
            case codec.VoiceActivity(active):
                self._listener.on_voice_activity(active)
            case codec.CallCancelled(call_id) if reply and call_id in reply.calls.running:
                reply.calls.running.pop(call_id).cancel()
                self._watch_reply()
            case codec.Interrupted():
                self._on_interrupted()
            case codec.Generated() if reply and reply.begun:
                if self._leftover is Leftover.NOTHING and not self._dialect.thinks:
                    self._on_ending(reply, message)
            case codec.TurnComplete(more=False):
                self._on_turn_complete(message)
            case codec.Tokens(total):
                self._report(Usage(total, WINDOW_TOKENS))
            case codec.Handle(value) if self._idle and self._leftover is not Leftover.OUTPUT:
                self._connection.handle = value  # Any other handle could hold half a turn, or an unanswered call.
        if self._connection.handle and self._idle:
            self._connection.leave_if_asked()

    @property
    def _idle(self) -> bool:
        return not (self._reply or self._listener.awaited)

    def _carries_parts(self, question: str | Sequence[Frame]) -> bool:
        """Only a typed turn can. Sent ahead of sound, they would leave a turn open, on which a model may stall."""
        return isinstance(question, str) and self._dialect.types_as_content

    def _ask(self, question: str | Sequence[Frame]) -> None:
        self._connection.leave_if_asked()
        self._listener.forget_ignored()
        self._reply = PendingReply(self._context, self._timing, question)
        if self._connection.up:
            self._send_question(self._reply)
        else:
            self._connection.send([])

    def _send_question(self, reply: PendingReply) -> None:
        question = reply.question
        if self._untold and not self._carries_parts(question):
            self._connection.replace()
            return
        reply.start_over()
        if not isinstance(question, str):
            self._connection.send(speech.whole_turn(question, detected=self._briefing.detects_turns))
        elif self._dialect.types_as_content:
            self._connection.send([codec.content([("user", [*self._untold, question])], complete=True)])
            self._untold, self._connection.handle = [], "" if self._untold else self._connection.handle
        else:
            self._connection.send([codec.realtime_text(question)])
        self._watch_reply(upload_seconds=0 if isinstance(question, str) else len(question) * FRAME_SECONDS)

    def _on_user_words(self, text: str) -> None:
        reply = self._reply
        if reply and reply.ending and self._listener.awaited and not reply.calls.running:
            self._connection.handle = ""
            self._finish(reports.Interrupted())  # The service's turn is over, so it will not say so itself.
        elif reply and reply.owes_heard:
            reply.heard += text
            if reply.complete:
                self._finish()
            return
        self._listener.on_words(text)

    def _on_output(self, output: codec.Output) -> None:
        if self._leftover is Leftover.ENDING and isinstance(output, codec.ReplyWords):
            return
        if self._leftover is not Leftover.OUTPUT and self._reply and self._reply.complete:
            self._finish()
        if self._leftover is Leftover.OUTPUT or not (reply := self._reply or self._take_turn()):
            self._leftover = Leftover.OUTPUT
            if isinstance(output, codec.Call):  # A refusal could draw call after call.
                self._connection.replace(until_needed=self._idle)
            return
        self._leftover, reply.ending = Leftover.NOTHING, None
        if isinstance(output, codec.Call):
            self._on_call(reply, output)
        else:
            reply.calls.on_output(output)
            if isinstance(output, codec.Sound):
                reply.play(output)
            elif not self._briefing.result:
                reply.say(output)
        if reply.begun:
            self._connection.handle = ""
        self._watch_reply()

    def _take_turn(self) -> PendingReply | None:
        """The service is answering the live sound."""
        if not (live := self._listener.speech):
            return None
        self._connection.send([codec.STREAM_END])
        self._report(reports.TurnEnded())
        self._listener.take()
        self._reply = reply = PendingReply(self._context, self._timing, live.frames)
        reply.heard, reply.sent = live.words, live.sent
        return reply

    def _on_call(self, reply: PendingReply, call: codec.Call) -> None:
        reply.calls.on_call()
        if self._briefing.result and call.name == self._briefing.result.name:
            self._on_result(reply, call, self._briefing.result)
        elif reply.calls.count <= MAX_CALLS:
            reply.begun = True
            reply.calls.running[call.id] = self._tasks.spawn(self._run(reply, call))
            reply.report_heard()
        elif reply.calls.count <= MAX_CALLS + MAX_REFUSED_CALLS:
            self._connection.send([codec.result(call, NO_MORE_CALLS, ok=False)])
        else:
            self._connection.replace(until_needed=True)
            self._finish(_failed(failures.ENDLESS_CALLS))

    async def _run(self, reply: PendingReply, call: codec.Call) -> None:
        result = await reply.calls.run(call, self._briefing.functions.get(call.name))
        reply.calls.running.pop(call.id, None)
        if reply is not self._reply:
            return
        if not reply.calls.images:
            reply.calls.expect_answer()
            self._connection.send([codec.result(call, result.text, ok=result.ok)])
        elif not reply.calls.running:
            # A model may not see an image that is sent with a result, and then guesses. It does see one in a question.
            reply.attach_results()
            self._connection.replace()
            return
        self._watch_reply()

    def _on_result(self, reply: PendingReply, call: codec.Call, result: ResultFunction) -> None:
        outcome = None
        try:
            reply.say(codec.ReplyWords(result.text(call.args)))
        except ValueError as error:
            reply.bad_results += 1
            if reply.bad_results <= MAX_BAD_RESULTS:
                advice = f"That does not fit the schema: {error}. Call again."
                self._connection.send([codec.result(call, advice, ok=False)])
                return
            outcome = _failed(f"Gemini's result does not fit the schema: {one_line(str(error), 300)}.")
        self._connection.replace(until_needed=True)  # Otherwise it would go on to talk about the result.
        self._finish(outcome)

    def _on_interrupted(self) -> None:
        """A reply that has all arrived is left to play on, until the sound proves to hold words."""
        reply, leftover, self._leftover = self._reply, self._leftover, Leftover.ENDING
        if reply and leftover is Leftover.NOTHING and not reply.complete and (reply.begun or self._listener.speech):
            self._connection.handle = ""
            self._finish(reports.Interrupted())

    def _on_turn_complete(self, ending: codec.TurnComplete) -> None:
        leftover, self._leftover = self._leftover, Leftover.NOTHING
        if leftover is not Leftover.NOTHING:
            return
        problem = failures.from_ending(ending.reason)
        if not (reply := self._reply or (self._take_turn() if problem else None)):
            if ending.reason != "NEED_MORE_INPUT":
                self._listener.on_no_reply()
            return
        reply.calls.on_turn_complete()
        if problem:
            self._connection.handle = ""
            self._finish(_failed(problem))
        elif reply.empty and (reply.heard or not reply.owes_heard) and not self._briefing.result:
            self._connection.replace(Failure(failures.EMPTY_REPLY))  # The question is asked once more.
        else:
            self._on_ending(reply, ending)

    def _on_ending(self, reply: PendingReply, ending: codec.Ending) -> None:
        if reply.calls.unanswered:
            reply.ending = ending
            self._watch_reply()
        else:
            self._complete(reply, ending)

    def _complete(self, reply: PendingReply, ending: codec.Ending) -> None:
        self._leftover = Leftover.ENDING if isinstance(ending, codec.Generated) else Leftover.NOTHING
        self._connection.handle, self._connection.failures = "", 0
        if reply.owes_heard and not reply.heard:
            reply.complete = True
            reply.cancel()
            self._reply_due.set(2 * self._timing.transcript)
        else:
            self._finish()

    def _finish(self, outcome: reports.Report | None = None) -> None:
        """With no `outcome`, the service has sent all of the reply."""
        if reply := self._take_reply():
            if not outcome and reply.empty and reply.owes_heard and not reply.heard.strip():
                self._report(reports.Ignored())
                return
            if reply.heard or not reply.empty:
                reply.flush()
            self._playing = reply.said
            if not (outcome or reply.said.strip() or reply.played):
                outcome = _failed(failures.NO_RESULT if self._briefing.result else failures.EMPTY_REPLY)
            if not (outcome or self._briefing.result) and any(page.text for page in self._context.documents):
                self._citing = self._tasks.spawn(self._cite_and_finish(reply))
                return
        self._report(outcome or reports.Finished())

    async def _cite_and_finish(self, reply: PendingReply) -> None:
        """In a thread, since the first search of long documents takes a while."""
        if source := await asyncio.to_thread(reply.source):
            self._report(reports.Cited(source))
        self._report(reports.Finished())

    def _take_reply(self) -> PendingReply | None:
        reply, self._reply = self._reply, None
        self._reply_due.cancel()
        if self._citing:
            self._citing.cancel()
        if reply:
            reply.cancel()
        return reply

    def _watch_reply(self, upload_seconds: float = 0) -> None:
        if not (reply := self._reply) or reply.calls.running:
            self._reply_due.cancel()
        else:
            self._reply_due.set(reply.calls.patience if reply.ending else self._timing.reply + upload_seconds)

    def _on_reply_overdue(self) -> None:
        if self._reply and self._reply.complete:
            self._finish()
        elif self._reply and self._reply.ending:
            self._complete(self._reply, self._reply.ending)
        else:
            self._connection.hang_up(Failure(failures.NO_ANSWER))


def _failed(message: str) -> reports.Failed:
    return reports.Failed(AioverlayError(message))
