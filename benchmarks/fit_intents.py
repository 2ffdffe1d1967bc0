"""Fits the intent classifier, slot filler and frames on their examples, and prints how they do on those left out."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from aioverlay.answering.intents.classifier import WEIGHTS
from aioverlay.answering.intents.examples import Example, digest, read_all, read_frames
from aioverlay.answering.intents.labels import COMMANDS, Labels, Verdict, label_of
from aioverlay.answering.intents.likeness import Embed, Likeness, Vectors, meanings
from aioverlay.answering.intents.slots import Slots
from aioverlay.models.loading import load_embedder
from benchmarks import fit_frames, fit_slots

DIMENSIONS = 176
WHITENING = 0.4  # How far the axes are evened out, from 0 for not at all to 1 for fully.
RIDGE = 0.05
MISTAKEN_QUESTIONS = 0.0045  # The share of questions about a page that may be taken for commands.
MISTAKEN_REQUESTS = 0.01  # The same for all that is no command, tasks and small talk included.


def compress(vectors: Vectors) -> dict[str, np.ndarray]:
    """The vectors' centre and principal axes, and their directions along those axes at a byte a number."""
    centre = vectors.mean(axis=0).astype(np.float16)
    _, spreads, directions = np.linalg.svd(vectors - centre, full_matrices=False)
    axes = (directions.T / spreads**WHITENING)[:, :DIMENSIONS].astype(np.float16)
    points = (vectors - centre) @ axes
    points = np.round(127 * points / np.abs(points).max(axis=1, keepdims=True)).astype(np.int8)
    return {"centre": centre, "axes": axes, "points": points}


def regress(kernel: Vectors, targets: Vectors) -> tuple[Vectors, Vectors]:
    """The weights, and the scores that each example would get from a fit without it, which have a closed form."""
    inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(kernel), dtype=np.float32))
    votes = inverse @ targets
    return votes, targets - votes / inverse.diagonal()[:, None]


def threshold_for(examples: Sequence[Example], verdicts: Sequence[Verdict]) -> float:
    evidence = np.array([verdict.evidence for verdict in verdicts])
    limits = (
        (evidence[[example.intent == "ask" for example in examples]], MISTAKEN_QUESTIONS),
        (evidence[[example.intent not in COMMANDS for example in examples]], MISTAKEN_REQUESTS),
    )
    return max(float(np.quantile(group, 1 - share, method="higher")) for group, share in limits)


def report(examples: Sequence[Example], labels: Labels, left_out: Vectors, threshold: float) -> None:
    """Arguments count as wrong only if they were settled wrongly, since a language model writes the rest."""
    marks = defaultdict(list)
    for example, scores in zip(examples, left_out, strict=True):
        verdict = labels.verdict(scores)
        name = verdict.command if verdict.evidence > threshold else verdict.request
        right = name == example.intent and labels.arguments(name, scores) in (None, example.arguments)
        for row in example.intent, "(all commands)" if example.intent in COMMANDS else "(all requests)":
            marks[row].append((right, name in COMMANDS and not right))
    print(f"{'intent':16}{'examples':>9}{'right':>8}{'wrong command':>15}")
    for row, marked in sorted(marks.items()):
        right, wrong = np.mean(marked, axis=0)
        print(f"{row:16}{len(marked):9}{right:8.1%}{wrong:15.2%}")
    print(f"The threshold is {threshold:.2f}.")


def fit(embed: Embed) -> None:
    examples = read_all()
    utterances, labels = [example.utterance for example in examples], Labels(examples)
    vectors = meanings(embed, utterances)
    space = compress(vectors)
    likeness = Likeness(utterances, **{name: array.astype(np.float32) for name, array in space.items()})
    kernel = np.array([likeness.to(utterance, vector) for utterance, vector in zip(utterances, vectors, strict=True)])
    targets = np.eye(len(labels.all), dtype=np.float32)[[labels.all.index(label_of(each)) for each in examples]]
    votes, left_out = regress(kernel, targets)
    threshold = threshold_for(examples, [labels.verdict(scores) for scores in left_out])
    report(examples, labels, left_out, threshold)
    fit_slots.report(examples)
    weights = fit_slots.fit(Slots(examples))
    slots = {"features": list(weights), "slot_weights": np.array(list(weights.values()), np.float16)}
    cases = fit_frames.cases_of(examples, read_frames())
    weights, by_meaning = fit_frames.fit(cases, lambda texts: likeness.projected(meanings(embed, texts)))
    frames = {"frame_features": list(weights), "frame_weights": np.array(list(weights.values()), np.float16)}
    rest = {"frame_meaning": by_meaning, "votes": votes.astype(np.float16), "threshold": threshold}
    np.savez_compressed(WEIGHTS, **space, **slots, **frames, **rest, digest=digest(examples + read_frames()))


if __name__ == "__main__":
    fit(asyncio.run(load_embedder()).embed)
