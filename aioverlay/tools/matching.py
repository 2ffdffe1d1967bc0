"""Finds the link or the tab that a few words name."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import TypeVar

from aioverlay.core.page import Link, Page
from aioverlay.tools.wording import FILLERS

T = TypeVar("T")


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", re.sub("['’]", "", plain))


def terms(text: str) -> list[str]:
    """The words that matter, without plurals."""
    every = words(text)
    return [word.removesuffix("s") if len(word) > 3 else word for word in every if word not in FILLERS] or every


def best(name: str, candidates: Iterable[tuple[str, T]]) -> T | None:
    """The first of the candidates whose label has all the words of `name` and the fewest others, or sounds so."""
    wanted = terms(name)
    spelling = SequenceMatcher(b="".join(wanted))
    winner, top = None, 0.0
    for label, candidate in candidates if wanted else ():
        words = terms(label)
        spelling.set_seq1("".join(words))
        if "".join(words) == "".join(wanted):
            return candidate
        if set(wanted) <= set(words):
            score = 1 + len(wanted) / len(words)
        elif spelling.real_quick_ratio() > 0.85 and re.findall(r"\d+", label) == re.findall(r"\d+", name):
            score = ratio if (ratio := spelling.ratio()) > 0.85 else 0
        else:
            continue
        if score > top:
            winner, top = candidate, score
    return winner


def find_link(page: Page, name: str) -> Link | None:
    """By its address or its label."""
    addressed = next((link for link in page.links if link.url == name), None)
    return addressed or best(name, ((link.label, link) for link in page.links))
