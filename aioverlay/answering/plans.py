"""The ways in which a turn can be answered. Making a plan runs no tool, and sends nothing anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from aioverlay.answering.intents import Intent
from aioverlay.answering.material import Part
from aioverlay.core.tools import Tool
from aioverlay.engines.chat import Message, ToolCall


@dataclass(frozen=True)
class Say:
    request: str
    reply: str


@dataclass(frozen=True)
class Act:
    """Run a built-in tool. The reply is the first line of its result."""

    request: str
    tool: Tool
    intent: Intent
    otherwise: "Plan | None" = None  # If there is one, it is taken unless the model finds the request to be an order.


@dataclass(frozen=True)
class Ask:
    """Have the model reply to `messages`."""

    request: str
    messages: list[Message]
    tools: Sequence[Tool] = ()
    call: ToolCall | None = None  # made before the model is asked
    otherwise: "Plan | None" = None  # taken if the model calls none of the tools
    factual: bool = False  # It asks for a fact, which the documents may lack.
    general: bool = False  # If they do, general knowledge may serve.
    partial: bool = False  # Some of the lead is unread. It is read before the documents are said to lack the fact.
    skimmed: int = 0  # A summary rests on this percentage of a long input.
    cached: bool = True  # All but the request itself is in the model's cache between turns.


@dataclass(frozen=True)
class ReadAll:
    request: str
    parts: Sequence[Part]
    manner: Literal["digest", "rewrite", "collect", "count"]


@dataclass(frozen=True)
class Extract:
    """Fill the conversation's schema from the documents."""

    request: str


@dataclass(frozen=True)
class Compute:
    """Have the model write a query over the documents' tables, and word its result."""

    request: str
    asked: str  # the request with its notes for the model
    otherwise: "Plan"  # taken if no query answers it


Plan = Say | Act | Ask | ReadAll | Extract | Compute
