"""Tells from the user's words whether a box should end up ticked, since a click only turns it over."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from aioverlay.tools import wording
from aioverlay.tools.matching import terms, words
from aioverlay.tools.translation import Cues


def wanted(said: str, label: str, cues: Cues) -> bool | None:
    """None if the words ask for neither state, as "Toggle it" does.

    The clause that names the box decides. If it has no verb, as in "Untick milk and sugar", the nearest with one does.
    """
    clauses = [
        list(clause)
        for part in re.split(r"[,;.!?]\s", said)
        for joins, clause in groupby(words(part), cues.joining.__contains__)
        if not joins
    ]
    shares = [len(set(terms(label)) & set(terms(" ".join(clause)))) for clause in clauses]
    here = max(range(len(clauses)), key=shares.__getitem__, default=0)
    rests = [_besides(clause, label) if share else clause for clause, share in zip(clauses, shares, strict=True)]
    for rest in (*reversed(rests[: here + 1]), *rests[here + 1 :]):
        on, off = _longest(cues.ticking, rest), _longest(cues.unticking, rest)
        if on or off:
            return on > off
        if cues.pressing.intersection(rest):
            return None
    if not any(shares):
        return None
    if (cues.denying | wording.UNTICKED).intersection(rests[here]):
        return False
    return set(rests[here]) <= cues.lead_ins | wording.FILLERS or None  # The label alone asks for what it says.


def _besides(clause: Sequence[str], label: str) -> list[str]:
    """In their order, with one of each of the label's words taken out."""
    own, rest = Counter(terms(word)[0] for word in words(label)), []
    for word in clause:
        own[term := terms(word)[0]] -= 1
        if own[term] < 0:
            rest.append(word)
    return rest


def _longest(phrases: Iterable[Sequence[str]], said: Sequence[str]) -> int:
    """The length of the longest phrase whose words were said in order, even with others between."""
    return max(
        (len(phrase) for phrase in phrases for rest in [iter(said)] if all(w in rest for w in phrase)), default=0
    )
