"""Sentence embeddings, in which texts that mean the same are near each other, whatever their language."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from aioverlay.engines import runtime

Vectors = NDArray[np.float32]
MAX_TOKENS = 128  # The model was trained on no more.


class Embedder:
    """It remembers its results, since a question is embedded again with each new word that is heard."""

    def __init__(self, folder: Path) -> None:
        self._graph = runtime.open_graph(folder / "model.onnx")
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._vector = lru_cache(8192)(self._compute)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text. It blocks, so async code calls it through `runtime.run`."""
        return np.array([self._vector(text) for text in texts])

    def _compute(self, text: str) -> Vectors:
        tokens = self._tokenizer.encode(
            text[: 20 * MAX_TOKENS], encode_special_tokens=True, padding=None, truncation=Truncation(MAX_TOKENS)
        )
        vector = runtime.infer(self._graph, ids=np.array([tokens.ids]))[0].ravel()
        return np.asarray(vector / np.linalg.norm(vector))
