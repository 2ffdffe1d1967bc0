"""Judges whether the page answers a question, and with which words."""

import json
import re
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from statistics import fmean

from aioverlay.backends.local.index import PageIndex
from aioverlay.backends.local.intent import wants_topic, wants_yes_or_no
from aioverlay.backends.local.keywords import names, terms
from aioverlay.backends.local.quoting import Quote, likeliest, quote, shared, whole
from aioverlay.backends.local.search import Ranking, rank
from aioverlay.engines.relevance import Judges

# Characters still to embed. A few are waited for; more, if words alone find no sure answer; and too many, never.
SOON_EMBEDDED, WORTH_WAITING = 20_000, 400_000
READ, READ_WITHIN = 4, 11.0  # passages, and how far below the best one's score
SHORT_WORDS = 7
# These were fitted on the tuning questions of the answers benchmark.
PLAIN_MARGIN, PLAIN_RANK, PLAIN_LEAD = 8.0, 3.0, 5.0
SECOND_OPINION, CONVICTION = 0.09, 0.5  # weights beside the reader's margin
SURE, WORDED, ANSWERS = 5.0, 4.0, 0.3
CERTAIN, YES, NO = 0.75, 1.3, -0.4  # what a short answer needs: a chance, or logits
UNRELATED = 0.2  # a similarity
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
    read: str = ""  # the passages that the verdict rests on
    score: float = 0.0


async def find(judges: Judges, index: PageIndex, question: str, context: str = "") -> Evidence:
    """`context` is the exchange before, for a question that leans on it."""
    if index.unembedded_chars > SOON_EMBEDDED:
        found = await _judge(judges, index, question, await rank(judges, index, question, context))
        if found.verdict is Verdict.PLAIN or found.score > SURE or index.unembedded_chars > WORTH_WAITING:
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
        and not _names_a_stranger(question, index)
    )
    return Evidence(Verdict.PLAIN if plain else Verdict.NOT_SAID, quoted, words, score=margin)


async def _judge(judges: Judges, index: PageIndex, question: str, ranking: Ranking) -> Evidence:
    generality = (ranking.meaning * _GENERAL).sum() + _GENERAL_BIAS
    nearness = 0 if _names_a_stranger(question, index) else max(0, ranking.similarity - UNRELATED)
    otherwise = Verdict.GENERAL if generality > 4 * nearness else Verdict.NOT_SAID
    best = ranking.best(READ, READ_WITHIN)
    read = index.excerpt(sorted(best))
    if not best or (otherwise is Verdict.GENERAL and ranking.top < NO_MATCH):
        return Evidence(otherwise, read=read)
    if wants_topic(question) and ranking.top > ON_TOPIC:
        return Evidence(Verdict.FOUND, whole(index.passages[best[0]]), read=read, score=ranking.top)
    if (skimmed := await skim(judges, index, question, ranking)).verdict is Verdict.PLAIN:
        return skimmed
    reading = await judges.reader.find(question, read)
    words = "" if reading.words.lower() in ("yes", "no") else reading.words
    passage = likeliest([index.passages[each] for each in best], question, words)
    quoted, score = quote(passage, question, words), reading.margin + SECOND_OPINION * ranking.top
    if wants_yes_or_no(question):  # of which the skimmer knows nothing
        leaning = fmean([await judges.reader.decide(question, text) for text in (read, quoted.labelled)])
        score += SECOND_OPINION * ranking.top + CONVICTION * (abs(leaning) - YES)
        answer, verdict = "Yes" if leaning > YES else "No" if leaning < NO else "", Verdict.FOUND
    else:
        score += SECOND_OPINION * skimmed.score
        answer = words if reading.chance > CERTAIN and _is_short_answer(words, quoted) else ""
        verdict = Verdict.PLAIN if answer and score > WORDED else Verdict.FOUND
    from_memory = generality > 0 and words and not shared(words, read)
    return Evidence(verdict if score > ANSWERS and not from_memory else otherwise, quoted, answer, read, score)


def _is_short_answer(words: str, quoted: Quote) -> bool:
    whole = re.search(rf"(?<!\w){re.escape(words)}(?!\w)", quoted.labelled)
    return bool(whole) and 0 < len(words.split()) <= SHORT_WORDS and not quoted.is_list


def _names_a_stranger(question: str, index: PageIndex) -> bool:
    """Asked how tall another tower is, the skimmer points to this one's height."""
    return any(name not in index.keywords for name in names(question))
