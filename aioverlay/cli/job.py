"""What one run of `talk` or `chat` does on the terminal, and the checks that both commands share."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from aioverlay.app.plan import Plan, settings_for
from aioverlay.app.saving import resume
from aioverlay.app.settings import chrome_features
from aioverlay.cli import inputs
from aioverlay.cli.display import Display
from aioverlay.cli.options import Options
from aioverlay.core.errors import InputError
from aioverlay.core.transcript import Transcript


@dataclass(frozen=True, kw_only=True)
class Job:
    """The turns to take, in this order: the prompt, the recordings, the lines, and then the user's own."""

    plan: Plan
    interactive: bool
    json: bool
    prompt: str | None = None
    piped_prompt: bool = False
    recordings: Sequence[inputs.Recording] = ()
    lines: bool = False
    both_sides: bool = False  # Standard output gets the transcript, and not the replies alone.
    sound_on_stdout: bool = False


def settle(options: Options, display: Display, *, piped_page: bool = False, **flags: Any) -> Plan:
    """The plan that the shared options and these further settings make. `piped_page` takes any input as the page."""
    if options.pages and options.follows_browser:
        raise InputError("Give either --page or --browser, not both.")
    if options.carry_on and options.resume:
        raise InputError("Give either --continue or --resume, not both.")
    if options.system and options.persona:
        raise InputError("Give either --system or --persona, not both.")
    key = options.api_key or chrome_features(options.enable_features or "").get("api_key")
    given = {name: value for name, value in (options._asdict() | flags).items() if value is not False}
    resumed = resume(options.resume) if options.carry_on or options.resume else None
    settings = settings_for(given | {"api_key": key}, resumed, display.notify)
    persona = inputs.make_persona(settings, options.var, options.system)
    persona.instruction(None, Transcript(), 0)  # This raises for a fault in the template.
    from_pipe = partial(inputs.piped_pages, display.notify, required=bool(options.pages))
    names = dict.fromkeys(options.pages or ["-"] * piped_page)
    return Plan(
        settings=settings,
        persona=persona,
        resumed=resumed,
        origins=[from_pipe if name == "-" else name for name in names],
        follows_browser=options.follows_browser,
        verbose=options.verbose,
    )


def claim_stdin(options: Options, **claims: bool) -> None:
    """Refuse to read standard input for two purposes."""
    claims = {"page": "-" in options.pages, "persona": options.persona == "-"} | claims
    if len(wanted := [name for name, claimed in claims.items() if claimed]) > 1:
        raise InputError(f"Standard input can hold the {wanted[0]} or the {wanted[1]}, not both.")


def has_terminal() -> bool:
    """Whether the REPL has a terminal to use, even if standard input is a pipe."""
    return sys.stdout.isatty() or sys.stderr.isatty()


def require_terminal(interactive: bool) -> None:
    if interactive and not has_terminal():
        raise InputError("The REPL needs a terminal. In a script, use `aioverlay chat --lines`.")
