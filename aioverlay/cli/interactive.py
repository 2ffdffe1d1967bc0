"""Runs a conversation under the REPL. A turn or command that fails is shown, and the conversation goes on."""

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any

from aioverlay import __version__
from aioverlay.cli import assemble, inputs
from aioverlay.cli.driver import Driver
from aioverlay.cli.plan import Recording
from aioverlay.cli.slash import COMMANDS, Leave, SlashCommands, is_command
from aioverlay.core.redaction import redact
from aioverlay.core.tasks import Tasks
from aioverlay.ui.completion import Command
from aioverlay.ui.overlay import Loading
from aioverlay.ui.repl import Repl
from aioverlay.ui.scrollback import PROMPT
from aioverlay.ui.status_bar import Setup

KEYS = (
    ("Enter, Alt-Enter", "Send; start a new line"),
    ("Ctrl-C", "Stop the reply"),
    ("Ctrl-D", "Leave"),
    ("Ctrl-T", "Mute or unmute"),
    ("Ctrl-O", "Speak the recording once more"),
    ("Space", "With --push-to-talk: start, end a turn"),
    ("Up, Ctrl-R, Tab", "Recall; search; complete"),
)
PLACES = {"local": "on-device", "gemini": "cloud", "openai": "server"}


class Interactive(SlashCommands):
    """The slash commands as they work at a keyboard, and the loop that takes the REPL's lines."""

    def __init__(self, driver: Driver) -> None:
        conversation, backend = driver.conversation, driver.conversation.backend
        hears, speaks = bool(conversation.capturer), bool(conversation.player)
        self._repl = Repl(
            conversation,
            Setup(backend.name, backend.model, PLACES[backend.name], hears, speaks, conversation.push_to_talk),
            commands=[Command(*command) for command in COMMANDS],
            past=driver.saving.questions(),
            scrub=redact,
            cancel=self._cancel,
        )
        self._jobs = Tasks(lambda _, error: driver.display.fail(error))
        super().__init__(driver, lambda text: self._repl.show(redact(text)))

    async def until_left(self) -> int:
        """Returns the exit status."""
        assemble.give_tools(self.conversation, self.driver.browser, self._repl.confirm)
        self.driver.display.screen = self._repl
        turns = len(self.conversation.transcript.turns)
        self._repl.show(f"aioverlay {__version__}{f', going on after {turns} turns' if turns else ''}\n", "dim")
        tasks = [asyncio.create_task(self._repl.run()), asyncio.create_task(self._converse())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._jobs.cancel()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            with suppress(OSError):
                self._repl.flush()
        return max(task.result() for task in tasks if not task.cancelled())

    async def _converse(self) -> int:
        async with self.conversation:
            self._start(self.driver.follow_plan())
            lines = asyncio.create_task(self._take_lines())
            try:
                await self.conversation.wait()
            finally:
                lines.cancel()
        return 0

    async def _take_lines(self) -> None:
        """In order: a question that is typed after /page waits for that page."""
        while True:
            line = inputs.encodable(await self._repl.lines.get())
            if not is_command(line):
                self.driver.catch_up()
                self.conversation.send(line)
                continue
            self._repl.show(PROMPT + redact(line), "cyan")
            self.driver.display.forget_error()
            self._repl(Loading(True))
            await asyncio.wait([self._start(self.run(line))])
            self._repl(Loading(False))

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        async def or_leave() -> None:
            try:
                await work
            except Leave:
                await self.conversation.stop()

        return self._jobs.spawn(or_leave())

    def _cancel(self) -> bool:
        conversation = self.conversation
        active = bool(self._jobs) or conversation.busy or conversation.holding
        self._jobs.cancel()
        if conversation.holding:  # muting drops what was said
            conversation.mute(True)
            conversation.mute(False)
        conversation.interrupt()
        return active

    async def help(self, argument: str) -> None:
        await super().help(argument)
        self.show("\n" + "\n".join(f"{key:24}{text}" for key, text in KEYS))

    async def mute(self, argument: str) -> None:
        await super().mute(argument)
        self._repl.set_muted(self.conversation.muted)

    async def speak(self, recordings: Sequence[Recording]) -> None:
        self._start(self.driver.play(recordings))  # the user may type over its reply
