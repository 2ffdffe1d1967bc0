"""The slash commands, for the REPL and for `--lines`."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from aioverlay.app.bundles import is_address, load_bundle
from aioverlay.cli import assemble, inputs
from aioverlay.cli.driver import Driver
from aioverlay.cli.plan import Recording
from aioverlay.core.errors import InputError
from aioverlay.core.text import user_path

COMMANDS = (
    ("/help", "", "List the commands and keys"),
    ("/page", "[URL|FILE|none]", "Show or change the page"),
    ("/persona", "[FILE|BUNDLE]", "Show or change who answers"),
    ("/voice", "[NAME]", "Show or change the voice"),
    ("/mute", "", "Turn the microphone off or on"),
    ("/play", "[FILE]", "Speak a recording, or the last again"),
    ("/context", "", "Show what the model is given"),
    ("/clear", "", "Start a new conversation"),
    ("/exit", "", "Leave"),
)


class Leave(Exception):
    pass


def is_command(line: str) -> bool:
    """A line such as `/etc/hosts is what?` is a question."""
    return bool(re.match(r"/[a-zA-Z]+(\s|$)", line))


class SlashCommands:
    """Each command is the method of its name, and takes the rest of the line."""

    def __init__(self, driver: Driver, show: Callable[[str], None]) -> None:
        self.driver, self.conversation, self.show = driver, driver.conversation, show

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
        if source and self.driver.browser:
            raise InputError("The page follows the browser's tab. Open it there, or ask me to.")
        if source == "none":
            self.conversation.set_page(None)
        elif source:
            wanted = await assemble.page(source)
            await assemble.prepare(self.conversation.backend, reads=True)  # a failure here ends no conversation
            self.conversation.set_page(wanted)
        if page := self.conversation.page:
            self.show(f"Page: {page.title} ({len(page.text.split()):,} words) {page.url}".rstrip())
        else:
            self.show("No page is open.")

    async def persona(self, source: str) -> None:
        persona = self.conversation.persona
        if source:
            if is_address(source) or user_path(source).is_dir():  # its key and endpoint are not taken
                persona = replace((await asyncio.to_thread(load_bundle, source)).persona, variables=persona.variables)
            else:
                persona = inputs.with_template(persona, source)
            self.driver.check_persona(persona)
            self.conversation.persona = persona
            self.conversation.refresh()
        self.show(f"Persona: {persona.name}, from {persona.source}")

    async def voice(self, name: str) -> None:
        if name:
            if not self.conversation.player:
                raise InputError("Replies are not spoken here. Use `talk`, or `chat --speak`.")
            await assemble.prepare(self.conversation.backend, speaks=True, voice=name)
            self.conversation.voice = name
            self.conversation.refresh()
        self.show(f"Voice: {self.conversation.voice or 'the default'}")

    async def mute(self, _: str) -> None:
        if not self.conversation.capturer:
            raise InputError("No microphone is open. `aioverlay talk` opens one.")
        self.conversation.mute(not self.conversation.muted)

    async def play(self, source: str) -> None:
        if source:
            self.driver.recordings = [await asyncio.to_thread(assemble.recording, source)]
        if not self.driver.recordings:
            raise InputError("There is no recording to speak again. Give one: /play FILE")
        await self.speak(self.driver.recordings)

    async def speak(self, recordings: Sequence[Recording]) -> None:
        await self.driver.play(recordings)

    async def context(self, _: str) -> None:
        self.show(await self.driver.describe())

    async def clear(self, _: str) -> None:
        self.conversation.clear()
        self.driver.saving.start_anew()
        self.show("The conversation starts anew.")

    async def exit(self, _: str) -> None:
        raise Leave
