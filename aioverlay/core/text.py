"""Text from outside: reading it, and keeping it from acting as anything but text."""

import os
import re
from pathlib import Path
from typing import BinaryIO

import webencodings

from aioverlay.core.errors import InputError

_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def user_path(name: str | Path) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111  (Path's own raises on a name like "~notes.txt")


def read_stream(stream: BinaryIO, name: str, limit: int) -> bytes:
    """Everything up to the end of the stream, refused as soon as it passes `limit` bytes."""
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{name} is larger than the limit of {limit / 2**20:g} MB.")
    return data


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as stream:
            return read_stream(stream, str(path), limit)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def decode(data: bytes, name: str) -> str:
    """UTF-8, or what a byte order mark names, with plain newlines."""
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeError:
        raise InputError(f"{name} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    return re.sub(r"\r\n?", "\n", text)


def read_text(path: Path, limit: int) -> str:
    return decode(read_bytes(path, limit), str(path))


def printable(text: str) -> str:
    """Without the characters that a terminal would obey. Works on any piece of a stream."""
    return text if text.isprintable() else re.sub(_CONTROLS, "", text)


def encodable(text: str) -> str:
    """An argument may hold bytes that are not UTF-8, which no model or file would take."""
    return text.encode(errors="replace").decode()


def one_line(text: str, limit: int) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def defused(text: str) -> str:
    """Printable, and without the `<|...|>` that a server would read as a control token."""
    return re.sub(r"<(?=[|｜][^\s|｜]{1,40}[|｜]>)", "< ", printable(text))


def mark_for(text: str) -> str:
    """Hex digits that the text cannot know."""
    import hashlib

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def fenced(text: str) -> str:
    """Untrusted text between delimiters that it cannot hold, since they are made from its own hash."""
    text = defused(text)
    mark = mark_for(text)
    return f"[page {mark}]\n{text}\n[end of page {mark}]"


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)?", text.lower().replace("’", "'"))
