"""`aioverlay chat`."""

import sys
from typing import Annotated, Literal

import typer

from aioverlay.cli.options import Interactive, Options, OutputDevice, flag, text, with_options
from aioverlay.core.errors import InputError


@with_options
def command(
    options: Options,
    prompt: Annotated[str | None, typer.Argument(metavar="PROMPT", help="Answer this, and exit.")] = None,
    schema: Annotated[
        str | None, text("--schema", metavar="FILE", help="Answer in JSON that fits this JSON schema.")
    ] = None,
    lines: Annotated[bool, flag("--lines", help="Take one turn or slash command from each line of input.")] = False,
    speak: Annotated[bool, flag("--speak", help="Say the replies aloud too.")] = False,
    interactive: Interactive = False,
    no_stdin: Annotated[bool, flag("--no-stdin", help="Never wait for piped input.")] = False,
    output_device: OutputDevice = None,
) -> None:
    """Ask in writing, once or in the REPL.

    Piped input alone is the prompt. Beside a PROMPT, or with -i, it is the page.

    \b
    Examples:
      aioverlay chat "How tall is the tower?" -p examples/lighthouse.md
      cat examples/lighthouse.md | aioverlay chat -i
    """
    from aioverlay.cli.display import Display

    with Display(options) as display:
        from aioverlay.cli import converse, inputs, plan

        if prompt is not None and not prompt.strip():
            raise InputError("The prompt is empty.")
        plan.claim_stdin(page=options.page, persona=options.persona, lines="-" if lines else None)
        piped = not (no_stdin or sys.stdin.isatty() or options.persona == "-")
        stdin = _role_of_stdin(options, prompt, lines=lines, piped=piped, interactive=interactive)
        if not prompt and stdin in (None, "page"):
            if not plan.has_terminal():
                raise InputError('There is no prompt. Give one, as in `aioverlay chat "Hello"`, or use a terminal.')
            interactive = True
        plan.require_terminal(interactive)
        settings, persona = plan.settle(options, output_device=output_device)
        todo = plan.Plan(
            options,
            settings,
            persona,
            interactive,
            prompt=prompt,
            stdin=stdin,
            schema=inputs.read_schema(schema) if schema else None,
            speaker=plan.Need.YES if speak else plan.Need.NO,
        )
        converse.carry_out(todo, display)


def _role_of_stdin(
    options: Options, prompt: str | None, *, lines: bool, piped: bool, interactive: bool
) -> Literal["prompt", "page", "lines"] | None:
    if lines:
        if interactive and not piped:
            raise InputError("--lines with -i needs piped input, since the REPL has the keyboard.")
        return "lines"
    if options.page == "-":
        return "page"
    if not piped:
        return None
    if options.page or options.follows_browser:
        return None if prompt else "prompt"
    return "page" if prompt or interactive else "prompt"
