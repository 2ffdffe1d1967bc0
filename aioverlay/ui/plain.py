"""Views for pipes and files: no escapes, no wrapping, and nothing slow to import."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from aioverlay.core import events
from aioverlay.core.page import Source
from aioverlay.core.text import one_line, printable
from aioverlay.core.transcript import Action, Turn

Write = Callable[[str], None]
SPEAKERS = {"user": "You", "assistant": "Assistant"}


def json_line(value: Any) -> str:
    """JSON on one line, with whatever a terminal might obey escaped."""
    line = json.dumps(value, ensure_ascii=False)
    return (line if line.isprintable() else json.dumps(value)) + "\n"


def turn_text(turn: Turn) -> str:
    """Later lines are indented, so that none can pass for another turn."""
    return f"{SPEAKERS[turn.role]}: " + printable(turn.marked_text).strip().replace("\n", "\n  ") + "\n"


def tool_text(event: events.ToolUsed | Action) -> str:
    action = " ".join([event.name.replace("_", " "), *map(str, event.args.values())])
    return one_line(action, 300) + ("" if event.ok else " (not done)")


def source_text(source: Source) -> str:
    return f"↳ {one_line(source.document, 60)}: “{one_line(source.passage, 240)}”"


class JsonLines:
    """The documented events, one JSON object a line."""

    def __init__(self, write: Write, clock: Callable[[], float]) -> None:
        self._write, self._clock = write, clock

    def __call__(self, event: events.Event) -> None:
        kinds = {
            events.StateChanged: "state",
            events.UserTurn: "user",
            events.Delta: "delta",
            events.Reply: "reply",
            events.PageChanged: "page",
            events.ToolUsed: "tool",
            events.Error: "error",
        }
        if kind := kinds.get(type(event)):
            fields = {"text": event.text} if isinstance(event, events.UserTurn) else asdict(event)
            self._write(json_line({"type": kind, "t": round(self._clock(), 3), **fields}))


class Replies:
    """The replies alone, as they come, each with one final newline."""

    def __init__(self, write: Write) -> None:
        self._write = write
        self._held = ""  # white space that may turn out to end the reply
        self._begun = False

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.Delta(text):
                text = self._held + printable(text)
                shown = text.rstrip()
                self._held = text[len(shown) :]
                if shown:
                    self._write(shown if self._begun else shown.lstrip("\n"))
                    self._begun = True
            case events.Reply(interrupted=interrupted):
                if self._begun or not interrupted:
                    self._write("\n")
                self._held, self._begun = "", False


class WholeJson:
    """Each reply that a schema shaped, on one line, and only if it ended whole."""

    def __init__(self, write: Write) -> None:
        self._write = write

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.Reply) and not event.interrupted:
            self._write(json_line(json.loads(event.text)))


class BothSides:
    """The transcript, turn by turn, with only the words that were played."""

    def __init__(self, write: Write) -> None:
        self._write = write

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.Recorded):
            self._write(turn_text(event.turn))


class Asides:
    """All that is neither a turn nor a reply, a line at a time."""

    def __init__(self, note: Write) -> None:
        self._note = note

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.Error(message):
                self._note(f"Error: {message}")
            case events.Notice(message):
                self._note(message)
            case events.ToolUsed():
                self._note(f"Action: {tool_text(event)}")
