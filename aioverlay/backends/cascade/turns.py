"""Whether a sound was a turn, and whether the turn is over."""

import re

from aioverlay.core.text import words
from aioverlay.language import languages
from aioverlay.language.languages import ENGLISH

# Seconds of silence, from when the detector notices it, before the reply may begin.
AFTER_REQUEST = 0.18
AFTER_STATEMENT = 0.6
WHEN_UNSURE = 1.2
WHEN_TRAILING_OFF = 2.0

LIKELY_END = 0.005  # the language model's chance that a turn ends with its last word


def has_words(text: str, language: str = ENGLISH) -> bool:
    return not set(words(text)) <= languages.get(language).words.fillers


def patience(text: str, chance_of_end: float | None, language: str = ENGLISH) -> float:
    """How long to wait for more, given what has been said."""
    said, spoken = words(text), languages.get(language)
    known = spoken.words
    asks = text.endswith("?") or said[0] in _requests(language) or bool(known.question.intersection(said[:2]))
    unfinished = known.determiners | known.conjunctions | known.fillers | known.unfinished
    if text.endswith(("...", "…", ",", "-", "—")):
        return WHEN_TRAILING_OFF
    if len(said) == 1 and said[0] in known.stoppers | known.openers:
        return WHEN_UNSURE
    # "What is it made of?" and "Go on." may end on a preposition; "what is the name of" does not.
    is_whole = text.endswith("?") if said[0] in known.question else said[0] in known.requests and text.endswith(".")
    stranded = spoken.strands_prepositions and is_whole
    if said[-1] in unfinished or (said[-1] in known.prepositions and not stranded):
        return WHEN_TRAILING_OFF
    if len(said) == 2 and said[0] in known.stoppers | known.openers and said[1] not in known.requests:
        return WHEN_UNSURE
    if chance_of_end is None:
        if not text.endswith(("?", ".", "!")):
            return WHEN_UNSURE
    elif chance_of_end < LIKELY_END and len(said) > 1:
        return WHEN_TRAILING_OFF if chance_of_end < LIKELY_END / 50 else WHEN_UNSURE
    return AFTER_REQUEST if asks else AFTER_STATEMENT


def starts_afresh(text: str, language: str = ENGLISH) -> bool:
    """Whether speech reads as a new turn, and not as more of the last one."""
    known = languages.get(language).words
    return words(text)[0] in _requests(language) | known.stoppers | known.openers


def breaks_in(text: str, reply: str, language: str = ENGLISH) -> bool:
    """Whether a word or two over a reply are meant to stop it. An echo has only the reply's words."""
    first, known = words(text)[0], languages.get(language).words
    return first in known.stoppers | known.question | known.requests and first not in words(reply)


def joined(first: str, more: str, language: str = ENGLISH) -> str:
    if not first or not more or starts_afresh(more, language):
        return f"{first} {more}".strip()
    return re.sub(r"[?.!…]+$", "", first) + " " + re.sub(r"^[A-Z](?=[a-z]| [a-z])(?<!I)", lambda m: m[0].lower(), more)


def _requests(language: str) -> frozenset[str]:
    known = languages.get(language).words
    return known.question | known.auxiliaries | known.requests
