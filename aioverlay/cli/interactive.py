"""Runs a conversation under the REPL. A turn or command that fails is shown, and the conversation goes on."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from aioverlay import __version__
from aioverlay.cli import script
from aioverlay.cli.display import Display
from aioverlay.cli.job import Job
from aioverlay.cli.slash import COMMANDS, Leave, SlashCommands, is_command
from aioverlay.cli.turns import Turns
from aioverlay.core.redaction import redact
from aioverlay.core.tasks import Tasks
from aioverlay.core.text import encodable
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


class Interactive(SlashCommands):
    """The slash commands as they work at a keyboard, and the loop that takes the REPL's lines."""

    def __init__(self, job: Job, turns: Turns, display: Display) -> None:
        super().__init__(turns, lambda text: self._repl.show(redact(text)))
        self._job, self._display = job, display
        self._repl: Repl = Repl(
            self.conversation,
            self._setup(),
            commands=[Command(*command) for command in COMMANDS],
            past=self.assistant.saving.questions(),
            scrub=redact,
            cancel=self._cancel,
        )
        self._tasks = Tasks(lambda _, error: display.fail(error))

    async def until_left(self) -> int:
        """Returns the exit status."""
        await self.assistant.give_tools(self._repl.ask)
        self._display.screen = self._repl
        turns = len(self.conversation.transcript.turns)
        self._repl.show(f"aioverlay {__version__}{f', going on after {turns} turns' if turns else ''}\n", "dim")
        tasks = [asyncio.create_task(self._repl.run()), asyncio.create_task(self._converse())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._tasks.cancel()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            with suppress(OSError):
                self._repl.flush()
        return max(task.result() for task in tasks if not task.cancelled())

    async def _converse(self) -> int:
        async with self.conversation:
            self._start(script.follow(self._job, self.turns))
            lines = asyncio.create_task(self._take_lines())
            try:
                await self.conversation.wait()
            finally:
                lines.cancel()
        return 0

    async def _take_lines(self) -> None:
        """In order: a question that is typed after /page waits for that page."""
        while True:
            line = encodable(await self._repl.lines.get())
            if not is_command(line):
                self.assistant.catch_up()
                self.conversation.send(line)
                continue
            self._repl.show(PROMPT + redact(line), "cyan")
            self._display.forget_error()
            self._repl(Loading(True))
            await asyncio.wait([self._start(self.run(line))])
            self._repl(Loading(False))

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        async def or_leave() -> None:
            try:
                await work
            except Leave:
                await self.conversation.stop()

        return self._tasks.spawn(or_leave())

    def _cancel(self) -> bool:
        conversation = self.conversation
        active = bool(self._tasks) or conversation.busy or conversation.holding
        self._tasks.cancel()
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

    async def model(self, name: str) -> None:
        await super().model(name)
        self._repl.set_setup(self._setup())

    async def take(self, turns: Coroutine[Any, Any, None]) -> None:
        self._start(turns)  # The user may type over the reply.

    def _setup(self) -> Setup:
        conversation, settings = self.conversation, self.assistant.settings
        return Setup(
            settings.backend,
            conversation.backend.model,
            settings.kind.place,
            remote=settings.kind.remote,
            hears=bool(conversation.capturer),
            speaks=bool(conversation.player),
            push_to_talk=conversation.push_to_talk,
        )
