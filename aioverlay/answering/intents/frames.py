"""Whether a request is an order about a thing that it names, by logistic regression on the words around that name.

A name draws the classifier towards its subject, so "Dog, pick that" looks like a question about dogs. In a frame the
name is masked: "X, pick that". Frames are made from the examples, and `frames.txt` has more.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from aioverlay.answering.intents.likeness import Vectors, letter_grams, openings, word_grams, words
from aioverlay.language import languages

THING, GROUP = "X", "Z"  # the masks of a name, and of the name of an option's menu
NAMED_BY = {
    "click": "target",
    "follow_link": "link",
    "scroll_to": "heading",
    "select_option": "option",
    "type_text": "target",
}
CLASSES = (*NAMED_BY, "none")
# How far the words of one command serve for another, as "tick" does for an option and "go to" for a link.
KIN = {
    "click": {"select_option": 0.6, "follow_link": 0.6},
    "follow_link": {"click": 1.0, "scroll_to": 0.8},
    "scroll_to": {"follow_link": 0.9},
    "select_option": {"click": 1.0, "type_text": 0.6},
    "type_text": {},
}


def framed(said: Sequence[str], span: range, beside: range = range(0)) -> str:
    """A mark that follows a name stays."""
    frame = []
    for at, word in enumerate(said):
        if at not in span and at not in beside:
            frame.append(word)
        elif at + 1 not in (span if at in span else beside):
            frame.append((THING if at in span else GROUP) + word[len(word.rstrip(",:?")) :])
    return " ".join(frame)


def features(frame: str) -> list[str]:
    said = words(frame)
    kinds = [_kind(word) for word in said]
    marks = [mark for mark in ("?", f"{THING}:", f"{THING},", f"{GROUP}:") if mark in frame]
    groups = word_grams(said), letter_grams(said), openings(said), word_grams(kinds), openings(kinds), marks
    return ["any", *(f"{n}{gram}" for n, grams in enumerate(groups) for gram in sorted(grams))]


def chances(frame: str, meaning: Vectors, weights: Mapping[str, Vectors], by_meaning: Vectors) -> dict[str, float]:
    """For each tool, the chance that the frame is an order, if what it masks is a thing that this tool works."""
    scores = sum((weights[name] for name in features(frame) if name in weights), meaning @ by_meaning)
    odds = np.exp(scores - scores.max())
    own = dict(zip(CLASSES, (odds / odds.sum()).tolist(), strict=True))
    return {tool: own[tool] + sum(own[other] * share for other, share in kin.items()) for tool, kin in KIN.items()}


def _kind(word: str) -> str:
    """A closed class, which is the same in every language."""
    for name in ("question", "auxiliaries", "determiners", "prepositions", "pronouns", "conjunctions"):
        if any(word in getattr(languages.get(code).words, name) for code in languages.CODES):
            return name[:3]
    return word if word.upper() in (THING, GROUP) else "*" if word.isalpha() else "9"
