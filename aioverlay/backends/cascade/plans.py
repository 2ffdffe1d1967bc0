"""How a turn will be answered. Making a plan changes nothing, so one can be made on a guess and thrown away."""

from dataclasses import dataclass
from typing import Any

from aioverlay.backends.cascade.grounding import Grounds
from aioverlay.engines.chat import NO_HINTS, Hints


@dataclass(frozen=True)
class Ask:
    """Give the model `prompt`, which ends with the question."""

    question: str
    prompt: str
    hints: Hints = NO_HINTS
    grounds: Grounds | None = None  # for an answer that must come from the page


@dataclass(frozen=True)
class Say:
    question: str
    reply: str
    read: str = ""  # the passages that it rests on


@dataclass(frozen=True)
class Act:
    question: str
    tool: str
    args: dict[str, Any]


@dataclass(frozen=True)
class ReadAll:
    """Work through the whole of `text`."""

    question: str
    text: str


Plan = Ask | Say | Act | ReadAll
