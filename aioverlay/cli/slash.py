"""The slash commands, for the REPL and for `--lines`."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from typing import Any

from aioverlay.cli import inputs
from aioverlay.cli.turns import Turns
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.page import Page
from aioverlay.core.text import printable

COMMANDS = (
    ("/help", "", "List the commands and keys"),
    ("/page", "[URL|FILE|none]", "Show or change the page"),
    ("/add", "URL|FILE", "Open another document, or a folder"),
    ("/drop", "[NAME]", "Close a document, or the last one"),
    ("/persona", "[FILE|BUNDLE]", "Show or change who answers"),
    ("/model", "[NAME|PROFILE]", "Show or change the model"),
    ("/voice", "[NAME]", "Show or change the voice"),
    ("/mute", "", "Turn the microphone off or on"),
    ("/play", "[FILE]", "Speak a recording, or the last again"),
    ("/retry", "", "Ask the last question again"),
    ("/copy", "", "Copy the last reply"),
    ("/tools", "", "List what the model can do"),
    ("/context", "", "Show what the model is given"),
    ("/clear", "", "Start a new conversation"),
    ("/exit", "", "Leave"),
)


class Leave(Exception):
    """The user has asked to leave."""


def is_command(line: str) -> bool:
    """A line such as `/etc/hosts is what?` is a question."""
    return bool(re.match(r"/[a-zA-Z]+(\s|$)", line))


class SlashCommands:
    """Each command is the method of its name, and takes the rest of the line."""

    def __init__(self, turns: Turns, show: Callable[[str], None]) -> None:
        self.turns, self.assistant, self.show = turns, turns.assistant, show
        self.conversation = turns.assistant.conversation

    async def run(self, line: str) -> None:
        name, *rest = line.split(maxsplit=1)
        name = "/exit" if name == "/quit" else name.lower()
        if name not in [command[0] for command in COMMANDS]:
            raise InputError(f"There is no command {name}. /help lists them.")
        argument = re.sub(r"""^(['"])(.*)\1$""", r"\2", rest[0]) if rest else ""
        if argument == "-":
            raise InputError(f"{name} cannot read standard input. Give it a file.")
        await getattr(self, name[1:])(argument)

    async def help(self, _: str) -> None:
        self.show("\n".join(f"{f'{name} {argument}':24}{text}" for name, argument, text in COMMANDS))

    async def page(self, source: str) -> None:
        if source:
            await self.assistant.set_page(None if source == "none" else source)
        page = self.conversation.page
        lines = [f"Page: {_summary(page)}" if page else "No page is open."]
        self.show("\n".join(lines + [f"Also open: {_summary(other)}" for other in self.conversation.others]))

    async def add(self, source: str) -> None:
        if not source:
            raise InputError("Give the address, file or folder to open: /add notes.md")
        first, *more = await self.assistant.add(source)
        self.show(f"Opened {1 + len(more)} documents. /page lists them." if more else f"Opened {_summary(first)}")

    async def drop(self, name: str) -> None:
        if not (documents := self.conversation.documents):
            raise InputError("No document is open.")
        self.show(f"Closed {self.assistant.drop(name or documents[-1].name).name}.")

    async def persona(self, source: str) -> None:
        if source:
            await self.assistant.set_persona(source)
        self.show(f"Persona: {self.conversation.persona.name}, from {self.conversation.persona.source}")

    async def model(self, name: str) -> None:
        if name:
            await self.assistant.set_model(name)
        settings = self.assistant.settings
        self.show(f"Model: {self.conversation.backend.model} ({settings.backend}, {settings.kind.place})")
        if settings.profiles and not name:
            self.show(f"Profiles: {', '.join(settings.profiles)}")

    async def voice(self, name: str) -> None:
        if name:
            await self.assistant.set_voice(name)
        self.show(f"Voice: {self.conversation.voice or 'the default'}")

    async def mute(self, _: str) -> None:
        if not self.conversation.capturer:
            raise InputError("No microphone is open. `aioverlay talk` opens one.")
        self.conversation.mute(not self.conversation.muted)

    async def play(self, source: str) -> None:
        recordings = [await asyncio.to_thread(inputs.recording, source)] if source else self.turns.recordings
        if not recordings:
            raise InputError("There is no recording to speak again. Give one: /play FILE")
        await self.take(self.turns.play(recordings))

    async def retry(self, _: str) -> None:
        question = self.assistant.retract()
        await self.take(self.turns.ask(question.text, piped=question.piped))

    async def copy(self, _: str) -> None:
        import pyperclip

        replies = [turn.text for turn in self.conversation.transcript.turns if turn.role == "assistant" and turn.text]
        if not replies:
            raise InputError("There is no reply to copy yet.")
        try:
            await asyncio.to_thread(pyperclip.copy, printable(replies[-1]).strip())
        except pyperclip.PyperclipException:
            raise AioverlayError(
                "There is no clipboard here. On a Linux desktop, install wl-clipboard or xclip."
            ) from None
        self.show("Copied the last reply.")

    async def tools(self, _: str) -> None:
        from aioverlay.tools.listing import all_tools

        if self.assistant.tools:
            self.show("\n".join(all_tools(self.assistant.tools, self.assistant.servers)))

    async def context(self, _: str) -> None:
        self.show(await self.assistant.describe())

    async def clear(self, _: str) -> None:
        self.assistant.clear()
        self.show("The conversation starts anew.")

    async def exit(self, _: str) -> None:
        raise Leave

    async def take(self, turns: Coroutine[Any, Any, None]) -> None:
        """Take the turns that a command gives rise to."""
        await turns


def _summary(page: Page) -> str:
    return f"{page.visit.title} ({len(page.text.split()):,} words) {page.visit.url}".rstrip()
