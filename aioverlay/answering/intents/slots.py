"""Slot filling: finds a command's arguments among its own words, by a log-linear model over spans of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from aioverlay.answering.intents.examples import Example
from aioverlay.answering.intents.labels import CHOICES, label_of
from aioverlay.answering.intents.likeness import Vectors
from aioverlay.language import languages

MAX_WORDS = 30
GUESSES = 8
SURE = 0.9  # A less likely guess is not acted on.
LEAST_USES = 3  # of a value that is not among the words, such as "submit" for "send it"
LEAST_PART = 4  # letters in each of two words that were run together
ABSENT, UNKNOWN = "", "?"  # An argument is left out, or it takes a language model to write it, as a number does.
ROLES = 3  # A word may begin a span, lie within it, and end it.
_WORD = re.compile(r"\b\w['’](?=\w)|\S+")
_MARKS, _QUOTES = ".,;:!?¿¡ ", "\"'“”‘’„«» "


@dataclass(frozen=True)
class Guess:
    arguments: dict[str, str]
    chance: float


@dataclass(frozen=True)
class Slot:
    """An argument of an intent. Its `columns` of the weights are one for each role, then one for each constant."""

    name: str
    constants: list[str]
    columns: list[int]


@dataclass(frozen=True)
class Options:
    """The values that a slot may take. `uses[value, word, column]` is 1 where that word's score counts for it."""

    slot: Slot
    values: list[str]
    uses: Vectors

    def only(self, value: str) -> "Options":
        rows = [row for row, each in enumerate(self.values) if each == value]
        return Options(self.slot, [value] * len(rows), self.uses[rows])


class Slots:
    """The slots and the features that the examples give rise to. Weights have a row for each feature.

    The first columns of the weights are roles that all slots share, so that a rare intent learns from the others.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        free = {example.intent for example in examples if label_of(example).arguments is None}
        self.examples = [example for example in examples if example.intent in free]
        constants: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        carriers: Counter[str] = Counter()
        for example in self.examples:
            carriers.update(set(_bare(example.utterance)) - set(_bare(" ".join(map(str, example.arguments.values())))))
            for name, value in example.arguments.items():
                implied = name in CHOICES or str(value).casefold() not in example.utterance.casefold()
                constants[example.intent, name][str(value)] += implied and str(value).isalpha()
        self._carriers = {word for word, count in carriers.items() if count > 1}
        self._openings = Counter((example.intent, _bare(example.utterance)[0]) for example in self.examples)
        self.of: dict[str, list[Slot]] = defaultdict(list)
        self.width = ROLES
        for (intent, name), uses in constants.items():
            values = [ABSENT, UNKNOWN, *(value for value, count in uses.items() if count >= LEAST_USES)]
            start, self.width = self.width, self.width + ROLES + len(values)
            self.of[intent].append(Slot(name, values, list(range(start, self.width))))

    def guesses(self, intent: str, utterance: str, weights: dict[str, Vectors], target: str = "") -> list[Guess]:
        """The likeliest arguments, the best first. Those that take a language model are left out.

        `target` is the words that are known to be that argument.
        """
        if not (intent in self.of and 0 < len(_bare(utterance)) <= MAX_WORDS):
            return []
        utterance = self._parted(intent, utterance.strip())
        zero = np.zeros(self.width, np.float32)
        scores = np.array([sum((weights.get(name, zero) for name in word), zero) for word in self.features(utterance)])
        options = self.options(intent, utterance)
        if target:
            options = [each.only(_trimmed(target)) if each.slot.name == "target" else each for each in options]
        if not all(each.values for each in options):
            return []
        chances, totals = likelihoods(options, scores), defaultdict[tuple[tuple[str, str], ...], float](float)
        # A constant that stands alone may miss the sense of a word that is new.
        familiar = self._carriers.union(*(slot.constants for slot in self.of[intent])).issuperset(_bare(utterance))
        for place in zip(*np.unravel_index(np.argsort(-chances, axis=None)[:GUESSES], chances.shape), strict=True):
            chosen = [(each.slot, each.values[at]) for each, at in zip(options, place, strict=True)]
            filled = {slot.name: value for slot, value in chosen if value != ABSENT}
            copies = any(value not in slot.constants for slot, value in chosen)
            if filled and UNKNOWN not in filled.values() and (copies or familiar):
                totals[tuple(filled.items())] += float(chances[place])
        return sorted((Guess(dict(each), chance) for each, chance in totals.items()), key=lambda each: -each.chance)

    def options(self, intent: str, utterance: str) -> list[Options]:
        found = list(_WORD.finditer(utterance))
        spans = [(first, last) for first in range(len(found)) for last in range(first, len(found))]
        options = []
        for slot in self.of[intent]:
            own = [] if slot.name in CHOICES else spans
            uses = np.zeros((len(own) + len(slot.constants), len(found), len(slot.columns)), np.float32)
            for row, (first, last) in enumerate(own):
                uses[row, first, 0] = uses[row, first : last + 1, 1] = uses[row, last, 2] = 1
            for n in range(len(slot.constants)):
                uses[len(own) + n, :, ROLES + n] = 1 / len(found) ** 0.5
            texts = [_trimmed(utterance[found[first].start() : found[last].end()]) or UNKNOWN for first, last in own]
            options.append(Options(slot, [*texts, *slot.constants], uses))
        return options

    def features(self, utterance: str) -> Iterator[list[str]]:
        """Each word's. A word that commands seldom have outside their arguments goes by its class."""
        written, bare = _WORD.findall(utterance), _bare(utterance)
        kept = ["^", "^", *(word if word in self._carriers else "*" for word in bare), "$", "$"]
        classes = ["^", "^", *map(self._class, bare), "$", "$"]
        shapes = ["^", "^", *map(_shape, written), "$", "$"]
        for at, word in enumerate(bare, 2):
            near = [f"{name}{by}={row[at + by]}" for name, row in (("w", kept), ("c", classes)) for by in range(-2, 3)]
            near += [f"s{by}={shapes[at + by]}" for by in (-1, 0, 1)]
            for first, last in (-2, -1), (-1, 0), (0, 1), (1, 2), (-1, 1):
                near += [f"w{first}{last}={' '.join(kept[at + first : at + last + 1])}"]
                near += [f"c{first}{last}={' '.join(classes[at + first : at + last + 1])}"]
            around = {f"<{each}" for each in kept[2:at]} | {f">{each}" for each in kept[at + 1 : -2]}
            yield ["any", f"start={word[:4]}", f"end={word[-3:]}", f"last={word[-2:]}", *near, *sorted(around)]

    def _parted(self, intent: str, utterance: str) -> str:
        """Speech recognition may run the verb into the next word, as in "Typefish pie", which would then be lost."""
        if (first := _bare(utterance)[0]) not in self._carriers and first.isalpha():
            for cut in range(len(first) - LEAST_PART, LEAST_PART - 1, -1):
                if self._openings[intent, first[:cut]] >= LEAST_USES:
                    return f"{utterance[:cut]} {utterance[cut:]}"
        return utterance

    def _class(self, word: str) -> str:
        for name in ("determiners", "prepositions", "pronouns", "conjunctions", "auxiliaries"):
            if any(word in getattr(languages.get(code).words, name) for code in languages.CODES):
                return name[:3]
        return "carrier" if word in self._carriers else "*"


def settled(guesses: Sequence[Guess]) -> dict[str, str] | None:
    return next((guess.arguments for guess in guesses if guess.chance > SURE), None)


def likelihoods(options: Sequence[Options], scores: Vectors) -> Vectors:
    """The chance of each filling, with an axis for each slot. No two slots take the same word."""

    def along(array: Vectors, *axes: int) -> Vectors:
        return np.expand_dims(array, [axis for axis in range(len(options)) if axis not in axes])

    total = np.zeros((), np.float32)
    for axis, each in enumerate(options):
        own = scores[:, each.slot.columns]
        own[:, :ROLES] += scores[:, :ROLES]
        total = total + along(np.tensordot(each.uses, own), axis)
    for (axis, one), (other_axis, other) in combinations(enumerate(options), 2):
        total = np.where(along(one.uses[:, :, 1] @ other.uses[:, :, 1].T, axis, other_axis), -np.inf, total)
    chances = np.exp(total - total.max())
    return np.asarray(chances / chances.sum())


def split(text: str) -> list[str]:
    return _WORD.findall(text)


def _bare(text: str) -> list[str]:
    return [_trimmed(word).strip(_MARKS).casefold() for word in _WORD.findall(text)]


def _trimmed(text: str) -> str:
    """Marks within quotes are kept."""
    return text.strip(_MARKS).strip(_QUOTES)


def _shape(word: str) -> str:
    """Such as `"Aa,` for a quoted name before a comma."""
    classed = "".join("A" if c.isupper() else "a" if c.isalpha() else "9" if c.isdigit() else c for c in word)
    return re.sub(r"(.)\1+", r"\1", re.sub(f"[{_QUOTES}]", '"', classed.rstrip(".?!")))
