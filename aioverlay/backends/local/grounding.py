"""Checks an answer from the page as it is written: for a made-up figure or name, and a "yes" that is not meant."""

import re
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator
from dataclasses import dataclass
from functools import cached_property

from aioverlay.backends.local.intent import wants_name, wants_yes_or_no
from aioverlay.backends.local.keywords import names, terms
from aioverlay.backends.local.numbers import figures, stated
from aioverlay.backends.local.sentences import sentence_ends

NOT_ON_PAGE = "The page doesn't say."
BROKEN_OFF = "… Sorry, I can't confirm the rest from the page."
_LIST_NUMBER = re.compile(r"(?m)^\s*\d{1,2}[.)] ")
_UNFINISHED = re.compile(r"[$£€]?\d[\d.,:]{0,40}$|[$£€]$|(?<=[a-z,] )[A-Z][a-z]*$")
_YES = "Yes, "
_CLAUSE_END = re.compile(r"[,;:.!?]\s|\b(?:not|no|never|cannot|but)\s|n't\s")


@dataclass(frozen=True)
class Grounds:
    question: str
    passages: str
    instruction: str  # with the page's title
    sure: bool  # that the passages hold the answer

    @cached_property
    def _given(self) -> set[str]:
        return _vocabulary(f"{self.instruction}\n{self.question}")

    @cached_property
    def _read(self) -> set[str]:
        return _vocabulary(self.passages)

    def lack(self, reply: str) -> bool:
        """Whether the reply has a figure that they do not, or such a name when the question is who."""
        named = names(reply) if wants_name(self.question) else ()
        return bool(figures(_LIST_NUMBER.sub("", reply)).union(named) - self._given - self._read)

    def are_ignored_by(self, reply: str) -> bool:
        """Whether all that the reply adds to the question comes from elsewhere. A yes or no may add only itself."""
        added = set(terms(reply)) - self._given
        return bool(added) and not added & self._read and not wants_yes_or_no(self.question)


def _vocabulary(text: str) -> set[str]:
    return stated(text) | set(terms(text))


def grounded(pieces: AsyncIterable[str], grounds: Grounds) -> AsyncGenerator[str]:
    return _with_known_facts(_with_honest_yes(aiter(pieces), grounds.question), grounds)


async def _with_honest_yes(pieces: AsyncIterator[str], question: str) -> AsyncGenerator[str]:
    """A small model says "Yes, it is closed" to "Is it open?". The yes stays if the question's own words follow it."""
    text = ""
    async for piece in pieces:
        text += piece
        if _YES.startswith(text):
            continue
        clause, *more = _CLAUSE_END.split(text.removeprefix(_YES))
        if not text.startswith(_YES) or "yes" in terms(question) or set(terms(question)) <= set(terms(clause)):
            break
        if more:
            text = _without_yes(text)
            break
    else:
        text = _without_yes(text)
    if text:
        yield text
    async for piece in pieces:
        yield piece


def _without_yes(text: str) -> str:
    return re.sub(rf"^{_YES}(.)", lambda match: match[1].upper(), text)


async def _with_known_facts(pieces: AsyncIterable[str], grounds: Grounds) -> AsyncGenerator[str]:
    """The reply, up to a sentence that has what its grounds lack.

    A sentence is passed on once it is whole. To be quick, the first is not waited for if the grounds are sure.
    """
    text, passed = "", 0

    def invents(text: str, *, whole: bool) -> bool:
        return grounds.lack(text) or (whole and not (passed or grounds.sure) and grounds.are_ignored_by(text))

    async for piece in pieces:
        text += piece
        settled = _UNFINISHED.sub("", text)
        end = max(sentence_ends(text), default=len(settled.rstrip()) if grounds.sure else 0)
        if invents(settled, whole=end > 0):
            break
        if end > passed:
            yield text[passed:end]
            passed = end
    else:
        if not invents(text, whole=True):
            if text[passed:]:
                yield text[passed:]
            return
    if not passed:
        yield NOT_ON_PAGE
    elif passed not in sentence_ends(text):
        yield BROKEN_OFF
