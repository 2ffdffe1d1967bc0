"""Kernel ridge regression: each example votes for the labels, by its fitted weights and its likeness."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from aioverlay.answering.intents import frames
from aioverlay.answering.intents.examples import FOLDER, read_all
from aioverlay.answering.intents.labels import ACTIONS, Labels
from aioverlay.answering.intents.likeness import Embed, Likeness, Vectors, meanings, words
from aioverlay.answering.intents.slots import Guess, Slots, settled, split
from aioverlay.core.tools import Mention

WEIGHTS = FOLDER / "weights.npz"
SHOWN_EXAMPLES = 3
PART_OF_A_NAME = 0.25  # the most that an order loses of its chance, for having only some of a name
LIKELY_TEXT = 0.6  # Once its field is known, a likelier guess at a text needs no language model.
RIVAL_SCORE, RIVAL_SHARE = 0.15, 0.42  # the least score of a rival, and the least share of the winner's


@dataclass(frozen=True)
class Intent:
    """What an utterance asks for.

    `arguments` is None where a language model must write them, and `examples` then has the nearest utterances of this
    intent with theirs. `doubt` is a command that was likelier than this intent, but too uncertain to act on.
    """

    name: str
    probability: float
    arguments: Mapping[str, Any] | None
    examples: Sequence[tuple[str, Mapping[str, Any]]] = ()
    doubt: "Intent | None" = None
    guesses: Sequence[Guess] = ()  # at the arguments, from the utterance's own words
    rivals: Sequence["Intent"] = ()  # the other commands that came close, the likeliest first


class Intents:
    """Tells commands from questions, and one kind of request from another. The first call reads the examples."""

    def __init__(self, embed: Embed) -> None:
        self._embed = embed

    def of(self, utterance: str) -> Intent:
        """A command needs more evidence than almost any question has. It blocks while the utterance is embedded."""
        fitted = _fitted()
        if not (said := words(utterance)):
            return Intent("ask", 0.0, {})
        if example := fitted.by_words.get(said):
            return Intent(example.intent, 1.0, dict(example.arguments))
        likeness = fitted.likeness.to(utterance, meanings(self._embed, [utterance])[0])
        verdict = fitted.labels.verdict(scores := likeness @ fitted.votes)
        command, request = (fitted.intent(name, utterance, likeness) for name in (verdict.command, verdict.request))
        if verdict.evidence > fitted.threshold:
            best = command
        else:
            best = replace(request, doubt=command) if verdict.evidence > 0 else request
        totals, least = fitted.labels.totals(scores), max(RIVAL_SCORE, RIVAL_SHARE * best.probability)
        close = sorted((name for name in ACTIONS - {best.name} if totals[name] > least), key=lambda name: -totals[name])
        return replace(best, rivals=[fitted.intent(name, utterance, likeness) for name in close])

    def about(self, utterance: str, mention: Mention) -> Intent:
        """The utterance as an order about a thing that it names. Its probability is the chance that it is one."""
        fitted, said = _fitted(), split(utterance)
        # A word of a menu's name may be there by chance, so the frame is also tried with that word left in.
        tried = list({frames.framed(said, mention.span, beside) for beside in (mention.beside, range(0))})
        chance = max(
            frames.chances(frame, meaning, fitted.frame_weights, fitted.frame_meaning)[mention.tool]
            for frame, meaning in zip(tried, fitted.likeness.projected(meanings(self._embed, tried)), strict=True)
        )
        chance *= 1 - PART_OF_A_NAME * (1 - mention.share)
        name = " ".join(said[at] for at in mention.span)
        if mention.tool != "type_text":
            return Intent(mention.tool, chance, mention.arguments)
        likeness = fitted.likeness.to(utterance, meanings(self._embed, [utterance])[0])
        guesses = fitted.slots.guesses(mention.tool, utterance, fitted.slot_weights, name)
        filled = next((each.arguments | dict(mention.arguments) for each in guesses if each.chance > LIKELY_TEXT), None)
        return replace(fitted.intent(mention.tool, utterance, likeness), probability=chance, arguments=filled)


class _Fitted:
    """The examples, with what benchmarks/fit_intents.py worked out for them."""

    def __init__(self) -> None:
        self.examples = read_all()
        self.by_words = {words(example.utterance): example for example in self.examples}
        self.labels, self.slots = Labels(self.examples), Slots(self.examples)
        with np.load(WEIGHTS) as saved:
            centre, axes, points = (saved[name].astype(np.float32) for name in ("centre", "axes", "points"))
            self.votes, self.threshold = saved["votes"].astype(np.float32), float(saved["threshold"])
            self.slot_weights = dict(zip(saved["features"].tolist(), saved["slot_weights"], strict=True))
            self.frame_weights = dict(zip(saved["frame_features"].tolist(), saved["frame_weights"], strict=True))
            self.frame_meaning = saved["frame_meaning"].astype(np.float32)
        self.likeness = Likeness([example.utterance for example in self.examples], centre, axes, points)

    def intent(self, name: str, utterance: str, likeness: Vectors) -> Intent:
        scores = likeness @ self.votes
        probability = min(max(self.labels.totals(scores)[name], 0.0), 1.0)  # Least squares can overshoot.
        if (arguments := self.labels.arguments(name, scores)) is not None:
            return Intent(name, probability, dict(arguments))
        guesses = self.slots.guesses(name, utterance, self.slot_weights)
        ranked = (self.examples[n] for n in np.argsort(-likeness).tolist())
        nearest = [(example.utterance, example.arguments) for example in ranked if example.intent == name]
        return Intent(name, probability, settled(guesses), nearest[:SHOWN_EXAMPLES], guesses=guesses)


_fitted = cache(_Fitted)
