"""`aioverlay render-persona`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aioverlay.cli import process
from aioverlay.cli.options import BackendOption, BundleOption, PageOption, ProfileOption, VarOption, flag
from aioverlay.core.errors import InputError

if TYPE_CHECKING:
    from aioverlay.core.page import Page


def command(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE|-", help="A template. Default: the persona in force.")
    ] = None,
    var: VarOption = None,
    page: PageOption = None,
    bundle: BundleOption = None,
    profile: ProfileOption = None,
    backend: BackendOption = None,
    strict: Annotated[bool, flag("--strict", help="Make an unknown variable an error.")] = False,
) -> None:
    """Print the instruction that the model gets.

    \b
    Example:
      aioverlay render-persona examples/persona.txt --var title=Example
    """
    from aioverlay.app.personas import unknown_variables
    from aioverlay.app.settings import load_settings
    from aioverlay.cli import inputs
    from aioverlay.core.text import printable
    from aioverlay.core.transcript import Transcript

    first = page[0] if page else None  # A template knows of the first document alone.
    if file == first == "-":
        raise InputError("The template and the page cannot both come from standard input.")
    settings = load_settings({"bundle": bundle, "backend": backend, "persona": file, "profile": profile})
    persona = inputs.make_persona(settings, var)
    instruction = persona.instruction(_load(first) if first else None, Transcript(), settings.kind.context_chars)
    if problem := unknown_variables(persona, instruction):
        if strict:
            raise InputError(problem)
        process.note(f"Warning: {problem}")
    process.out(printable(instruction.text).removesuffix("\n") + "\n" if sys.stdout.isatty() else instruction.text)


def _load(source: str) -> "Page | None":
    from aioverlay.cli.inputs import stdin_page
    from aioverlay.sources import load

    if source == "-":
        return stdin_page()
    if os.path.isfile(source):  # noqa: PTH113  (Path.is_file raises on a long address)
        return load.read_page(Path(source))  # This spares the time that asyncio takes to import.
    import asyncio

    from aioverlay.app.documents import open_documents

    return asyncio.run(open_documents([source], process.note))[0]
