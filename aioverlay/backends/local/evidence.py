"""Finds the passages that answer a question, and judges whether any does."""

import json
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np

from aioverlay.backends.local.index import PageIndex
from aioverlay.engines.relevance import Judges

CANDIDATES = 6  # by words, and as many by meaning
WORTH_WAITING = 1500  # passages still to embed; with more, go by words and by what is done
JUDGED = 3
# These were fitted on the tuning questions of the answers benchmark.
READER_WEIGHT, RANKER_WEIGHT = 0.6, 0.4
SURE, ANSWERS = 10.0, -4.0
CLOSE_RUNNER_UP = 2.5
UNRELATED = 0.2

# A linear probe on a question's embedding: above zero, it makes sense without any page.
*_GENERAL, _GENERAL_BIAS = json.loads(Path(__file__).with_name("general_question.json").read_bytes())


class Verdict(Enum):
    ANSWERED = auto()
    NOT_SAID = auto()
    GENERAL = auto()  # the question is not about the page


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    text: str = ""
    similarity: float = 0.0
    score: float = -np.inf


async def find(judges: Judges, index: PageIndex, question: str, context: str = "") -> Evidence:
    """`context` is the exchange before, for a question that leans on it."""
    if index.unembedded <= WORTH_WAITING:
        await index.embed(judges.embedder)
    (vector,) = await judges.embedder.embed([question])
    similarities = index.similarities(vector)
    similarity = float(similarities.max(initial=0))
    general = (vector * _GENERAL).sum() + _GENERAL_BIAS > 4 * max(0, similarity - UNRELATED)
    otherwise = Verdict.GENERAL if general else Verdict.NOT_SAID
    found = [*index.keywords.best(question, CANDIDATES), *np.argsort(-similarities)[:CANDIDATES].tolist()]
    near = index.keywords.best(f"{question} {context}", JUDGED) if context else []
    if not (found := list(dict.fromkeys(found + near))):
        return Evidence(otherwise)
    ranks = dict(zip(found, await judges.ranker.score(question, [index.labelled[i] for i in found]), strict=True))
    best = sorted(found, key=lambda i: -ranks[i] - CLOSE_RUNNER_UP * (i in near[:1]))[:JUDGED]
    score = -np.inf
    for place, each in enumerate(best, 1):
        (holds,) = await judges.checker.score(question, [index.labelled[each]])
        margin = await judges.reader.margin(question, index.labelled[each])
        score = max(score, holds + READER_WEIGHT * margin + RANKER_WEIGHT * ranks[each])
        if score > SURE:  # less text is quicker to read, and leaves less to get wrong
            best = best[:place] + [i for i in best[place:] if ranks[i] > ranks[best[0]] - CLOSE_RUNNER_UP]
            break
    return Evidence(Verdict.ANSWERED if score > ANSWERS else otherwise, index.excerpt(best), similarity, score)
