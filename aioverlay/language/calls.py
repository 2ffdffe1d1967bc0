"""Whether words call someone by name, as opposed to speaking of them."""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from aioverlay.language import languages
from aioverlay.language.languages import ENGLISH, Words

ALIKE = 0.8  # How close the spelling of what was heard must be to the name's.
MAX_NAME_WORDS = 3
MAX_OPENERS = 2
NOUN_PHRASE_WORDS = 3
# These are chances of a comma. The more easily the words join up with the name, the higher the one that a call needs.
FAINT, FAIR, LIKELY, CLEAR = 0.015, 0.1, 0.2, 0.6

_MARKS = " ,.!?:;…—-"
_WORD = re.compile(r"\w+(?:['’]\w+)?")
_BREAK = re.compile(r"\s*[,.!?:;…—-]")


def request_in(
    text: str,
    names: Sequence[str],
    language: str = ENGLISH,
    breaks: Mapping[int, float] | None = None,
    *,
    whole: bool = True,
) -> str | None:
    """The text without its call, or None if it has none. A call is a name that is set off from the sentence.

    A transcript may lack the commas that show it. `breaks` has the chance of one at each offset. Without that,
    the words alone decide, and more freely. If the speech is not `whole`, its last words may be cut and misheard,
    so only a clear call at its start counts.
    """
    known, found = languages.get(language).words, list(_WORD.finditer(text))
    said = [word[0].lower() for word in found]
    chances = [_comma_chance(text, word.end(), breaks or {}) for word in found]
    for start in range(len(said)):
        if not (count := _name_length(said[start : start + MAX_NAME_WORDS], names)):
            continue
        end = start + count
        before, after, rest = said[:start], said[end:], text[found[end - 1].end() :]
        lead, trail = chances[start - 1] if before else 1, chances[end - 1]
        opens = start <= MAX_OPENERS and (bool(after) or set(before) <= known.openers | known.fillers)
        if not whole and not (opens and after and trail >= CLEAR):
            continue
        is_set_off = _is_set_off(before, after, lead, trail, "?" in rest, known)
        if is_set_off or (breaks is None and _reads_as_call(before, after, "?" in rest, known)):
            return rest.lstrip(_MARKS) if opens else text[: found[start - 1].end()] + rest
    return None


def _comma_chance(text: str, offset: int, breaks: Mapping[int, float]) -> float:
    return max(LIKELY, breaks.get(offset, 1)) if _BREAK.match(text, offset) else breaks.get(offset, 0)


def _is_set_off(
    before: Sequence[str], after: Sequence[str], lead: float, trail: float, has_question: bool, known: Words
) -> bool:
    """`lead` and `trail` are the chances of a comma before the name and after it."""
    if before and before[-1] in known.people:  # "My boss, Ada"
        return False
    if not after:
        return lead >= FAINT or set(before) <= known.openers | known.fillers
    first = after[0]
    inverts = first in known.auxiliaries and not known.pronouns.isdisjoint(after[1:2])  # "Ada is it", not "Ada is late"
    asks, joins = first in known.question or inverts, first in known.conjunctions | known.prepositions
    is_request = first in known.orders or (asks and has_question)
    needed = 0 if first in known.orders else FAINT if is_request else FAIR if asks else CLEAR if joins else LIKELY
    if set(before) <= known.openers | known.fillers | known.stoppers:
        return trail >= needed
    if is_request:
        takes_a_name = known.prepositions | known.question | known.orders | known.requests
        may_greet = len(before) == 1 and before[0] not in takes_a_name  # "Hey" is easily misheard.
        return (lead >= FAINT and trail >= needed and max(lead, trail) >= FAIR) or (may_greet and trail >= FAIR)
    follows_noun = not known.determiners.isdisjoint(before[-NOUN_PHRASE_WORDS:])
    may_label = (follows_noun or joins) and first not in known.requests  # "The new one, Ada, is late", or a list
    return lead >= FAINT and trail >= needed and not may_label


def _reads_as_call(before: Sequence[str], after: Sequence[str], has_question: bool, known: Words) -> bool:
    """By the words alone, which is enough where all speech is answered anyway."""
    if not after:
        return len(before) > 2 and before[0] in known.requests and before[-1] not in known.grammar
    asks = after[0] in known.question or (after[0] in known.auxiliaries and has_question)
    is_hailed = bool(before) and after[0] not in known.grammar
    is_request = asks or after[0] in known.requests | known.stoppers
    return set(before) <= known.openers | known.fillers and (is_request or is_hailed)


def _name_length(said: Sequence[str], names: Sequence[str]) -> int:
    """How many of these first words make up a name, which a transcript may spell a little differently."""
    spellings = ["".join(_WORD.findall(name.lower())) for name in names]

    def likeness(words: Sequence[str]) -> float:
        return max((SequenceMatcher(None, "".join(words), spelling).ratio() for spelling in spellings), default=0)

    counts = (count for count in range(1, len(said) + 1) if not re.search("['’]s$", said[count - 1]))
    best, count = max(((likeness(said[:count]), count) for count in counts), default=(0, 0))
    return count if best >= ALIKE and best > likeness(said[1:count]) else 0  # A short word before it is no part of it.
