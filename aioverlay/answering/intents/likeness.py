"""How like each example an utterance is, in meaning and in wording. This is the classifier's kernel."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]

MAX_CHARS = 1000


def words(utterance: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", utterance[:MAX_CHARS].casefold()))


def meanings(embed: Embed, utterances: Sequence[str]) -> Vectors:
    """Capitals and a final stop are left out, since speech recognition adds them and typists do not."""
    return embed([utterance[:MAX_CHARS].lower().strip(".! \n") for utterance in utterances])


class Likeness:
    """Embeddings put "up" beside "down" and a command beside a question about it, so shared wording counts too.

    `centre` and `axes` project an embedding onto fewer dimensions, and `points` are the examples so projected.
    """

    def __init__(self, utterances: Sequence[str], centre: Vectors, axes: Vectors, points: Vectors) -> None:
        self._centre, self._axes, self._points = centre, axes, unit(points)
        self._overlaps = [(weight, Overlap(utterances, grams)) for grams, weight in _WORDING.items()]

    def projected(self, meaning: Vectors) -> Vectors:
        return unit((meaning - self._centre) @ self._axes)

    def to(self, utterance: str, meaning: Vectors) -> Vectors:
        near = np.exp(self._points @ self.projected(meaning) - 1)
        return np.asarray(near + sum(weight * each.to(utterance) for weight, each in self._overlaps), np.float32)


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


class Overlap:
    """The cosine between an utterance's set of n-grams and each example's, by an inverted index."""

    def __init__(self, utterances: Sequence[str], grams: Callable[[Sequence[str]], set[str]]) -> None:
        sets = [grams(words(utterance)) for utterance in utterances]
        holders = defaultdict(list)
        for n, held in enumerate(sets):
            for gram in held:
                holders[gram].append(n)
        self._grams, self._sizes = grams, np.array([len(held) for held in sets])
        self._holders = {gram: np.array(rows) for gram, rows in holders.items()}

    def to(self, utterance: str) -> Vectors:
        grams, shared = self._grams(words(utterance)), np.zeros(len(self._sizes), np.float32)
        for gram in grams & self._holders.keys():
            shared[self._holders[gram]] += 1
        return np.asarray(shared / np.sqrt(self._sizes * max(len(grams), 1)))


def word_grams(said: Sequence[str]) -> set[str]:
    return {*said, *map(" ".join, pairwise(["^", *said, "$"]))}


def letter_grams(said: Sequence[str]) -> set[str]:
    """These match across typing mistakes and inflections."""
    marked = [f"<{word}>" for word in said]
    return {word[at : at + size] for word in marked for size in (3, 4) for at in range(len(word) - size + 1)}


def openings(said: Sequence[str]) -> set[str]:
    """The first words say most about whether a sentence orders or asks."""
    return {" ".join(said[:size]) for size in (1, 2, 3)}


_WORDING = {word_grams: 0.15, letter_grams: 0.15, openings: 0.1}  # Meaning weighs 1. Chosen by cross-validation.
