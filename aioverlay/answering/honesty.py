"""Whether the page has the answer, by a logistic probe on the model's hidden states as it is about to reply.

A small model knows that a fact is missing more often than it says so. The probe costs no run of its own. It is fitted
for each model by `python -m benchmarks.fit_probe`; a model without one is left to decline in its own words.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).with_name("probes")
UNSURE = -1.0  # Above this score, whatever is unread is read first, and a value that is not in the text is dropped.


@dataclass(frozen=True)
class Probe:
    weights: NDArray[np.float32]
    bias: float

    def score(self, states: NDArray[np.float32]) -> float:
        """Above zero, the page is taken not to say."""
        return float((features(states) * self.weights).sum() + self.bias)


def features(states: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each depth's state at unit length, side by side."""
    return np.asarray(states / np.linalg.norm(states, axis=-1, keepdims=True)).reshape(*states.shape[:-2], -1)


@cache
def probe_for(model: str) -> Probe | None:
    if not (path := FOLDER / f"{model}.npz").exists():
        return None
    with np.load(path) as saved:
        return Probe(saved["weights"].astype(np.float32), float(saved["bias"]))
