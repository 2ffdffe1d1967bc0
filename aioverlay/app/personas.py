"""Makes the persona from a bundle and the user's own template, instruction and variables."""

import re
from collections.abc import Sequence
from dataclasses import replace

from aioverlay.app.bundles import MAX_FILE_BYTES, is_address, load_bundle
from aioverlay.core.errors import InputError
from aioverlay.core.persona import Instruction, Persona
from aioverlay.core.text import encodable, read_text, user_path


def with_variables(persona: Persona, assignments: Sequence[str]) -> Persona:
    variables = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not (equals and re.fullmatch(r"\w+", name, re.ASCII)):
            raise InputError(f"--var takes NAME=VALUE, with ASCII letters, digits and _ in the name, not `{name}`.")
        variables[name] = encodable(value)
    return replace(persona, variables=variables)


def with_template(persona: Persona, file: str) -> Persona:
    return replace(persona, template=read_text(user_path(file), MAX_FILE_BYTES), source=file)


def with_instruction(persona: Persona, text: str) -> Persona:
    """The text goes in as a variable's value, so that nothing in it is read as template syntax."""
    variables = {**persona.variables, "system": encodable(text)}
    return replace(persona, template="${system}", variables=variables, source="--system")


def changed_to(persona: Persona, source: str) -> Persona:
    """A template's or a bundle's persona, with the same variables. A bundle's key and endpoint are not taken."""
    if is_address(source) or user_path(source).is_dir():
        return replace(load_bundle(source).persona, variables=persona.variables)
    return with_template(persona, source)


def unknown_variables(persona: Persona, instruction: Instruction) -> str | None:
    """A message about the variables that stayed as typed, if any did."""
    if not (names := instruction.unknown):
        return None
    listed = ", ".join(f"${{{name}}}" for name in names[:10]) + (" and more" if len(names) > 10 else "")
    return f"{persona.source}: no value for {listed}. Set one with --var {names[0]}=VALUE."
