"""What the Prompt API needs of a language model, here or behind a server."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypedDict

from aioverlay.core.errors import AioverlayError, InputError


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Sampling:
    temperature: float = 0.0
    top_k: int = 1


@dataclass(frozen=True)
class Hints:
    """For the on-device model."""

    quote: str = ""  # words that the reply is nudged into beginning, somewhere
    opening: str = ""  # a guess at its first words, which only saves time
    never_opens: tuple[str, ...] = ()  # words that it may not begin with
    closely: bool = False  # it also keeps to the quote, which helps a tiny model and makes a larger one garble it


NO_HINTS = Hints()


class UnsupportedSchemaError(InputError):
    """The schema is not valid, or uses something that decoding cannot enforce."""


class ReplyTooLongError(AioverlayError):
    """The reply reached its limit before the model had finished."""


class ChatModel(Protocol):
    @property
    def window(self) -> int: ...

    def count(self, messages: Sequence[Message]) -> int:
        """The tokens that these messages take, framing included. The count of a list is the sum of its parts."""

    async def prefill(self, messages: Sequence[Message]) -> None:
        """Do now whatever speeds up a later reply that begins with these messages. Cancelling is harmless."""

    def generate(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        *,
        max_tokens: int,
        schema: dict[str, Any] | None = None,
        prefix: str = "",
    ) -> AsyncGenerator[str]:
        """The assistant's next message in pieces, going on from `prefix`, which is left out.

        Closing the stream or cancelling its reader stops the work. Raises ReplyTooLongError at `max_tokens`.
        """
