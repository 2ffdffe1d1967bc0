"""`aioverlay chat`."""

import sys
from typing import Annotated, Literal

import typer

from aioverlay.cli.options import Interactive, Options, OutputDevice, flag, text, with_options
from aioverlay.core.errors import InputError


@with_options
def command(
    options: Options,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="PROMPT", help="Answer this, and exit. Quotes are optional.")
    ] = None,
    schema: Annotated[
        str | None, text("--schema", metavar="FILE|JSON", help="Answer in JSON that fits this JSON schema.")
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
        from dataclasses import replace

        from aioverlay.app.plan import Need
        from aioverlay.cli import converse, inputs, job

        prompt = inputs.prompt_from(words or [], display.notify)
        job.claim_stdin(options, lines=lines)
        piped = not (no_stdin or sys.stdin.isatty() or options.persona == "-")
        stdin = _role_of_stdin(options, prompt, lines=lines, piped=piped, interactive=interactive)
        if not prompt and stdin in (None, "page"):
            if not job.has_terminal():
                raise InputError('There is no prompt. Give one, as in `aioverlay chat "Hello"`, or use a terminal.')
            interactive = True
        job.require_terminal(interactive)
        plan = job.settle(options, display, piped_page=stdin == "page", output_device=output_device)
        if schema:
            from aioverlay.app.schemas import read_schema

            plan = replace(plan, schema=read_schema(schema))
        to_do = job.Job(
            plan=replace(plan, speaker=Need.YES if speak else Need.NO),
            interactive=interactive,
            json=options.json,
            prompt=prompt,
            piped_prompt=stdin == "prompt",
            lines=lines,
        )
        converse.carry_out(to_do, display)


def _role_of_stdin(
    options: Options, prompt: str | None, *, lines: bool, piped: bool, interactive: bool
) -> Literal["prompt", "page", "lines"] | None:
    if lines:
        if interactive and not piped:
            raise InputError("--lines with -i needs piped input, since the REPL has the keyboard.")
        return "lines"
    if "-" in options.pages:
        return "page"
    if not piped:
        return None
    if options.pages or options.follows_browser:
        return None if prompt else "prompt"
    return "page" if prompt or interactive else "prompt"
