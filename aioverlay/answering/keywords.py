"""Finds texts by their words, with BM25."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from aioverlay.language.terms import language_of, terms

SATURATION, LENGTH_WEIGHT = 1.2, 0.5
MOST_COVERING = 100


class KeywordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self.language = language_of(" ".join(texts[:20]))
        self._places: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        lengths = []
        for index, text in enumerate(texts):
            lengths.append(len(found := terms(text, self.language)))
            for term, count in Counter(found).items():
                self._places[term].append((index, count))
        mean = sum(lengths) / len(lengths) if any(lengths) else 1
        self._damping = [SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / mean) for length in lengths]

    def scores(self, query: str) -> dict[int, float]:
        """Of the texts that have any of the query's terms."""
        scores: defaultdict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(query, self.language)):
            places = self._places.get(term, [])
            rarity = math.log(1 + (len(self._damping) - len(places) + 0.5) / (len(places) + 0.5))
            for index, times in places:
                scores[index] += rarity * times / (times + self._damping[index])
        return scores

    def best(self, query: str, count: int) -> list[int]:
        scores = self.scores(query)
        return heapq.nlargest(count, scores, key=scores.__getitem__)

    def covering(self, among: int) -> list[int]:
        """Some of the first `among` texts, each chosen for the most words that those before it lack.

        A word counts for more the more texts have it. So this finds an article's subjects, and a log's unusual lines.
        """
        weights = {term: math.log(1 + len(places)) for term, places in self._places.items() if term.isalpha()}
        words: list[list[str]] = [[] for _ in self._damping]
        gains = [0.0] * len(words)
        for term, weight in weights.items():
            for index, _ in self._places[term]:
                words[index].append(term)
                gains[index] += weight
        chosen: list[int] = []
        while len(chosen) < min(among, MOST_COVERING) and gains[best := max(range(among), key=gains.__getitem__)] > 0.1:
            chosen.append(best)
            for term in filter(weights.__contains__, words[best]):
                weight = weights.pop(term)
                for index, _ in self._places[term]:
                    gains[index] -= weight
        return chosen
