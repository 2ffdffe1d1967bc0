"""How a server fails, and what its refusals mean."""

import contextlib
import json
import re
from dataclasses import dataclass

from aioverlay.core.errors import AioverlayError

# Servers share no error codes, so these match their own words.
_UNSUPPORTED = r"not support|n't support|unsupported|only supported|no endpoints found"
_NO_TOOLS = (
    r"(not|n't|that) support (tool|function)|(tools?|(tool|function)[ _](use|call\w*))\W+(is |are )?(not |un)supported"
    r"|--jinja|--enable-auto-tool-choice"
)
_NO_VISION = rf"mmproj|not a multi-?modal|required for image|^(?=.*(image|vision|multi-?modal))(?=.*({_UNSUPPORTED}))"
_NO_CREDIT = r"insufficient_quota|insufficient (credit|balance|funds)"
_TOO_LONG = r"context[ _](length|size|window)|prompt is too long"


class ServerError(AioverlayError):
    """The server could not be reached, refused a request, or broke off its reply."""


class EmptyReplyError(ServerError):
    """The model ended its message with no text and no tool call."""


@dataclass(frozen=True)
class Refusal:
    """A server's answer with a status that is not a success."""

    status: int
    body: str
    retry_after: float | None = None

    def names(self, parameter: str) -> bool:
        return self.is_about_the_request and self._says(rf"\b{parameter}\b")

    @property
    def is_about_the_request(self) -> bool:
        return self.status in (400, 422)

    @property
    def lacks_tools(self) -> bool:
        return self._says(_NO_TOOLS)

    @property
    def lacks_vision(self) -> bool:
        return self._says(_NO_VISION)

    @property
    def is_too_long(self) -> bool:
        return self._says(_TOO_LONG)

    @property
    def is_passing(self) -> bool:
        """Whether the same request may succeed in a moment."""
        busy = self.status in (408, 429) or (self.status >= 500 and self.status != 501)
        return busy and not (self.is_too_long or self._says(_NO_CREDIT))

    @property
    def cure(self) -> str:
        if self.status == 402 or self._says(_NO_CREDIT):
            return "Add credit to the key's account."
        if self.status in (401, 403):
            return "Check --api-key."
        if self.status == 404 or self.status < 400:
            return "Check --endpoint and -m."
        if self.is_too_long:
            return "Give the model's real window with --context-window."
        if self.names("temperature"):
            return "Leave out --temperature."
        return "Try again later." if self.is_passing else ""

    def _says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.body, re.IGNORECASE | re.DOTALL))


def reason(body: str) -> str:
    """The message in a JSON error, or else the body as it is."""
    with contextlib.suppress(ValueError, AttributeError, IndexError, RecursionError):
        error = json.loads(body)
        error = error[0] if isinstance(error, list) else error
        error = error.get("error", error)
        return str(error if isinstance(error, str) else error.get("message", body))
    return body
