"""Fits the probe that tells a general question from one that needs a page, on model-labelled examples."""

import asyncio
import json
from pathlib import Path

import numpy as np

from aioverlay.backends import cascade as local
from aioverlay.engines.relevance import Embedder
from aioverlay.models import catalog, loading
from benchmarks.questions import FOLDER

RIDGE, FOLDS = 0.7, 8


def fit(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.linalg.solve(rows.T @ rows + RIDGE * np.eye(rows.shape[1]), rows.T @ labels)


async def main() -> None:
    general, dependent = ((FOLDER / f"{name}.txt").read_text().splitlines() for name in ("general", "dependent"))
    vectors = await (await loading.load(catalog.EMBEDDER, Embedder)).embed(general + dependent)
    rows, labels = np.c_[vectors, np.ones(len(vectors))], np.r_[np.ones(len(general)), -np.ones(len(dependent))]
    folds = [np.arange(len(rows)) % FOLDS == fold for fold in range(FOLDS)]
    right = sum((rows[held] @ fit(rows[~held], labels[~held]) * labels[held] > 0).sum() for held in folds)
    print(f"{right} of {len(rows)} right in cross-validation")
    Path(local.__file__).with_name("general_question.json").write_text(json.dumps(fit(rows, labels).round(3).tolist()))


if __name__ == "__main__":
    asyncio.run(main())
