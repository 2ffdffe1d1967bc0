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
LIKELY = 0.05  # This chance of a comma sets a name off. Inside a phrase, the chance is seldom over 0.003.
FAINT = 0.003  # The same, before a last word that was taken for a common noun, where a comma is far less expected.

_MARKS = " ,.!?:;…—-"
_WORD = re.compile(r"\w+(?:['’]\w+)?")
_BREAK = re.compile(r"\s*[,.!?:;…—-]")


def request_in(
    text: str, names: Sequence[str], language: str = ENGLISH, breaks: Mapping[int, float] | None = None
) -> str | None:
    """The text without its call, or None if it has none. A call is a name that is set off from the sentence.

    A transcript may lack the commas that show it. `breaks` has the chance of one at each offset. Without that,
    the words alone decide, and more freely.
    """
    known, found = languages.get(language).words, list(_WORD.finditer(text))
    said = [word[0].lower() for word in found]
    chances = [1.0 if _BREAK.match(text, word.end()) else (breaks or {}).get(word.end(), 0.0) for word in found]
    for start in range(len(said)):
        if not (count := _name_length(said[start : start + MAX_NAME_WORDS], names)):
            continue
        end = start + count
        before, following, rest = said[:start], "".join(said[end : end + 1]), text[found[end - 1].end() :]
        lead, trail = chances[start - 1] if before else 0, chances[end - 1]
        is_hailed = bool(before) and set(before) <= known.openers and following not in known.grammar
        opens = _opens_with_call(before, following, rest, trail, known) or (is_hailed and breaks is None)
        if opens and start <= MAX_OPENERS:
            return rest.lstrip(_MARKS)
        if following:
            is_call = min(lead, trail) >= LIKELY and not _may_label(before, following, rest, known)
        else:
            is_noun = text[found[start].start() : found[-1].end()] in map(str.lower, names)
            ends_order = start > 2 and said[0] in known.requests and said[start - 1] not in known.grammar
            is_call = lead >= (FAINT if is_noun else LIKELY) or (ends_order and breaks is None)
        if is_call:
            return rest.lstrip(_MARKS) if following and start <= MAX_OPENERS else text[: found[start - 1].end()] + rest
    return None


def _opens_with_call(before: Sequence[str], following: str, rest: str, trail: float, known: Words) -> bool:
    """It weighs the words around a name: "Ada is late" speaks of her, and "Ada is it late?" to her."""
    asks = following in known.question or (following in known.auxiliaries and rest.endswith("?"))
    is_request = asks or following in known.requests | known.stoppers
    if set(before) <= known.openers | known.fillers:
        return not following or is_request or trail >= LIKELY
    if before[0] in known.stoppers:  # "Thanks, Ada" and "Excuse me, Ada" may have lost their first comma.
        return trail >= LIKELY
    return len(before) == 1 and before[0] not in known.grammar and trail == 1 and is_request  # A greeting, misheard.


def _may_label(before: Sequence[str], following: str, rest: str, known: Words) -> bool:
    """Commas also set off a name that explains a noun or is in a list: "My boss, Ada, is late"."""
    asks = following in known.question | known.auxiliaries and rest.endswith("?")
    follows_noun = not known.determiners.isdisjoint(before[-NOUN_PHRASE_WORDS:])
    return (follows_noun or following in known.conjunctions) and not asks and following not in known.requests


def _name_length(said: Sequence[str], names: Sequence[str]) -> int:
    """How many of these first words make up a name, which a transcript may spell a little differently."""
    spellings = ["".join(_WORD.findall(name.lower())) for name in names]

    def likeness(words: Sequence[str]) -> float:
        return max((SequenceMatcher(None, "".join(words), spelling).ratio() for spelling in spellings), default=0)

    counts = (count for count in range(1, len(said) + 1) if not re.search("['’]s$", said[count - 1]))
    best, count = max(((likeness(said[:count]), count) for count in counts), default=(0, 0))
    return count if best >= ALIKE and best > likeness(said[1:count]) else 0  # A short word before it is no part of it.
