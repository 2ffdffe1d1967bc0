"""What one run of `talk` or `chat` is to do."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal

from aioverlay.app.settings import Settings, chrome_features, load_settings
from aioverlay.cli.options import Options
from aioverlay.core.errors import InputError
from aioverlay.core.persona import Persona
from aioverlay.core.sound import Audio


class Need(Enum):
    NO = auto()
    IF_PRESENT = auto()
    YES = auto()


@dataclass(frozen=True)
class Recording:
    name: str
    audio: Audio


@dataclass(frozen=True)
class Plan:
    options: Options
    settings: Settings
    persona: Persona
    interactive: bool
    prompt: str | None = None
    stdin: Literal["prompt", "page", "lines"] | None = None
    recordings: Sequence[Recording] = ()
    schema: dict[str, Any] | None = None
    microphone: Need = Need.NO
    speaker: Need = Need.NO
    output: str | None = None  # where the replies' sound is written
    both_sides: bool = False  # whether stdout gets the transcript, or the replies alone


def settle(options: Options, **flags: Any) -> tuple[Settings, Persona]:
    """Check what `talk` and `chat` share, before anything slow begins."""
    from aioverlay.cli.inputs import make_persona
    from aioverlay.core.transcript import Transcript

    if options.page and options.follows_browser:
        raise InputError("Give either --page or --browser, not both.")
    if options.carry_on and options.resume:
        raise InputError("Give either --continue or --resume, not both.")
    key = options.api_key or chrome_features(options.enable_features or "").get("api_key")
    given = options._asdict() | flags | {"api_key": key}
    settings = load_settings({name: value for name, value in given.items() if value is not False})
    persona = make_persona(settings.contents.persona, settings.persona, options.var)
    persona.instruction(None, Transcript(), 0)  # raises for a fault in the template
    return settings, persona


def claim_stdin(**sources: object) -> None:
    """Refuse to read standard input for two purposes."""
    if len(wanted := [name for name, source in sources.items() if source == "-"]) > 1:
        raise InputError(f"Standard input can hold the {wanted[0]} or the {wanted[1]}, not both.")


def has_terminal() -> bool:
    """Whether the REPL has a terminal to use, even if standard input is a pipe."""
    return sys.stdout.isatty() or sys.stderr.isatty()


def require_terminal(interactive: bool) -> None:
    if interactive and not has_terminal():
        raise InputError("The REPL needs a terminal. In a script, use `aioverlay chat --lines`.")
