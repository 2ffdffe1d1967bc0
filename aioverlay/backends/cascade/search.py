"""Ranks a page's passages for a question: candidates by words and by meaning, then each scored against it."""

from dataclasses import dataclass

import numpy as np

from aioverlay.answering.index import PageIndex
from aioverlay.engines.relevance import Floats, Judges

SOON_EMBEDDED = 20_000  # characters; more are not waited for
CANDIDATES = 6  # by words, and as many by meaning
NEAR = 3  # more, that also match the exchange before
MEANING, CONTEXT, BOILERPLATE = 8.0, 2.5, -5.0  # added to the ranker's logits


@dataclass(frozen=True)
class Ranking:
    scores: dict[int, float]  # by passage, the best first
    meaning: Floats  # the question's
    similarity: float  # of the passage nearest to that

    def best(self, count: int, within: float = np.inf) -> list[int]:
        """Those that score `within` so much of the first."""
        return [each for each, score in self.scores.items() if score > self.top - within][:count]

    @property
    def top(self) -> float:
        return next(iter(self.scores.values()), -np.inf)


async def rank(judges: Judges, index: PageIndex, question: str, context: str = "") -> Ranking:
    """`context` is the exchange before, for a question that leans on it."""
    if index.unembedded_chars <= SOON_EMBEDDED:
        await index.embed(judges.embedder)
    (meaning,) = await judges.embedder.embed([question])
    near = index.keywords.best(f"{question} {context}", NEAR) if context else []
    by_meaning = np.argsort(-index.similarities(meaning))[:CANDIDATES].tolist()
    found = list(dict.fromkeys([*index.keywords.best(question, CANDIDATES), *by_meaning, *near]))
    if not found:
        return Ranking({}, meaning, 0.0)
    texts = [index.labelled[each] for each in found]
    alike = np.einsum("pd,d->p", await judges.embedder.embed(texts), meaning)
    scores = MEANING * alike + await judges.ranker.score(question, texts)
    scores += [CONTEXT * (each in near[:1]) + BOILERPLATE * index.passages[each].is_boilerplate for each in found]
    ranked = {found[place]: float(scores[place]) for place in np.argsort(-scores)}
    return Ranking(ranked, meaning, float(alike.max()))
