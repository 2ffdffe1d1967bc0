"""Judges whether the page answers a question, and with which words."""

import json
import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import Enum, auto
from pathlib import Path
from statistics import fmean

from aioverlay.answering.index import PageIndex
from aioverlay.answering.keywords import names, terms
from aioverlay.answering.passages import Passage
from aioverlay.backends.cascade.intent import wants_name, wants_number, wants_topic, wants_yes_or_no
from aioverlay.backends.cascade.numbers import stated
from aioverlay.backends.cascade.quoting import Quote, likeliest, quote, whole
from aioverlay.backends.cascade.search import Ranking, rank
from aioverlay.engines.relevance import Judges

WORTH_WAITING = 400_000  # characters still to embed, when words alone find no sure answer
READ, READ_WITHIN = 4, 11.0  # passages, and how far below the best one's score
SHORT_WORDS = 7
# These were fitted on the tuning questions of the answers benchmark.
PLAIN_MARGIN, PLAIN_RANK, PLAIN_LEAD = 8.0, 0.0, 5.0
RANKER_WEIGHT, CHECKER_WEIGHT, LEANING_WEIGHT = 0.12, 0.25, 0.5  # beside the reader's margin
SURE, ANSWERS, WRONG_KIND = 5.0, 1.4, 2.0
CERTAIN, YES, NO = 0.75, 1.3, -0.4  # what a short answer needs: a chance, or logits
UNRELATED, BY_MEANING, BY_RANK = 0.1, 3.0, 0.05  # a similarity, and the weights of nearness to the page
NO_MATCH, ON_TOPIC = -9.0, -2.0  # scores in the ranking

# A linear probe on a question's embedding: above zero, it makes sense without any page.
*_GENERAL, _GENERAL_BIAS = json.loads(Path(__file__).with_name("general_question.json").read_bytes())


class Verdict(Enum):
    PLAIN = auto()  # a few words of one passage answer it, beyond doubt
    FOUND = auto()
    NOT_SAID = auto()
    GENERAL = auto()  # the question is not about the page


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    quote: Quote = field(default_factory=Quote)
    answer: str = ""  # in short, if that is known
    read: str = ""  # the passages, if skimming one was not enough
    score: float = 0.0


async def find(judges: Judges, index: PageIndex, question: str, context: str = "") -> Evidence:
    """`context` is the exchange before, for a question that leans on it."""
    found = await _judge(judges, index, question, await rank(judges, index, question, context))
    if found.verdict is Verdict.PLAIN or found.score > SURE or not 0 < index.unembedded_chars < WORTH_WAITING:
        return found
    await index.embed(judges.embedder)
    return await _judge(judges, index, question, await rank(judges, index, question, context))


async def skim(judges: Judges, index: PageIndex, question: str, ranking: Ranking) -> Evidence:
    """A quick look at the best passage, which settles an easy question and guesses at any other."""
    if not ranking.scores:
        return Evidence(Verdict.NOT_SAID)
    passage = index.passages[ranking.best(1)[0]]
    words, margin = await judges.skimmer.find(question, passage.labelled)
    quoted = quote(passage, question, words)
    plain = (
        margin > PLAIN_MARGIN
        and ranking.top > PLAIN_RANK
        and len(ranking.best(2, PLAIN_LEAD)) == 1
        and _is_short_answer(words, quoted)
        and not set(terms(words)) <= set(terms(f"{question} {passage.heading}"))
        and not wants_yes_or_no(question)
        and not _names_a_stranger(question, index, ranking)
    )
    return Evidence(Verdict.PLAIN if plain else Verdict.NOT_SAID, quoted, words)


async def _judge(judges: Judges, index: PageIndex, question: str, ranking: Ranking) -> Evidence:
    best, stranger = ranking.best(READ, READ_WITHIN), _names_a_stranger(question, index, ranking)
    generality = (ranking.meaning * _GENERAL).sum() + _GENERAL_BIAS
    is_general = generality > _nearness(ranking, stranger)
    unanswered = Evidence(Verdict.GENERAL if is_general else Verdict.NOT_SAID, read=index.excerpt(sorted(best)))
    if not best or (generality > 0 and stranger) or (is_general and ranking.top < NO_MATCH):
        return unanswered
    if wants_topic(question) and ranking.top > ON_TOPIC:
        return Evidence(Verdict.FOUND, whole(index.passages[best[0]]), read=unanswered.read, score=ranking.top)
    if (skimmed := await skim(judges, index, question, ranking)).verdict is Verdict.PLAIN:
        return skimmed
    found = await _read(judges, [index.passages[each] for each in best], unanswered.read, question, ranking.top)
    return found if found.score > ANSWERS else unanswered


async def _read(judges: Judges, passages: list[Passage], read: str, question: str, rank: float) -> Evidence:
    """The likeliest answer in the passages, and a score for whether it is one."""
    reading = await judges.reader.find(question, read)
    words = "" if reading.words.lower() in ("yes", "no") else reading.words
    quoted = quote(likeliest(passages, question, words), question, words)
    score = reading.margin + RANKER_WEIGHT * rank
    if wants_yes_or_no(question):
        leaning = fmean([await judges.reader.decide(question, text) for text in (read, quoted.labelled)])
        score += RANKER_WEIGHT / 2 * rank + LEANING_WEIGHT * (abs(leaning) - YES)
        return Evidence(Verdict.FOUND, quoted, "Yes" if leaning > YES else "No" if leaning < NO else "", read, score)
    if (wants_number(question) and not stated(words)) or (wants_name(question) and words.islower()):
        score -= WRONG_KIND
    if words and score < SURE:
        score += CHECKER_WEIGHT * (await judges.checker.score(question, [quoted.labelled]))[0]
    answer = words if reading.chance > CERTAIN and _is_short_answer(words, quoted) else ""
    return Evidence(Verdict.PLAIN if answer and score > SURE else Verdict.FOUND, quoted, answer, read, score)


def _nearness(ranking: Ranking, stranger: bool) -> float:
    """The nearer a question is to the page, the more general it must look to be answered from memory."""
    by_meaning = 0 if stranger else max(0, ranking.similarity - UNRELATED)
    return BY_MEANING * by_meaning + BY_RANK * max(0, ranking.top - NO_MATCH)


def _is_short_answer(words: str, quoted: Quote) -> bool:
    whole = re.search(rf"(?<!\w){re.escape(words)}(?!\w)", quoted.labelled)
    return bool(whole) and 0 < len(words.split()) <= SHORT_WORDS and not quoted.is_list


def _names_a_stranger(question: str, index: PageIndex, ranking: Ranking) -> bool:
    """Asked how tall another tower is, the judges point to this one's height. A near spelling may be a mishearing."""
    nearby = terms(index.excerpt(ranking.best(READ)))
    return any(name not in index.keywords and not get_close_matches(name, nearby, 1, 0.7) for name in names(question))
