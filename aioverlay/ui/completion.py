"""Completion of slash commands, and of the paths that some of them take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from aioverlay.core.text import printable


@dataclass(frozen=True)
class Command:
    name: str
    argument: str
    help: str


class CommandCompleter(Completer):
    def __init__(self, commands: Sequence[Command]) -> None:
        self._commands = commands

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        name, space, argument = document.text_before_cursor.partition(" ")
        if not name.startswith("/"):
            return
        for command in self._commands:
            if not space and command.name.startswith(name):
                yield Completion(command.name, -len(name), display_meta=command.help)
            elif command.name == name and "FILE" in command.argument and complete_event.completion_requested:
                for path in PathCompleter(expanduser=True).get_completions(Document(argument), complete_event):
                    folder = path.display_text.endswith("/")
                    yield Completion(path.text + "/" * folder, display=printable(path.display_text))
