"""The classes that the classifier scores, and how their scores add up to intents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from aioverlay.answering.intents.examples import Example
from aioverlay.answering.intents.likeness import Vectors

ACTIONS = frozenset(
    {
        "add_document",
        "click",
        "close_tab",
        "control_reading",
        "control_video",
        "find_text",
        "follow_link",
        "go_back",
        "go_forward",
        "list_links",
        "look",
        "next_match",
        "open_url",
        "read_aloud",
        "reload",
        "scroll",
        "scroll_to",
        "search_web",
        "select_option",
        "stop_listening",
        "switch_tab",
        "type_text",
    }
)
COMMANDS = ACTIONS | {"unsupported", "quiet"}  # A question that is taken for one of these goes unanswered.
CHOICES = frozenset({"action", "direction", "part"})  # The arguments that have a fixed set of values.
CLEAR_LEAD = 0.1  # By how much a label must beat its intent's others to settle the arguments.


@dataclass(frozen=True)
class Label:
    """An intent with its arguments, or with None if some of them are free text or numbers."""

    intent: str
    arguments: Mapping[str, Any] | None


@dataclass(frozen=True)
class Verdict:
    """The likeliest command, the likeliest intent that is no command, and the evidence for the first."""

    command: str
    request: str
    evidence: float


def label_of(example: Example) -> Label:
    return Label(example.intent, example.arguments if example.arguments.keys() <= CHOICES else None)


class Labels:
    """A row of scores has a column for each label, in the order in which the examples first use them."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.all: list[Label] = []
        for label in map(label_of, examples):
            if label not in self.all:
                self.all.append(label)

    def totals(self, scores: Vectors) -> dict[str, float]:
        totals: dict[str, float] = {}
        for label, score in zip(self.all, scores.tolist(), strict=True):
            totals[label.intent] = totals.get(label.intent, 0) + score
        return totals

    def verdict(self, scores: Vectors) -> Verdict:
        """The evidence is the lead of all commands over all requests, plus that of the best over the best."""
        totals = self.totals(scores)
        command = max((name for name in totals if name in COMMANDS), key=totals.__getitem__)
        request = max((name for name in totals if name not in COMMANDS), key=totals.__getitem__)
        lead = sum(total if name in COMMANDS else -total for name, total in totals.items())
        return Verdict(command, request, lead + totals[command] - totals[request])

    def arguments(self, intent: str, scores: Vectors) -> Mapping[str, Any] | None:
        best, *others = (n for n in np.argsort(-scores).tolist() if self.all[n].intent == intent)
        return self.all[best].arguments if not others or scores[best] - scores[others[0]] > CLEAR_LEAD else None
