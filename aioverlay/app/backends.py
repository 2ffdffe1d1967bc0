"""The table of backends. The rest of the application reads what an entry declares, and never branches on its name."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from aioverlay.backends.limits import CONTEXT_CHARS

if TYPE_CHECKING:
    from aioverlay.core.interfaces import Backend


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """What a backend is made from. None leaves a choice to the model or its server."""

    api_key: str | None = field(default=None, repr=False)
    endpoint: str | None = None
    model: str | None = None
    temperature: float | None = None
    top_k: int | None = None
    context_window: int | None = None
    read_all: bool = False


class BackendKind(NamedTuple):
    """One entry of the table. `make` imports the backend, so that only the chosen one is loaded."""

    name: str
    make: Callable[[ModelSettings], "Backend"]
    place: str  # Where the model runs, as the status bar says it.
    remote: bool
    needs_endpoint: bool = False
    takes_bundle_settings: bool = False
    home: str = ""  # The host of the maker's own service.
    key_variables: tuple[str, ...] = ()  # These supply a key, but never choose the backend.
    keys_stay_home: bool = False  # Such a key goes to `home` alone.
    own_models: tuple[str, ...] = ()  # These names mean nothing to another backend.

    @property
    def context_chars(self) -> int:
        return CONTEXT_CHARS[self.name]


def _cascade(given: ModelSettings) -> "Backend":
    from aioverlay.backends.cascade import LocalBackend

    return LocalBackend(
        given.model,
        endpoint=given.endpoint,
        api_key=given.api_key,
        temperature=given.temperature,
        top_k=given.top_k,
        window=given.context_window,
        read_all=given.read_all,
    )


def _gemini(given: ModelSettings) -> "Backend":
    from aioverlay.backends.gemini import GeminiBackend

    return GeminiBackend(
        given.api_key, model=given.model, endpoint=given.endpoint, temperature=given.temperature, top_k=given.top_k
    )


BACKENDS = {
    kind.name: kind
    for kind in (
        BackendKind(name="local", make=_cascade, place="on-device", remote=False, own_models=("small",)),
        BackendKind(
            name="gemini",
            make=_gemini,
            place="cloud",
            remote=True,
            takes_bundle_settings=True,
            home="generativelanguage.googleapis.com",
            key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        ),
        BackendKind(
            name="openai",
            make=_cascade,
            place="server",
            remote=True,
            needs_endpoint=True,
            home="api.openai.com",
            key_variables=("OPENAI_API_KEY",),
            keys_stay_home=True,
        ),
    )
}
DEFAULT = "local"
CHOSEN_BY_KEY = "gemini"  # What a key means where no backend is named.
BACKEND_NAMES = " or ".join(", ".join(BACKENDS).rsplit(", ", 1))
