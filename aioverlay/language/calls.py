"""Whether words call someone by name, as opposed to speaking of them."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from aioverlay.language import languages
from aioverlay.language.languages import ENGLISH, Words

ALIKE = 0.8  # How close the spelling of what was heard must be to the name's.
MAX_NAME_WORDS = 3
MAX_OPENERS = 2

_WORD = re.compile(r"\w+(?:['’]\w+)?")
_BREAK = re.compile(r"\s*[,.!?:;…—-]")


def request_in(text: str, names: Sequence[str], language: str = ENGLISH) -> str | None:
    """The text without its call, or None if it has none. A call opens the text or closes it."""
    known, found = languages.get(language).words, list(_WORD.finditer(text))
    said = [word[0].lower() for word in found]
    for start in range(min(MAX_OPENERS + 1, len(said))):
        if count := _name_length(said[start : start + MAX_NAME_WORDS], names):
            rest = text[found[start + count - 1].end() :]
            is_enclosed = start and _BREAK.match(text, found[start - 1].end()) and _BREAK.match(rest)
            if is_enclosed or _opens_with_call(said[:start], said[start + count :], rest, known):
                return rest.lstrip(" ,.!?:;…—-")
    for start in range(max(1, len(said) - MAX_NAME_WORDS), len(said)):
        before = found[start - 1].end()
        ends_order = start > 2 and said[0] in known.requests and said[start - 1] not in known.grammar
        if (ends_order or _BREAK.match(text, before)) and _name_length(said[start:], names) == len(said) - start:
            return text[:before] + text[found[-1].end() :]
    return None


def _opens_with_call(before: Sequence[str], after: Sequence[str], rest: str, known: Words) -> bool:
    """It weighs the words around a name: "Ada is late" speaks of her, and "Ada is it late?" to her."""
    following, is_set_off = "".join(after[:1]), bool(_BREAK.match(rest))
    asks = following in known.question or (following in known.auxiliaries and rest.endswith("?"))
    is_request = asks or following in known.requests | known.stoppers
    if set(before) <= known.openers | known.fillers:
        return not following or is_request or is_set_off or (bool(before) and following not in known.grammar)
    if before[0] in known.stoppers:  # "Thanks, Ada" and "Excuse me, Ada" may have lost their first comma.
        return is_set_off
    return len(before) == 1 and before[0] not in known.grammar and is_set_off and is_request  # A greeting, misheard.


def _name_length(said: Sequence[str], names: Sequence[str]) -> int:
    """How many of these first words make up a name, which a transcript may spell a little differently."""
    spellings = ["".join(_WORD.findall(name.lower())) for name in names]
    fits = [
        (SequenceMatcher(None, "".join(said[:count]), spelling).ratio(), count)
        for count in range(1, len(said) + 1)
        for spelling in spellings
        if not re.search("['’]s$", said[count - 1])
    ]
    likeness, count = max(fits, default=(0, 0))
    return count if likeness >= ALIKE else 0
