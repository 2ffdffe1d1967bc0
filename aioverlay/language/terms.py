"""Search terms: the stems of the words that carry meaning."""

import re
import unicodedata
from functools import lru_cache

import snowballstemmer

from aioverlay.language import languages
from aioverlay.language.languages import ENGLISH

_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, Lao, Japanese, Chinese and Korean
_TERM = re.compile(rf"([{_UNSPACED}]+)|([^\W\d_{_UNSPACED}]+|\d+)")


def language_of(text: str) -> str:
    return languages.identify(text, [ENGLISH], margin=1)


def terms(text: str, language: str = ENGLISH) -> list[str]:
    """A script that is written without spaces gives its pairs of characters."""
    found, stop_words = [], languages.get(language).words.grammar
    for unspaced, word in _TERM.findall(unicodedata.normalize("NFKC", text).lower()):
        if unspaced:
            found += [unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1))]
        elif word not in stop_words:
            found.append(word if word.isdigit() else _stem(word, language))
    return found


@lru_cache(100_000)
def _stem(word: str, language: str) -> str:
    if not 3 < len(word) < 30:
        return word
    return str(snowballstemmer.stemmer(languages.get(language).name.lower()).stemWord(word))
