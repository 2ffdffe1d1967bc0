"""Fits the slot filler by gradient descent. `python -m benchmarks.fit_intents` runs it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from aioverlay.answering.intents.examples import Example
from aioverlay.answering.intents.likeness import Vectors
from aioverlay.answering.intents.slots import ABSENT, ROLES, UNKNOWN, Options, Slots, likelihoods, settled

EPOCHS, RATE = 8, 0.1
DROPOUT = 0.3  # The share of features that each step goes without, so that no answer rests on one alone.
LEAST_WEIGHT = 0.02


def fit(slots: Slots) -> dict[str, Vectors]:
    """Adagrad on the log-likelihood of the examples' arguments."""
    features = [list(slots.features(example.utterance)) for example in slots.examples]
    counts = Counter(name for words in features for name in {name for word in words for name in word})
    rows = {name: row for row, name in enumerate(sorted(name for name, count in counts.items() if count > 1))}
    cases = []
    for example, words in zip(slots.examples, features, strict=True):
        names = sorted({name for word in words for name in word if name in rows})
        has = np.array([[name in word for name in names] for word in map(set, words)], np.float32)
        options = slots.options(example.intent, example.utterance)
        cases.append(([rows[name] for name in names], has, options, [_right(each, example) for each in options]))
    weights = np.zeros((len(rows), slots.width), np.float32)
    squares, random = np.full_like(weights, 0.1), np.random.default_rng(0)
    for at in np.concatenate([random.permutation(len(cases)) for _ in range(EPOCHS)]):
        used, has, options, right = cases[at]
        has = has * (random.random(has.shape, np.float32) > DROPOUT) / (1 - DROPOUT)
        step = has.T @ _gradient(options, right, has @ weights[used])
        squares[used] += step**2
        weights[used] += RATE * step / np.sqrt(squares[used])
    weights[np.abs(weights) < LEAST_WEIGHT] = 0
    return {name: weights[row] for name, row in rows.items() if weights[row].any()}


def report(examples: Sequence[Example]) -> None:
    """Each fifth example is left out of a fit, and tried on it."""
    slots = Slots([example for n, example in enumerate(examples) if n % 5])
    weights, marks = fit(slots), defaultdict(list)
    for example in (each for each in examples[::5] if each.intent in slots.of):
        filled = settled(slots.guesses(example.intent, example.utterance, weights))
        wrong = filled is not None and str(sorted(filled.items())).lower() != _text(example)
        for row in example.intent, "(all)":
            marks[row].append((filled is not None, wrong))
    print(f"{'arguments of':16}{'left out':>9}{'settled':>9}{'wrongly':>9}")
    for row, marked in sorted(marks.items()):
        share, wrongly = np.mean(marked, axis=0)
        print(f"{row:16}{len(marked):9}{share:9.1%}{wrongly:9.1%}")


def _text(example: Example) -> str:
    return str(sorted(example.arguments.items())).lower()


def _right(options: Options, example: Example) -> int:
    """Where the example's value is among the options. A constant goes before the same word in the utterance."""
    value, values = example.arguments.get(options.slot.name, ABSENT), [each.casefold() for each in options.values]
    wanted = value.casefold() if isinstance(value, str) and value.casefold() in values else UNKNOWN
    return len(values) - 1 - values[::-1].index(wanted)


def _gradient(options: Sequence[Options], right: Sequence[int], scores: Vectors) -> Vectors:
    chances, gradient = likelihoods(options, scores), np.zeros_like(scores)
    for axis, (each, at) in enumerate(zip(options, right, strict=True)):
        expected = chances.sum(axis=tuple(other for other in range(len(options)) if other != axis))
        own = each.uses[at] - np.tensordot(expected, each.uses, 1)
        gradient[:, each.slot.columns] += own
        gradient[:, :ROLES] += own[:, :ROLES]
    return gradient
