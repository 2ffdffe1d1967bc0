"""Something that the model may do, declared once for all backends, and the questions that it may raise."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from aioverlay.core.page import Image
from aioverlay.core.redaction import redact
from aioverlay.core.sound import Audio

Say = Callable[[str, Audio | None], None]  # It adds text, and its sound, to the reply.
Recital = Callable[[Say], Awaitable[None]]
Locate = Callable[[Sequence[dict[str, str]]], Awaitable[list[str]]]


@dataclass(frozen=True)
class Mention:
    """Words of a request that name a thing on the page, with the tool that works it and the arguments that name it."""

    tool: str
    arguments: Mapping[str, str]
    span: range
    share: float  # of the thing's label, that the words have
    beside: range = range(0)  # the words that name an option's menu
    alone: bool = True  # No other thing of its kind fits the words as well.


Mentioned = Callable[[Sequence[str]], Awaitable[list[Mention]]]


@dataclass(frozen=True)
class ToolResult:
    """What the model is told of a call. `images` are for a model with vision."""

    text: str
    ok: bool = True
    images: tuple[Image, ...] = ()
    asks: bool = False  # Its first line is a question of consent, which is the whole of this turn's reply.
    recital: Recital | None = None  # It gives the rest of the reply, in the model's place.

    @property
    def first_line(self) -> str:
        return self.text.partition("\n")[0]


@dataclass(frozen=True)
class Tool:
    """`run` takes the arguments that the JSON schema `parameters` describes, and returns text or a ToolResult.

    The first line of a `builtin` tool's result is a sentence that can be spoken as the whole reply.
    `owed` gives the arguments of a call whose question the user has just answered, if there is one.
    `locate` names what each of several guesses at the arguments would act on, or gives "", and does nothing.
    `mentioned` finds the page's things among a request's words. The tools that work such things share it.
    """

    name: str
    description: str
    run: Callable[..., Awaitable[str | ToolResult]]
    parameters: dict[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    builtin: bool = False
    owed: Callable[[], dict[str, Any] | None] = field(default=lambda: None, repr=False)
    locate: Locate | None = field(default=None, repr=False)
    mentioned: Mentioned | None = field(default=None, repr=False)

    @property
    def closed_parameters(self) -> dict[str, Any]:
        """The schema that arguments are held to. It allows no others unless `parameters` says so."""
        return {"additionalProperties": False} | self.parameters


@dataclass(frozen=True)
class Question:
    """A request for the user's consent. `text` is one printable line that shows the exact action."""

    text: str
    offers_always: bool = False


class Answer(StrEnum):
    NO = "no"
    ONCE = "once"
    ALWAYS = "always"  # for the rest of this conversation, if the question offers that


Ask = Callable[[Question], Awaitable[Answer]]


def owed_call(tools: Sequence[Tool]) -> tuple[str, dict[str, Any]] | None:
    """The call that this turn's yes or no is about. It is to be made again, and needs no model to choose it."""
    return next(((tool.name, args) for tool in tools if (args := tool.owed()) is not None), None)


async def call(tools: Sequence[Tool], name: str, args: dict[str, Any]) -> ToolResult:
    """Run the tool that a model asked for. A wrong name, wrong arguments or a failure is a result, not an error."""
    import jsonschema
    import referencing

    tool = next((tool for tool in tools if tool.name == name), None)
    if tool is None:
        return ToolResult(f"There is no tool named {name}.", ok=False)
    try:
        # An empty registry fetches no `$ref`.
        jsonschema.validate(args, tool.closed_parameters, registry=referencing.Registry())
        result = await tool.run(**args)
        return result if isinstance(result, ToolResult) else ToolResult(result)
    except jsonschema.ValidationError as error:
        return ToolResult(f"Wrong arguments: {error.message}", ok=False)
    except Exception as error:
        return ToolResult(redact(str(error)) or type(error).__name__, ok=False)
