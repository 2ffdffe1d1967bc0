"""Fits the model of frames by gradient descent. `python -m benchmarks.fit_intents` runs it."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from aioverlay.answering.intents.examples import Example
from aioverlay.answering.intents.frames import CLASSES, NAMED_BY, features, framed
from aioverlay.answering.intents.likeness import Vectors, words
from aioverlay.answering.intents.slots import split
from aioverlay.language import languages

EPOCHS, RATE, MEANING_RATE = 10, 0.08, 0.3
DROPOUT = 0.3
PADDED = 0.5  # the share of orders that are also shown after other words
ORDER_WEIGHT = 2  # Orders are few among the examples, but not among the requests that name a thing on the page.
WRITTEN_WEIGHT = 2  # of a frame that was written as one
LEAST_WEIGHT = 0.03
DRAWS, LONGEST_NAME, OTHER_TEXTS = 3, 3, 12

Case = tuple[str, str, float]  # a frame, its class and its weight


def cases_of(examples: Sequence[Example], written: Sequence[Example]) -> list[Case]:
    """No frame is a case twice, and that of an order is never one of something else."""
    draw = random.Random(0)
    drawn = {frame: 1.0 for example in examples for frame in _other_frames(example, draw)}
    examples = [*examples, *_with_other_texts(examples, draw)]
    orders = {(frame, name): 1.0 for example in examples for frame, name in _order_frames(example)}
    orders |= {(each.utterance, each.intent): WRITTEN_WEIGHT for each in written}
    texts = [each.arguments["text"] for each in examples if each.intent == "type_text"]
    for frame, name in list(orders):  # Words that are new must not be a sign that a frame is no order.
        if name != "none" and len(split(frame)) > 2 and draw.random() < PADDED:
            orders[f"{draw.choice(texts)}, {frame}", name] = 0.5
    taken = {words(frame) for frame, _ in orders}
    cases = [
        (frame, name, weight * (1 if name == "none" else ORDER_WEIGHT)) for (frame, name), weight in orders.items()
    ]
    return cases + [(frame, "none", weight) for frame, weight in drawn.items() if words(frame) not in taken]


def fit(cases: Sequence[Case], project: Callable[[Sequence[str]], Vectors]) -> tuple[dict[str, Vectors], Vectors]:
    """Adagrad on the log-likelihood. It gives the weights of the features, and those of the meaning."""
    named, points = [features(frame) for frame, _, _ in cases], project([frame for frame, _, _ in cases])
    counts = Counter(name for names in named for name in names)
    rows = {name: row for row, name in enumerate(sorted(name for name, count in counts.items() if count > 1))}
    has = [np.array([rows[name] for name in names if name in rows]) for names in named]
    weights, by_meaning = (np.zeros((size, len(CLASSES)), np.float32) for size in (len(rows), points.shape[1]))
    squares, meaning_squares, draw = weights + 0.1, by_meaning + 0.1, np.random.default_rng(0)
    for at in np.concatenate([draw.permutation(len(cases)) for _ in range(EPOCHS)]):
        used, (_, name, weight) = has[at][draw.random(len(has[at])) > DROPOUT], cases[at]
        scores = weights[used].sum(axis=0) / (1 - DROPOUT) + points[at] @ by_meaning
        odds = np.exp(scores - scores.max())
        step = weight * (np.equal(CLASSES, name) - odds / odds.sum())
        squares[used] += step**2
        weights[used] += RATE * step / np.sqrt(squares[used])
        meaning_squares += (meaning_step := np.outer(points[at], step)) ** 2
        by_meaning += MEANING_RATE * meaning_step / np.sqrt(meaning_squares)
    return {name: weights[row] for name, row in rows.items() if np.abs(weights[row]).max() > LEAST_WEIGHT}, by_meaning


def _with_other_texts(examples: Sequence[Example], draw: random.Random) -> Iterator[Example]:
    """Anything may be typed, so the shorter the rest of an order is, the more texts it is shown with."""
    typing = [each for each in examples if each.intent == "type_text" and each.arguments["text"] in each.utterance]
    for example in typing:
        own = example.arguments["text"]
        rest = max(1, len(split(example.utterance)) - len(split(f"{own} {example.arguments['target']}")))
        for text in (other.arguments["text"] for other in draw.sample(typing, OTHER_TEXTS // rest**2)):
            yield Example(example.intent, example.utterance.replace(own, text), {**example.arguments, "text": text})


def _order_frames(example: Example) -> Iterator[tuple[str, str]]:
    """What sets a menu would also fill a field of that name."""
    said, spans = split(example.utterance), _spans(example)
    if span := spans.get(NAMED_BY.get(example.intent, "")):
        yield framed(said, span), example.intent
        if example.intent == "select_option" and (menu := spans.get("target")) and not set(menu) & set(span):
            yield framed(said, span, menu), example.intent
            yield framed(said, menu), "type_text"


def _other_frames(example: Example, draw: random.Random) -> Iterator[str]:
    """Any other words, or part of a name, might name a thing on some page. The request is no order about that."""
    said, spans = split(example.utterance), _spans(example)
    small = {word for code in languages.CODES for word in languages.get(code).words.grammar}
    places = range(len(said))
    if example.intent in NAMED_BY:
        places = spans.get("text") or spans.get(NAMED_BY[example.intent], range(0))
    free = {at for at in places if said[at].casefold().strip(",.?") not in small and (at or len(said) < 4)}
    runs = [run for at in sorted(free) for size in range(LONGEST_NAME) if {*(run := range(at, at + size + 1))} <= free]
    if example.intent in NAMED_BY and "text" not in spans:
        runs = draw.sample(parts := [run for run in runs if {*run} < free], min(1, len(parts)))
    for span in draw.sample(runs, min(DRAWS, len(runs))):
        other = draw.choice(runs)
        beside = other if draw.random() < 1 / DRAWS and not {*other} & {*span} else range(0)
        if len(span) + len(beside) < len(said):
            yield framed(said, span, beside)


def _spans(example: Example) -> dict[str, range]:
    """Where the arguments are, of those that are among the words."""
    said, found = [words(word) for word in split(example.utterance)], {}
    for name, value in example.arguments.items():
        wanted = [words(word) for word in split(str(value))]
        for at in range(len(said)):
            if said[at : at + len(wanted)] == wanted:
                found[name] = range(at, at + len(wanted))
    return found
