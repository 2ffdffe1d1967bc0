"""`aioverlay render-persona`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aioverlay.cli import process
from aioverlay.cli.options import BackendOption, BundleOption, PageOption, VarOption, flag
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
    backend: BackendOption = None,
    strict: Annotated[bool, flag("--strict", help="Make an unknown variable an error.")] = False,
) -> None:
    """Print the instruction that the model gets.

    \b
    Example:
      aioverlay render-persona examples/persona.txt --var title=Example
    """
    from aioverlay.app.settings import load_settings
    from aioverlay.backends.limits import CONTEXT_CHARS
    from aioverlay.cli import inputs
    from aioverlay.core.text import printable
    from aioverlay.core.transcript import Transcript

    if file == page == "-":
        raise InputError("The template and the page cannot both come from standard input.")
    settings = load_settings({"bundle": bundle, "backend": backend, "persona": file})
    persona = inputs.make_persona(settings.contents.persona, settings.persona, var)
    instruction = persona.instruction(_load(page) if page else None, Transcript(), CONTEXT_CHARS[settings.backend])
    if problem := inputs.unknown_variables(persona, instruction):
        if strict:
            raise InputError(problem)
        process.note(f"Warning: {problem}")
    process.out(printable(instruction.text).removesuffix("\n") + "\n" if sys.stdout.isatty() else instruction.text)


def _load(source: str) -> "Page | None":
    from aioverlay.cli.inputs import stdin_page
    from aioverlay.sources import load

    if source == "-":
        return stdin_page()
    if not load.is_url(source):
        return load.read_page(Path(source))
    import asyncio

    return asyncio.run(load.load_page(source))
