"""Hands a conversation its turns: the prompt, recordings and lines."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from aioverlay.cli import inputs, process
from aioverlay.cli.display import Display
from aioverlay.cli.plan import Plan, Recording
from aioverlay.cli.saving import Saving
from aioverlay.core.conversation import Conversation
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.events import State
from aioverlay.core.persona import Persona
from aioverlay.core.sound import Audio

if TYPE_CHECKING:
    from aioverlay.sources.browser import Browser


class Driver:
    def __init__(self, conversation: Conversation, plan: Plan, display: Display, saving: Saving) -> None:
        self.conversation, self.plan, self.display, self.saving = conversation, plan, display, saving
        self.prompt, self.recordings = plan.prompt, plan.recordings
        self.browser: Browser | None = None
        self._changed = asyncio.Event()
        conversation.subscribe(lambda _: self._changed.set())

    async def follow_plan(self) -> None:
        """Each turn waits for its reply, and the first failure ends them."""
        if self.prompt:
            await self.ask(self.prompt)
        await self.play(self.recordings)
        if self.plan.stdin == "lines":
            from aioverlay.cli.slash import Leave, SlashCommands, is_command

            commands, lines = SlashCommands(self, process.note), inputs.stdin_lines()
            try:
                while (line := await asyncio.to_thread(next, lines, None)) is not None:
                    if line := line.strip():
                        await (commands.run(line) if is_command(line) else self.ask(line))
            except Leave:
                pass

    def catch_up(self) -> None:
        """Before a turn, so that it is about the tab as it is now."""
        if self.browser:
            self.browser.catch_up()

    async def ask(self, question: str | Audio) -> None:
        self.catch_up()
        if isinstance(question, str):
            question = inputs.encodable(question)
        reply = await self.conversation.ask(question)
        if reply.interrupted and not self.plan.interactive:
            raise AioverlayError("The reply was cut off before its end. Ask again.")

    async def play(self, recordings: Sequence[Recording]) -> None:
        for recording in recordings:
            try:
                await self.ask(recording.audio)
            except InputError as error:
                raise InputError(f"{recording.name}: {error}") from None

    def check_persona(self, persona: Persona) -> None:
        """Raises for a fault in its template, and warns of variables that have no value."""
        instruction = persona.instruction(self.conversation.page, self.conversation.transcript, 0)
        if problem := inputs.unknown_variables(persona, instruction):
            self.display.notify(f"Warning: {problem}")

    async def describe(self) -> str:
        """What the model is given, once a change of page or persona has taken effect."""
        while not self.conversation.ready and self.conversation.state != State.STOPPED:
            self._changed.clear()
            await self._changed.wait()
        return self.conversation.describe()
