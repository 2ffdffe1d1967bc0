"""Where sentences end. The time taken grows in step with the text, whatever it holds."""

import re
from collections.abc import Iterator
from itertools import pairwise

from aioverlay.language import languages
from aioverlay.language.languages import ENGLISH, Language

LOOK_BACK = 24  # characters

# A run of stops is tried from its first only, and never given back.
_STOP = re.compile(r"""(?<![.!?…])[.!?…]++(?: ?»(?=\s)|["'’”“«)\]*_`])*+(?=\s++(\S))|[。！？](?=(.))""")
_LAST_WORD = re.compile(r"\b(\w+)\.$")
_INITIALS = re.compile(r"\b(?:[^\W\d]\.){2,}$")
_LIST_NUMBER = re.compile(r"(?:^|\n)\s*\d{1,3}\.$")
_NEXT_WORD = re.compile(r"\s+(\w+)\s")


def sentence_ends(text: str, language: str = ENGLISH) -> Iterator[int]:
    """The offset after each sentence that another follows."""
    spoken = languages.get(language)
    for stop in _STOP.finditer(text):
        end, following = stop.end(), stop[1] or stop[2]
        word = _NEXT_WORD.match(text, end)
        if not following.islower() and _ends(
            text[max(0, end - LOOK_BACK) : end], word[1] if word else following, spoken
        ):
            yield end


def sentences(text: str, language: str = ENGLISH) -> list[str]:
    ends = [0, *sentence_ends(text, language), len(text)]
    return [sentence for start, end in pairwise(ends) if (sentence := text[start:end].strip())]


def _ends(before: str, following: str, language: Language) -> bool:
    """Whether the stop that closes `before` ends a sentence, given the next word or its first character."""
    if not (last := _LAST_WORD.search(before)):
        return True
    word, words = last[1], language.words
    if _LIST_NUMBER.search(before) or word.lower() in words.titles:
        return False
    opens = following.lower() in words.grammar
    if _INITIALS.search(before):
        return opens
    if word.isdigit():  # It may be an ordinal: "am 3. Mai".
        return opens or len(word) > 2 or not language.ordinal_after
    if following[0].isdigit() and word.lower() in words.before_number:
        return False
    is_initial = len(word) == 1 and (word.isupper() or f"{word}. {following[0]}." in language.short)
    return not is_initial or (opens and len(following) > 1)
