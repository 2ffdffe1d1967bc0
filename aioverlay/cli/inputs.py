"""What the user hands to a command: templates, variables, schemas and standard input."""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from aioverlay.app.bundles import MAX_FILE_BYTES, parse_object
from aioverlay.core.errors import InputError
from aioverlay.core.page import Page
from aioverlay.core.persona import Instruction, Persona
from aioverlay.core.text import decode, read_bytes, read_stream, read_text, user_path

STDIN = "standard input"
MAX_PROMPT_BYTES = 4 * 2**20
MAX_SCHEMA_BYTES = 2**20


def make_persona(base: Persona, template: str | None, assignments: Sequence[str] | None) -> Persona:
    """A bundle's persona with the user's variables, and with their template if they name one."""
    variables = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not (equals and re.fullmatch(r"\w+", name, re.ASCII)):
            raise InputError(f"--var takes NAME=VALUE, with ASCII letters, digits and _ in the name, not `{name}`.")
        variables[name] = encodable(value)
    persona = replace(base, variables=variables)
    return with_template(persona, template) if template else persona


def with_template(persona: Persona, source: str) -> Persona:
    if source == "-":
        return replace(persona, template=read_stdin(MAX_FILE_BYTES), source=STDIN)
    return replace(persona, template=read_text(user_path(source), MAX_FILE_BYTES), source=source)


def unknown_variables(persona: Persona, instruction: Instruction) -> str | None:
    """A message about the variables that stayed as typed, if any did."""
    if not (names := instruction.unknown):
        return None
    listed = ", ".join(f"${{{name}}}" for name in names[:10]) + (" and more" if len(names) > 10 else "")
    return f"{persona.source}: no value for {listed}. Set one with --var {names[0]}=VALUE."


def read_schema(source: str) -> dict[str, Any]:
    from aioverlay.core.schema import Schema

    schema = parse_object(read_bytes(user_path(source), MAX_SCHEMA_BYTES), source)
    Schema(schema, source)
    if outside := [reference for reference in _references(schema) if not reference.startswith("#")]:
        raise InputError(f"{source} refers to {outside[0]}. Copy that schema into the file, under $defs.")
    return schema


def _references(schema: object) -> Iterator[str]:
    nodes = [schema]
    for node in nodes:
        if isinstance(node, dict) and isinstance(node.get("$ref"), str):
            yield node["$ref"]
        if isinstance(node, dict | list):
            nodes += node.values() if isinstance(node, dict) else node


def read_stdin(limit: int = MAX_PROMPT_BYTES) -> str:
    return decode(read_stream(sys.stdin.buffer, STDIN, limit), STDIN)


def stdin_page() -> Page | None:
    """None if nothing was piped."""
    if not sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        return None
    from aioverlay.sources.load import MAX_PAGE_BYTES, page_from_bytes

    data = read_stream(sys.stdin.buffer, STDIN, MAX_PAGE_BYTES)
    return page_from_bytes(data, STDIN) if data.strip() else None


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


def encodable(text: str) -> str:
    """An argument may hold bytes that are not UTF-8, which no model or file would take."""
    return text.encode(errors="replace").decode()
