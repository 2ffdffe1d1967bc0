"""What answering needs of a chat model, whether it runs here or behind a server."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, Protocol, TypedDict

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.page import Image
from aioverlay.core.tools import Tool


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool. `arguments` is JSON as the model wrote it, so it may be malformed."""

    name: str
    arguments: str
    id: str = ""
    extra: dict[str, Any] = field(default_factory=dict)  # what a server wants back unchanged with the call


class Message(TypedDict):
    """A message's parts are its text, and then any images or tool calls."""

    role: Literal["system", "user", "assistant", "tool", "document"]  # the last only where the model takes it
    content: str
    name: NotRequired[str]  # of a document
    images: NotRequired[Sequence[Image]]  # in a user's message
    calls: NotRequired[Sequence[ToolCall]]  # in an assistant's message
    call: NotRequired[ToolCall]  # in a tool's message: the call that this is the result of


@dataclass(frozen=True)
class Sampling:
    """None leaves a choice to the model: a server uses its own default, and the on-device model is greedy."""

    temperature: float | None = None
    top_k: int | None = None


@dataclass(frozen=True)
class Abilities:
    """What a model can take on. Sizes are in tokens, and each is also held to a share of the model's window."""

    documents: int  # given whole
    excerpt: int  # of longer ones, with a request
    quick_excerpt: int  # the same, when somebody is waiting
    piece: int  # to rewrite or search at once without skipping any
    memory: int  # of the conversation, beside documents
    reply: int
    guided: bool  # Commands are recognised for it, it is offered few tools, and tables are spelt out.
    takes_documents: bool = False
    declines: bool = False  # It is told when to say that the page lacks the answer.
    reads_all: bool = False  # It summarises a long input from all of it, and not from a skim.


class UnsupportedSchemaError(InputError):
    """The schema is not valid, or uses something that decoding cannot enforce."""


class NoVisionError(InputError):
    """An image was meant for a model that cannot see."""

    def __init__(self, model: str) -> None:
        super().__init__(
            f"{model} cannot see images. Name a vision model with --backend openai -m NAME "
            "(llama-server needs its --mmproj file too), or use --backend gemini."
        )


class ReplyTooLongError(AioverlayError):
    """The reply reached its limit before the model had finished."""


class ChatModel(Protocol):
    @property
    def vision(self) -> bool:
        """False if the model is known not to take images."""

    @property
    def window(self) -> int:
        """The most tokens that a prompt and its reply may take together."""

    def count(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> int:
        """The tokens that messages and tool declarations take, framing included. Counts of parts add up."""

    def cached(self, messages: Sequence[Message]) -> int:
        """How many of their first tokens the model is known to have read already."""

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
        tools: Sequence[Tool] = (),
    ) -> AsyncGenerator[str | ToolCall]:
        """The assistant's next message: its text in pieces, going on from `prefix`, and then any whole tool calls.

        It runs no tool. Closing the stream or cancelling its reader stops the work. Raises ReplyTooLongError at
        `max_tokens`.
        """
