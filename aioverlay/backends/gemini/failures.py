"""Why a connection ended, in plain words, and what to do about it."""

from enum import Enum, auto

from aioverlay.core.errors import AioverlayError
from aioverlay.core.text import one_line


class Recovery(Enum):
    """What the session does after a failure."""

    RESUME = auto()
    START_AFRESH = auto()  # The resumption handle is no good.
    GIVE_UP_TURN = auto()  # The same input would fail again, but a later one may not.
    STOP = auto()


class Failure(AioverlayError):
    """The end of a connection, with a message for the user."""

    def __init__(self, message: str, recovery: Recovery = Recovery.RESUME) -> None:
        super().__init__(message)
        self.recovery = recovery


NO_ANSWER = "Gemini did not answer in time. Try again."
EMPTY_REPLY = "Gemini gave an empty reply. Try again, or ask in another way."
ENDLESS_CALLS = "Gemini kept calling tools and never answered. Try asking in another way."
NO_RESULT = "Gemini gave no result that fits the schema. Try again, or simplify the schema."

_HARMLESS_ENDINGS = ("", "TURN_COMPLETE_REASON_UNSPECIFIED", "NEED_MORE_INPUT")
_KEY = "Gemini refused the API key. Check it, or make one at https://aistudio.google.com/apikey."
_QUOTA = "The Gemini quota for this key is used up. Wait and try again, or check the project's plan and billing."
_REASONS = [
    (("api key", "authentication credentials", "unregistered callers"), _KEY, Recovery.STOP),
    (("quota", "has been exhausted"), _QUOTA, Recovery.GIVE_UP_TURN),
    (
        ("credit", "billing", "spending cap", "prepay"),
        "This key's Gemini project has no credit left. Check its billing at https://aistudio.google.com.",
        Recovery.GIVE_UP_TURN,
    ),
    (
        ("location is not supported", "in your country", "in your region"),
        "Gemini is not offered where this connection comes from. Use --backend local or --backend openai.",
        Recovery.STOP,
    ),
    (
        ("denied access", "permission", "has been suspended", "is disabled", "has not been used in project"),
        "This key's project may not use Gemini. Check it at https://aistudio.google.com/apikey.",
        Recovery.STOP,
    ),
    (("session not found",), "Gemini no longer has this session. Try again.", Recovery.START_AFRESH),
    (
        ("is not found for api version", "not supported for bidi"),
        "Gemini has no Live model named {model}. Choose another with --model.",
        Recovery.STOP,
    ),
    (
        ("contains an invalid argument",),
        "Gemini refused the request as invalid; the page or the conversation may be too long for it. "
        "Try /clear, or a shorter page.",
        Recovery.GIVE_UP_TURN,
    ),
]


def from_close(code: int, reason: str, model: str) -> Failure:
    """The service has no error message: its close frame says what went wrong."""
    for phrases, message, recovery in _REASONS:
        if any(phrase in reason.lower() for phrase in phrases):
            return Failure(message.format(model=model), recovery)
    said = one_line(reason, 200).rstrip(".")
    if code == 1007:
        return Failure(f"Gemini refused the request ({said}). Check --model, --voice and the sampling.", Recovery.STOP)
    return Failure(f"The connection to Gemini was lost{f' ({said})' if said else ''}. Try again.")


def from_ending(reason: str) -> str | None:
    """What went wrong, if a turn that ends for this reason has failed."""
    why = one_line(reason, 80).lower().replace("_", " ")
    return (
        None if reason in _HARMLESS_ENDINGS else f"Gemini did not finish its answer ({why}). Try asking in another way."
    )


def from_status(status: int, host: str) -> Failure:
    """For a refused upgrade."""
    if status in (401, 403):
        return Failure(_KEY, Recovery.STOP)
    if status == 429:
        return Failure(_QUOTA)
    if status >= 500:
        return Failure(f"{host} is not available (HTTP {status}). Try again later.")
    return Failure(f"{host} is not a Gemini Live endpoint (HTTP {status}). Check --endpoint.", Recovery.STOP)
