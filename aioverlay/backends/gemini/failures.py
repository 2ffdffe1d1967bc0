"""Why a connection ended, in plain words, and what to do about it."""

from enum import Enum, auto

from aioverlay.core.errors import AioverlayError
from aioverlay.core.text import one_line


class Cure(Enum):
    RESUME = auto()
    START_AFRESH = auto()  # the resumption handle is no good
    GIVE_UP_TURN = auto()  # the same input would fail again, but a later one may not
    STOP = auto()


class Failure(AioverlayError):
    def __init__(self, message: str, cure: Cure = Cure.RESUME) -> None:
        super().__init__(message)
        self.cure = cure


_KEY = "Gemini refused the API key. Check it, or make one at https://aistudio.google.com/apikey."
_QUOTA = "The Gemini quota for this key is used up. Wait and try again, or check the project's plan and billing."
_REASONS = [
    (("api key", "authentication credentials", "unregistered callers"), _KEY, Cure.STOP),
    (("quota", "has been exhausted"), _QUOTA, Cure.GIVE_UP_TURN),
    (("session not found",), "Gemini no longer has this session. Try again.", Cure.START_AFRESH),
    (
        ("is not found for api version", "not supported for bidi"),
        "Gemini has no Live model named {model}. Choose another with --model.",
        Cure.STOP,
    ),
    (
        ("contains an invalid argument",),
        "Gemini refused the request as invalid; the page or the conversation may be too long for it. "
        "Try /clear, or a shorter page.",
        Cure.GIVE_UP_TURN,
    ),
]


def from_close(code: int, reason: str, model: str) -> Failure:
    """The service has no error message: its close frame says what went wrong."""
    for phrases, message, cure in _REASONS:
        if any(phrase in reason.lower() for phrase in phrases):
            return Failure(message.format(model=model), cure)
    said = one_line(reason, 200).rstrip(".")
    if code == 1007:
        return Failure(f"Gemini refused the request ({said}). Check --model, --voice and the sampling.", Cure.STOP)
    return Failure(f"The connection to Gemini was lost{f' ({said})' if said else ''}. Try again.")


def from_status(status: int, host: str) -> Failure:
    """For a refused upgrade."""
    if status in (401, 403):
        return Failure(_KEY, Cure.STOP)
    if status == 429:
        return Failure(_QUOTA)
    if status >= 500:
        return Failure(f"{host} is not available (HTTP {status}). Try again later.")
    return Failure(f"{host} is not a Gemini Live endpoint (HTTP {status}). Check --endpoint.", Cure.STOP)
