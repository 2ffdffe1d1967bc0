"""Live sound, from its first frame until the service makes a turn of it or it proves to be noise."""

import asyncio
from collections.abc import Callable

from aioverlay.backends.gemini import codec
from aioverlay.backends.gemini.connection import MAX_SENDS, Connection
from aioverlay.backends.gemini.failures import NO_ANSWER, Failure
from aioverlay.backends.gemini.service import Timing
from aioverlay.backends.gemini.speech import LiveSpeech, stream
from aioverlay.backends.gemini.timer import Timer
from aioverlay.core import reports
from aioverlay.core.events import Activity, Doing, Notice
from aioverlay.core.sound import Frame
from aioverlay.core.text import one_line


class Listener:
    """Streams the microphone to the service, and reports barge-in and noise. `replying` tells if a reply is owed."""

    def __init__(
        self,
        connection: Connection,
        timing: Timing,
        report: Callable[[reports.Report], None],
        replying: Callable[[], bool],
    ) -> None:
        self.speech: LiveSpeech | None = None
        self._connection, self._timing, self._report, self._replying = connection, timing, report, replying
        self._turn_due = Timer(self._on_overdue)

    @property
    def awaited(self) -> LiveSpeech | None:
        """The speech, unless we have given up waiting for the service to answer it."""
        return self.speech if self.speech and not self.speech.ignored else None

    def hear(self, frame: Frame) -> None:
        self.speech = self.awaited or LiveSpeech(sent=int(self._connection.up))
        self.speech.add(frame)
        self._connection.send([codec.sound(frame.pcm)])
        self._watch()

    def take(self) -> LiveSpeech | None:
        """Hands the speech over, and forgets it."""
        speech, self.speech = self.speech, None
        self._turn_due.cancel()
        return speech

    def forget_ignored(self) -> None:
        self.speech = self.awaited

    def on_connected(self) -> None:
        self.forget_ignored()
        if self.speech:
            self.speech.start_over()
            self._connection.send(stream(list(self.speech.frames)))
            self._watch()

    def on_lost(self, *, retrying: bool) -> bool:
        """Whether speech was lost for good."""
        if not (speech := self.awaited) or (retrying and speech.sent < MAX_SENDS):
            return False
        self.take()
        self._report(reports.Ignored())
        return True

    def on_voice_activity(self, active: bool) -> None:
        if speech := self.speech:
            speech.noticed, speech.active = True, active
            self._watch()
            if self.awaited and speech.long and not active:
                self._report(Activity(Doing.THINKING))

    def on_words(self, text: str) -> None:
        if self.speech:
            self.speech.words += text
            self._barge_in()
            self._watch()

    def on_no_reply(self) -> None:
        """The model ended a turn in silence, as it does when it takes speech as meant for someone else."""
        if self.speech and (words := one_line(self.speech.words, 200)):
            self.take()
            self._connection.send([codec.STREAM_END])
            self._report(Notice(f'Gemini heard "{words}" and gave no reply.'))
            self._report(reports.Ignored())

    def _barge_in(self) -> None:
        """Cuts a reply that is only playing. One that is still arriving is left to the service's own `interrupted`."""
        if (speech := self.speech) and speech.is_speech and not (speech.barged_in or self._replying()):
            speech.barged_in = True
            self._report(reports.Interrupted())

    def _watch(self) -> None:
        if speech := self.awaited:
            self._turn_due.set(speech.seconds_left(self._timing))
            asyncio.get_running_loop().call_soon(self._barge_in)

    def _on_overdue(self) -> None:
        if not (speech := self.awaited) or not self._connection.up:
            return
        unnoticed = speech.long and not (speech.noticed or self._replying()) and speech.sent < MAX_SENDS
        if speech.words or unnoticed:
            self._connection.hang_up(Failure(NO_ANSWER))
        else:
            speech.ignored = True
            self._connection.send([codec.STREAM_END])
            self._report(reports.Ignored())
