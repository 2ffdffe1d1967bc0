"""The Prompt API: sessions with a language model on this machine, or behind an OpenAI-compatible server."""

from aioverlay.core.tools import Tool
from aioverlay.engines.chat import Message, ReplyTooLongError
from aioverlay.language_model.errors import (
    AbortError,
    ConstraintError,
    InvalidStateError,
    NotSupportedError,
    QuotaExceededError,
)
from aioverlay.language_model.factory import Capabilities, capabilities, create
from aioverlay.language_model.session import Session

__all__ = [
    "AbortError",
    "Capabilities",
    "ConstraintError",
    "InvalidStateError",
    "Message",
    "NotSupportedError",
    "QuotaExceededError",
    "ReplyTooLongError",
    "Session",
    "Tool",
    "capabilities",
    "create",
]
