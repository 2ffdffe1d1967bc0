"""Finds passages by their words, with BM25."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from snowballstemmer.english_stemmer import EnglishStemmer

SATURATION, LENGTH_WEIGHT = 1.2, 0.5
COMMON = frozenset(
    re.findall(
        r"\w+",
        """a about also am an and any are as at be been but by can could did do does for from get had has have he her
        here him his how i if in into is it its just know like many may me much must my of on or our page please s say
        says shall she should so some t tell than that the their them then there these they this those to us was we
        were what when where which who whom whose why will with would you your""",
    )
)
_DATE = re.compile(r"\w+days?|(?:Jan|Febr)uary|March|April|May|June|July|August|(?:Septem|Octo|Novem|Decem)ber")


@lru_cache(100_000)
def _stem(word: str) -> str:
    return str(EnglishStemmer().stemWord(word)) if 3 < len(word) < 30 else word


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    return [_stem(word) for word in re.findall(r"[^\W\d_]+|\d+", text.lower()) if word not in COMMON]


def names(text: str) -> list[str]:
    """The stems of words with a capital in mid-sentence. Days and months are none, as a range implies some."""
    capitalised = re.findall(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b", text)
    return terms(" ".join(word for word in capitalised if not _DATE.fullmatch(word)))


class KeywordIndex:
    def __init__(self, texts: Iterable[str]) -> None:
        self._places: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        lengths = []
        for index, text in enumerate(texts):
            lengths.append(len(found := terms(text)))
            for term, count in Counter(found).items():
                self._places[term].append((index, count))
        mean = sum(lengths) / len(lengths) if any(lengths) else 1
        self._damping = [SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / mean) for length in lengths]

    def __contains__(self, term: object) -> bool:
        return term in self._places

    def best(self, query: str, count: int) -> list[int]:
        scores: defaultdict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(query)):
            places = self._places.get(term, [])
            rarity = math.log(1 + (len(self._damping) - len(places) + 0.5) / (len(places) + 0.5))
            for index, times in places:
                scores[index] += rarity * times / (times + self._damping[index])
        return heapq.nlargest(count, scores, key=scores.__getitem__)
