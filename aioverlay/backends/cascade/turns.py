"""Whether a sound was a turn, and whether the turn is over."""

import re

from aioverlay.core.text import words
from aioverlay.language.grammar_words import (
    AUXILIARIES,
    CONJUNCTIONS,
    DETERMINERS,
    PREPOSITIONS,
    QUESTION_WORDS,
    word_set,
)

# Seconds of silence, from when the detector notices it, before the reply may begin.
AFTER_REQUEST = 0.18
AFTER_STATEMENT = 0.6
WHEN_UNSURE = 1.2
WHEN_TRAILING_OFF = 2.0

LIKELY_END = 0.005  # the language model's chance that a turn ends with its last word

_FILLERS = word_set("um umm uh uhh er erm ah hm hmm mm mmm mhm huh oh ha haha ahem ugh shh")
_UNFINISHED = DETERMINERS | CONJUNCTIONS | _FILLERS | word_set("than very i'm what's whose")
_REQUESTS = QUESTION_WORDS | AUXILIARIES | word_set("tell give show read explain describe scroll go open please")
_STOPPERS = word_set("stop wait no sorry hold hang excuse quiet enough cancel thanks")
_OPENERS = _STOPPERS - {"thanks"} | word_set("actually okay ok so well hey")


def has_words(text: str) -> bool:
    return not set(words(text)) <= _FILLERS


def patience(text: str, chance_of_end: float | None) -> float:
    """How long to wait for more, given what has been said."""
    said = words(text)
    asks = text.endswith("?") or said[0] in _REQUESTS or bool(QUESTION_WORDS.intersection(said[:2]))
    if text.endswith(("...", "…", ",", "-", "—")) or said[-1] in _UNFINISHED:
        return WHEN_TRAILING_OFF
    # "What is it made of?" may end on a preposition; "what is the name of" does not.
    dangling = said[-1] in PREPOSITIONS and not (said[0] in QUESTION_WORDS and text.endswith("?"))
    if dangling:
        return WHEN_TRAILING_OFF
    if len(said) <= 2 and said[0] in _OPENERS:
        return WHEN_UNSURE
    if chance_of_end is None:
        if not text.endswith(("?", ".", "!")):
            return WHEN_UNSURE
    elif chance_of_end < LIKELY_END and len(said) > 1:
        return WHEN_TRAILING_OFF if chance_of_end < LIKELY_END / 50 else WHEN_UNSURE
    return AFTER_REQUEST if asks else AFTER_STATEMENT


def starts_afresh(text: str) -> bool:
    """Whether speech reads as a new turn, and not as more of the last one."""
    return words(text)[0] in _REQUESTS | _OPENERS | {"thanks", "thank", "never"}


def breaks_in(text: str, reply: str) -> bool:
    """Whether a word or two over a reply are meant to stop it. An echo has only the reply's words."""
    first = words(text)[0]
    return first in _STOPPERS | QUESTION_WORDS and first not in words(reply)


def joined(first: str, more: str) -> str:
    if not first or not more or starts_afresh(more):
        return f"{first} {more}".strip()
    return re.sub(r"[?.!…]+$", "", first) + " " + re.sub(r"^[A-Z](?=[a-z]| [a-z])(?<!I)", lambda m: m[0].lower(), more)
