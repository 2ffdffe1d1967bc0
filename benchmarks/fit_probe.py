"""Fits a model's probe, which tells from its hidden states that the page does not answer a question.

The pages and questions in questions/answerability/ are model-written and model-labelled. The prompts are made as in a
conversation, so refit after any change to their wording. It prints the result of cross-validation by page.
"""

import argparse
import asyncio
import json
import re
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aioverlay.answering import honesty
from aioverlay.answering.desk import Desk
from aioverlay.backends.cascade.backend import abilities_of
from aioverlay.core.interfaces import Context
from aioverlay.core.persona import Persona
from aioverlay.core.transcript import Transcript, Turn
from aioverlay.engines.llm import LocalModel
from aioverlay.language.sentences import sentences
from aioverlay.models import catalog, loading
from aioverlay.sources.load import load_page
from benchmarks.questions import FOLDER

DATA = FOLDER / "answerability"
FOLDS = 6
PENALTY = 0.01  # on the squared weights, of features that are scaled to unit variance in all
THRESHOLD = 3.0  # logits. Real pages and conversations score higher than these, and the model can still decline.


async def states_of(wanted: catalog.Model, name: str, questions: list[dict]) -> NDArray[np.float32]:
    """Every other question follows an exchange, in which the reply is a sentence of the page."""
    model = await loading.load(wanted, LocalModel)
    page, transcript = await load_page(str(DATA / "pages" / name)), Transcript()
    context = Context(Persona.default().instruction(page, transcript, 0), page, transcript, print, (), None)
    desk = Desk(context, model, abilities_of(wanted, model), loading.load_embedder)
    said = [sentence for line in page.text.split("\n") for sentence in sentences(line)]
    exchanges = [
        [Turn("user", each["q"]), Turn("assistant", sentence.strip("-|# "))]
        for each in questions
        for sentence in said
        if each.get("must") and re.search(each["must"][0], sentence, re.I)
    ]
    states = {}
    for parity in (0, 1):
        transcript.turns[:] = exchanges[len(exchanges) // 2] if parity and exchanges else []
        for at in range(parity, len(questions), 2):
            states[at] = await model.hidden_states(desk.messages(questions[at]["q"], desk.material.lead_length))
    return np.array([states[at] for at in range(len(questions))])


def fit(features: NDArray, absent: NDArray) -> tuple[NDArray, float]:
    """Logistic regression by Newton's method, in the span of the examples, which are fewer than the features."""
    mean, spread = features.mean(0), features.std(0) * features.shape[1] ** 0.5 + 1e-9
    scaled = (features - mean) / spread
    kernel, duals = scaled @ scaled.T + 1, np.zeros(len(absent))
    for _ in range(30):
        chances = 1 / (1 + np.exp(-kernel @ duals))
        slopes = (chances * (1 - chances))[:, None] * kernel + PENALTY * np.eye(len(absent))
        duals -= np.linalg.solve(slopes, chances - absent + PENALTY * duals)
    weights = scaled.T @ duals / spread
    return weights, float(duals.sum() - mean @ weights - THRESHOLD)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model")
    parser.add_argument("--states", type=Path, required=True, metavar="FOLDER", help="keeps the states between runs")
    chosen = parser.parse_args()
    wanted = catalog.language_model(chosen.model)
    questions = [json.loads(line) for line in (DATA / "questions.jsonl").read_text("utf-8").splitlines()]
    chosen.states.mkdir(parents=True, exist_ok=True)
    states, folds = [], []
    for number, (name, group) in enumerate(groupby(questions, lambda each: each["page"])):
        if not (path := chosen.states / f"{wanted.name}-{name}.npy").exists():
            np.save(path, await states_of(wanted, name, list(group)))
        states.append(np.load(path))
        folds += [number % FOLDS] * len(states[-1])
    features = honesty.features(np.concatenate(states))
    absent, scores = np.array([each["kind"] == "absent" for each in questions]), np.zeros(len(questions))
    for fold in range(FOLDS):
        held = np.array(folds) == fold
        weights, bias = fit(features[~held], absent[~held])
        scores[held] = features[held] @ weights + bias
    print(f"AUC: {np.mean(scores[absent][:, None] > scores[~absent]):.3f}")
    print(f"declines {np.mean(scores[absent] > 0):.0%} of {absent.sum()} questions that have no answer")
    print(f"and {np.mean(scores[~absent] > 0):.0%} of the {(~absent).sum()} others")
    weights, bias = fit(features, absent)
    honesty.FOLDER.mkdir(exist_ok=True)
    np.savez(honesty.FOLDER / f"{wanted.name}.npz", weights=weights.astype(np.float32), bias=bias)


if __name__ == "__main__":
    asyncio.run(main())
