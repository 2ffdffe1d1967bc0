"""Hands the conversation whole turns, and waits for each reply."""

from collections.abc import Sequence

from aioverlay.app.assistant import Assistant
from aioverlay.cli.inputs import Recording
from aioverlay.cli.job import Job
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.sound import Audio
from aioverlay.core.text import encodable


class Turns:
    """Outside the REPL, a reply that was cut off is a failure. `recordings` are the last ones given."""

    def __init__(self, assistant: Assistant, job: Job) -> None:
        self.assistant, self.recordings, self._interactive = assistant, job.recordings, job.interactive

    async def ask(self, question: str | Audio, *, piped: bool = False) -> None:
        for server in self.assistant.servers:  # Otherwise a script's answer would depend on timing.
            await server.settled.wait()
        self.assistant.catch_up()
        question = encodable(question) if isinstance(question, str) else question
        reply = await self.assistant.conversation.ask(question, piped=piped)
        if reply.interrupted and not self._interactive:
            raise AioverlayError("The reply was cut off before its end. Ask again.")

    async def play(self, recordings: Sequence[Recording]) -> None:
        self.recordings = recordings
        for recording in recordings:
            if (wake := self.assistant.wake) and not await wake.admits(recording.audio):
                self.assistant.notify(f"{recording.name} does not call the persona by name, so it gets no answer.")
                continue
            try:
                await self.ask(recording.audio)
            except InputError as error:
                raise InputError(f"{recording.name}: {error}") from None
