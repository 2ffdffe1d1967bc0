"""The Prompt API's errors. Wrong kinds of argument are TypeError, and numbers out of range ValueError."""

from aioverlay.core.errors import AioverlayError, InputError


class NotSupportedError(InputError):
    """The options, the schema or the machine rule this out."""


class AbortError(AioverlayError):
    """The call's signal was set."""


class InvalidStateError(AbortError):
    """The session has been destroyed."""


class ConstraintError(AioverlayError):
    """The model gave no reply that fits the schema."""


class QuotaExceededError(InputError):
    def __init__(self, requested: int, quota: int) -> None:
        super().__init__(f"The prompt is {requested} tokens long, and there is room for {quota}.")
        self.requested, self.quota = requested, quota
