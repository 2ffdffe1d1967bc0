"""Finds the passages that answer a question, and judges whether any does."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from enum import Enum, auto
from pathlib import Path

import numpy as np

from aioverlay.backends.local.index import PageIndex
from aioverlay.backends.local.intent import wants_name
from aioverlay.backends.local.keywords import names, terms
from aioverlay.engines.relevance import Judges

CANDIDATES = 6  # by words, and as many by meaning
# Passages still to embed. A few are waited for; more, if words alone find no sure answer; and too many, never.
SOON_EMBEDDED, WORTH_WAITING = 100, 1500
JUDGED = 3
# These were fitted on the tuning questions of the answers benchmark.
READER_WEIGHT, RANKER_WEIGHT = 0.6, 0.4
SURE, SURE_ENOUGH, DOUBTFUL, ANSWERS = 10.0, 5.0, 0.0, -4.0
NAMES_SOMEONE = -1.5  # any name nearby looks a little like the answer to "who"
CLOSE_RUNNER_UP = 2.5
BOILERPLATE, NO_NUMBER, PAIR = 5.0, 8.0, 3.0  # penalties
UNRELATED = 0.2

_WANTS_NUMBER = re.compile(r"\b(?:how many|(?:what|which) (?:year|date)|(?:phone|telephone) number)\b", re.I)
_NUMBER = re.compile(
    r"\d|\b(?:no|none|once|twice|single|both|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|dozen"
    r"|\w+teen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|billion)",
    re.I,
)

# A linear probe on a question's embedding: above zero, it makes sense without any page.
*_GENERAL, _GENERAL_BIAS = json.loads(Path(__file__).with_name("general_question.json").read_bytes())


class Verdict(Enum):
    ANSWERED = auto()
    NOT_SAID = auto()
    GENERAL = auto()  # the question is not about the page


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    best: int = 0
    likely: Sequence[int] = ()  # passages, the best among them
    words: str = ""  # of the best passage, that seem to be the answer
    similarity: float = 0.0
    score: float = -np.inf
    sure: bool = False  # enough for the answer to be heard before all of it has been checked


async def find(judges: Judges, index: PageIndex, question: str, context: str = "", *, hurry: bool = False) -> Evidence:
    """`context` is the exchange before, for a question that leans on it. A `hurry` settles sooner on one passage."""
    if index.unembedded > SOON_EMBEDDED:
        found = await _search(judges, index, question, context, hurry)
        if found.score > SURE or index.unembedded > WORTH_WAITING:
            return found
    await index.embed(judges.embedder)
    return await _search(judges, index, question, context, hurry)


async def _search(judges: Judges, index: PageIndex, question: str, context: str, hurry: bool) -> Evidence:
    (vector,) = await judges.embedder.embed([question])
    similarities = index.similarities(vector)
    similarity = float(similarities.max(initial=0))
    generality = (vector * _GENERAL).sum() + _GENERAL_BIAS
    otherwise = Verdict.GENERAL if generality > 4 * max(0, similarity - UNRELATED) else Verdict.NOT_SAID
    found = [*index.keywords.best(question, CANDIDATES), *np.argsort(-similarities)[:CANDIDATES].tolist()]
    near = index.keywords.best(f"{question} {context}", JUDGED) if context else []
    if not (found := list(dict.fromkeys(found + near))):
        return Evidence(otherwise)
    scores = await judges.ranker.score(question, [index.labelled[i] for i in found])
    ranks = {i: score - BOILERPLATE * index.passages[i].is_boilerplate for i, score in zip(found, scores, strict=True)}
    best = sorted(found, key=lambda i: -ranks[i] - CLOSE_RUNNER_UP * (i in near[:1]))[:JUDGED]
    judged: list[tuple[tuple[float, str], int]] = []
    for each in best:
        judged.append((await _judged(judges, question, index.labelled[each], ranks[each]), each))
        if judged[-1][0][0] > (SURE_ENOUGH if hurry else SURE):
            best = [i for i in best if i == each or (ranks[i] > ranks[each] - CLOSE_RUNNER_UP and not hurry)]
            break
    (score, words), top = max(judged)
    if ANSWERS < score < DOUBTFUL:  # the others would only mislead
        best = [top]
    elif score <= ANSWERS and (pair := index.with_next(best[0])):  # "The keeper stayed. ... She won a medal."
        together, words = await _judged(judges, question, index.excerpt(pair).removeprefix("# "), ranks[best[0]])
        score, top, best = together - PAIR, pair[1] if words in index.labelled[pair[1]] else pair[0], pair
    if (generality > 0 or score <= SURE_ENOUGH) and _names_a_stranger(question, index, best):
        return Evidence(Verdict.GENERAL if generality > 0 else Verdict.NOT_SAID)
    sure = score > SURE_ENOUGH and not (wants_name(question) and words == words.lower())
    answered = score > (NAMES_SOMEONE if wants_name(question) else ANSWERS)
    return Evidence(Verdict.ANSWERED if answered else otherwise, top, best, words, similarity, score, sure)


def _names_a_stranger(question: str, index: PageIndex, passages: Sequence[int]) -> bool:
    """Asked how tall another tower is, the judges point to this one's height. A near spelling may be a mishearing."""
    nearby = terms(index.excerpt(passages))
    named = names(question)
    return any(name not in index.keywords and not get_close_matches(name, nearby, 1, 0.7) for name in named)


async def _judged(judges: Judges, question: str, passage: str, rank: float) -> tuple[float, str]:
    """How surely the passage holds the answer, and its words that seem to be the answer."""
    words, margin = await judges.reader.find(question, passage)
    misfit = bool(_WANTS_NUMBER.search(question) and not _NUMBER.search(passage))
    score = READER_WEIGHT * margin + RANKER_WEIGHT * rank - NO_NUMBER * misfit
    if score <= SURE:  # or else the slowest judge could not change the verdict
        score += (await judges.checker.score(question, [passage]))[0]
    return score, words if margin > 0 else ""
