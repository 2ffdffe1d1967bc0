"""JSON, as lines that each make sense alone. What is malformed is read as text."""

import json
from collections.abc import Iterator
from typing import Any

from aioverlay.core.page import Page
from aioverlay.sources.formats import markdown
from aioverlay.sources.formats.file import File

MAX_PATH = 6  # keys shown before a value
MAX_KEY = 80
MAX_RECORD = 500  # characters of an object that stay on one line


def read(file: File) -> Page:
    try:
        text = "\n".join(lines(json.loads(file.text(), parse_float=str, parse_int=str), ()))
    except (ValueError, RecursionError):
        text = ""
    return Page(text=text) if text else markdown.read(file)


def lines(value: Any, path: tuple[str, ...]) -> Iterator[str]:
    place = " > ".join(key[:MAX_KEY] for key in path[-MAX_PATH:])
    lead = f"- {place}: " if place else "- "
    if (plain := _plain(value)) is not None:
        yield lead + plain
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from lines(item, (*path[:-1], f"{path[-1] if path else 'item'} {number}"))
    else:
        fields = {key: plain for key, item in value.items() if (plain := _plain(item)) is not None}
        record = "; ".join(f"{key}: {plain}" for key, plain in fields.items())
        together = path and 0 < len(record) <= MAX_RECORD
        if together:
            yield lead + record
        for key, item in value.items():
            if not (together and key in fields):
                yield from lines(item, (*path, key))


def _plain(value: Any) -> str | None:
    """A value, or a list of them, that has no inner structure."""
    items = value if isinstance(value, list) else [value]
    if not value and isinstance(value, list | dict):
        return "none"
    if any(isinstance(item, list | dict) for item in items):
        return None
    return ", ".join(" ".join(item.split()) if isinstance(item, str) else json.dumps(item) for item in items)
