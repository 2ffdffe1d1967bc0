"""What the user hands to a command: words, templates, recordings and standard input."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from aioverlay.app import personas
from aioverlay.app.bundles import MAX_FILE_BYTES
from aioverlay.app.settings import Settings
from aioverlay.cli import process
from aioverlay.core.errors import InputError
from aioverlay.core.page import Page
from aioverlay.core.persona import Persona
from aioverlay.core.redaction import redact
from aioverlay.core.text import decode, read_stream, user_path

if TYPE_CHECKING:
    from aioverlay.core.sound import Audio

STDIN = "standard input"
MAX_PROMPT_BYTES = 4 * 2**20
PATIENCE_SECONDS = 2

Value = TypeVar("Value")
Notify = Callable[[str], None]


class Recording(NamedTuple):
    name: str
    audio: "Audio"


def prompt_from(words: Sequence[str], notify: Notify) -> str | None:
    """Several words may also be a slip: a key that lost its flag, or the files that a wildcard after -p became."""
    if words and not "".join(words).strip():
        raise InputError("The prompt is empty.")
    if len(words) > 1:
        process.hide_keys(sys.argv)
        if any(redact(word) != word and "://" not in word for word in words):
            raise InputError("One of the words looks like a key. To send it, put the whole prompt in quotes.")
        if files := [word for word in words if "." in word and os.path.isfile(word)]:  # noqa: PTH113
            notify(f"{files[0]} is taken as a word of the prompt. To open a file, put -p before its name.")
    return " ".join(words) or None


def make_persona(settings: Settings, assignments: Sequence[str] | None, system: str | None = None) -> Persona:
    """The bundle's persona with the user's variables, and with their own instruction or template if they give one."""
    persona = personas.with_variables(settings.contents.persona, assignments or ())
    if system:
        return personas.with_instruction(persona, system)
    if settings.persona == "-":
        return replace(persona, template=read_stdin(MAX_FILE_BYTES), source=STDIN)
    return personas.with_template(persona, settings.persona) if settings.persona else persona


def recording(source: str) -> Recording:
    from aioverlay.audio.recordings import read_recording

    if source == "-":
        return Recording(STDIN, read_recording(sys.stdin.buffer))
    return Recording(source, read_recording(user_path(source)))


async def patiently(read: Callable[[], Value], notify: Notify, hint: str = "") -> Value:
    """A producer is waited for however slow it is, but not in silence."""
    import asyncio

    message = f"Waiting for standard input to end. {hint}".strip()
    reminder = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, notify, message)
    try:
        return await asyncio.to_thread(read)
    finally:
        reminder.cancel()


async def piped_pages(notify: Notify, *, required: bool) -> list[Page]:
    page = await patiently(stdin_page, notify, "If none is coming, use --no-stdin.")
    if required and not page:
        raise InputError("There is no page: standard input is empty.")
    return [page] if page else []


def read_stdin(limit: int = MAX_PROMPT_BYTES) -> str:
    return decode(read_stream(sys.stdin.buffer, STDIN, limit), STDIN)


def stdin_page() -> Page | None:
    """None if nothing was piped."""
    if not sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        return None
    from aioverlay.sources.load import MAX_PAGE_BYTES, page_from_bytes

    data = read_stream(sys.stdin.buffer, STDIN, MAX_PAGE_BYTES)
    return replace(page_from_bytes(data, STDIN), piped=True) if data.strip() else None


def stdin_lines() -> Iterator[str]:
    """Each line as soon as it has come."""
    import webencodings

    pieces = iter(lambda: sys.stdin.buffer.read1(2**16), b"")  # type: ignore[union-attr]
    rest = ""
    try:
        for text in webencodings.iter_decode(pieces, "utf-8", errors="strict")[0]:
            *lines, rest = re.split(r"[\r\n]", rest + text)
            yield from lines
            if len(rest) > MAX_PROMPT_BYTES:
                raise InputError(f"A line of {STDIN} is longer than the limit of {MAX_PROMPT_BYTES // 2**20} MB.")
    except UnicodeError:
        raise InputError(f"{STDIN} is not UTF-8 or UTF-16 text. Convert it to UTF-8.") from None
    yield rest
