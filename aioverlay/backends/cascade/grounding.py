"""Checks a model's wording of an answer as it is written. Where that strays, the page's own words take its place."""

import re
from collections.abc import AsyncGenerator, AsyncIterable
from dataclasses import dataclass

from aioverlay.answering.keywords import names, terms
from aioverlay.backends.cascade.numbers import figures, stated
from aioverlay.backends.cascade.quoting import Quote
from aioverlay.language.sentences import sentence_ends

LONGEST_CHARS = 300
_UNFINISHED = re.compile(r"\s*\S*$")


@dataclass(frozen=True)
class Grounds:
    question: str
    quote: Quote
    answer: str
    instruction: str  # with the page's title

    def allow(self, reply: str) -> bool:
        """Whether they have every figure and name that the reply has."""
        known = f"{self.instruction}\n{self.question}\n{self.quote.labelled}"
        return figures(reply).union(names(reply)) <= _vocabulary(known)

    def are_met_by(self, reply: str) -> bool:
        """Whether it gives the answer: its figures, its number in words, or else all of its words."""
        spelled = sorted(stated(self.answer), key=int)[-1:]
        return set(figures(self.answer) or spelled or terms(self.answer)) <= _vocabulary(reply)

    def are_echoed_by(self, reply: str) -> bool:
        """Whether it has only repeated the question, and so claims nothing yet."""
        return set(terms(reply)) <= set(terms(self.question))


def _vocabulary(text: str) -> set[str]:
    return stated(text) | set(terms(text))


async def grounded(pieces: AsyncIterable[str], grounds: Grounds) -> AsyncGenerator[str]:
    """The reply up to the end of the sentence that gives the answer. A small model's later sentences are its own."""
    text = passed = ""
    async for piece in pieces:
        text += piece
        if end := next((end for end in sentence_ends(text) if grounds.are_met_by(text[:end])), None):
            text = text[:end]
            break
        settled = _UNFINISHED.sub("", text)
        if not grounds.allow(settled) or len(text) > LONGEST_CHARS:
            text = ""
            break
        if settled != passed and (grounds.are_echoed_by(settled) or grounds.are_met_by(settled)):
            yield settled.removeprefix(passed)
            passed = settled
    if not (text and grounds.allow(text) and grounds.are_met_by(text)):
        yield "… " * bool(passed) + grounds.quote.reply()
    elif rest := text.removeprefix(passed):
        yield rest
