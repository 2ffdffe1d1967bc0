"""Finds the link, control, heading or tab that a few words name."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from typing import TypeVar

from aioverlay.tools.wording import FILLERS, KINDS, ORDINALS

T = TypeVar("T")

ALIKE = 0.85  # how close two spellings must be
LEAST_LETTERS = 5  # A letter more or less makes another word of a shorter one, as with "bank" and "blank".


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", re.sub("['’]", "", plain))


def terms(text: str) -> list[str]:
    """The words that matter, without plurals."""
    every = words(text)
    return [word.removesuffix("s") if len(word) > 3 else word for word in every if word not in FILLERS] or every


def label_words(text: str) -> list[str]:
    """As `terms`, but a last small word stays, since it tells "Sign in" from "Sign up"."""
    last = words(text)[-1:]
    kept = terms(text)
    return kept + last if last and last[0] in FILLERS and kept[-1:] != last else kept


def closest(name: str, candidates: Iterable[tuple[str, T]], context: Callable[[T], str] = lambda _: "") -> list[T]:
    """All whose labels fit `name` in the best way that any does, the shortest label first.

    `context` gives the words around a candidate, which `name` may use to tell it from its like.
    """
    whole = label_words(name)
    tries = [whole, bare] if (bare := [word for word in whole if word not in KINDS]) and bare != whole else [whole]
    fits = [
        (max((_fit(wanted, label, context(candidate)), -n) for n, wanted in enumerate(tries)), len(label), candidate)
        for text, candidate in (candidates if whole else ())
        if (label := label_words(text))
    ]
    top = max((fit for fit, _, _ in fits), default=(0, 0))
    found = [candidate for fit, _, candidate in sorted(fits, key=lambda each: each[1]) if fit == top and top[0]]
    return list({id(candidate): candidate for candidate in found}.values())


def _fit(wanted: list[str], label: list[str], context: str) -> float:
    """The same words are best, then some of the label's, then more than it has, and last a like spelling."""
    if "".join(wanted) == "".join(label):
        return 5
    if set(wanted) <= set(label):
        return 4
    if set(wanted) & set(label) and set(wanted) <= {*label, *terms(context)}:
        return 3
    if set(label) <= set(wanted) and 2 * len(label) >= len(wanted):
        return 2 + len(label) / (len(label) + len(wanted))
    if ratio := _likeness("".join(label), "".join(wanted)):
        return ratio
    return ALIKE if all(any(_likeness(own, word) for own in label) for word in wanted) else 0


def _likeness(one: str, other: str) -> float:
    """How close two spellings are, or 0 if they are far apart, too short to tell, or differ in a number."""
    if min(len(one), len(other)) < LEAST_LETTERS:
        return float(one == other)
    spelling = SequenceMatcher(a=one, b=other)
    if spelling.real_quick_ratio() < ALIKE or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return 0
    return ratio if (ratio := spelling.ratio()) > ALIKE else 0


def best(name: str, candidates: Iterable[tuple[str, T]]) -> T | None:
    return next(iter(closest(name, candidates)), None)


def by_ordinal(name: str) -> tuple[int | None, str]:
    """For "the second Delete", (1, "delete")."""
    first, *rest = terms(name) or [""]
    return (ORDINALS.index(first), " ".join(rest)) if first in ORDINALS and rest else (None, name)
