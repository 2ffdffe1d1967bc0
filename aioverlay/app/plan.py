"""What one run needs, settled before anything slow begins."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, BinaryIO

from aioverlay.app.backends import DEFAULT
from aioverlay.app.documents import Origin
from aioverlay.app.saving import Resumed
from aioverlay.app.settings import Settings, load_settings
from aioverlay.core.persona import Persona


class Need(Enum):
    NO = auto()
    IF_PRESENT = auto()
    YES = auto()


@dataclass(frozen=True, kw_only=True)
class Plan:
    settings: Settings
    persona: Persona
    resumed: Resumed | None = None
    origins: Sequence[Origin] = ()
    follows_browser: bool = False
    schema: dict[str, Any] | None = None
    microphone: Need = Need.NO
    speaker: Need = Need.NO
    has_recordings: bool = False
    output: Path | BinaryIO | None = None  # Where the replies' sound is written.
    interactive: bool = False  # Somebody is at the keyboard, and can type while the first session loads the models.
    verbose: bool = False


def settings_for(flags: Mapping[str, Any], resumed: Resumed | None, notify: Callable[[str], None]) -> Settings:
    """The settings in force, but that a conversation which has been on-device leaves only by these very flags."""
    settings = load_settings(flags)
    if not (resumed and resumed.summary.on_device and settings.kind.remote) or settings.chosen_now:
        return settings
    notify(f"This conversation was held on-device, so it stays there. To move it, give --backend {settings.backend}.")
    from aioverlay.models.catalog import KNOWN  # The history's name for any other model does not say where it is.

    model = flags.get("model") or (resumed.summary.model if resumed.summary.model in KNOWN else None)
    return load_settings({**flags, "backend": DEFAULT, "model": model}, settings.contents)
