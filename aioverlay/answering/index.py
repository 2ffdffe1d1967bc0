"""A page, made searchable by its words at once and by its meaning in the background."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from aioverlay.answering.keywords import KeywordIndex
from aioverlay.answering.passages import Passage, passages
from aioverlay.engines.relevance import Embedder, Floats

BATCH = 2  # passages; small, so that a question never waits long behind them


class PageIndex:
    def __init__(self, text: str) -> None:
        self.passages = passages(text)
        self.labelled = [each.labelled for each in self.passages]
        self.keywords = KeywordIndex(self.labelled)
        self._vectors: Floats | None = None
        self._embedded = 0

    @property
    def unembedded_chars(self) -> int:
        return sum(map(len, self.labelled[self._embedded :]))

    async def embed(self, embedder: Embedder) -> None:
        """Cancelling keeps what is done."""
        while self._embedded < len(self.passages):
            start = self._embedded
            vectors = await embedder.embed(self.labelled[start : start + BATCH])
            if self._vectors is None:
                self._vectors = np.zeros((len(self.passages), vectors.shape[1]), np.float32)
            self._vectors[start : start + BATCH] = vectors
            self._embedded = max(self._embedded, start + len(vectors))

    def similarities(self, vector: Floats) -> Floats:
        """Of each passage that has been embedded."""
        if self._vectors is None:
            return vector[:0]
        return np.asarray(np.einsum("pd,d->p", self._vectors[: self._embedded], vector))  # BLAS would start threads

    def excerpt(self, indexes: Iterable[int]) -> str:
        """The passages, each under its heading."""
        lines: list[str] = []
        last: Passage | None = None
        for each in (self.passages[index] for index in indexes):
            if each.heading and (not last or last.heading != each.heading):
                lines.append(f"# {each.heading}")
            lines.append(each.text)
            last = each
        return "\n".join(lines)

    def best_excerpt(self, query: str, room: int, first: Iterable[int] = ()) -> str:
        """As many passages as fit in `room` characters: `first`, the opening, and those that match the query."""
        chosen = []
        for index in dict.fromkeys([*first, *range(len(self.passages))[:1], *self.keywords.best(query, room // 100)]):
            if (room := room - len(self.labelled[index])) > 0:
                chosen.append(index)
        return self.excerpt(sorted(chosen))


index_of = lru_cache(8)(PageIndex)
