"""Biases a model towards the wording of a text, such as the page that a speaker is talking about."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from aioverlay.engines.decoder import Logits


class LogitBias:
    def __init__(self, ids: Sequence[int], token_bonus: float, pair_bonus: float) -> None:
        self._tokens, self._token_bonus, self._pair_bonus = sorted(set(ids)), token_bonus, pair_bonus
        self._following: defaultdict[int, list[int]] = defaultdict(list)
        for first, second in set(pairwise(ids)):
            self._following[first].append(second)

    def apply(self, logits: Logits, previous: int) -> None:
        logits[self._tokens] += self._token_bonus
        logits[self._following.get(previous, [])] += self._pair_bonus
