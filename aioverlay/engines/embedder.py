"""Sentence embeddings, in which texts that mean the same are near each other, whatever their language."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from aioverlay.engines import runtime

Vectors = NDArray[np.float32]
MAX_TOKENS = 128  # The model was trained on no more.
START, END, UNKNOWN = 0, 2, 3  # XLM-R's ids. Each other piece's is one more than in the SentencePiece file.


class Embedder:
    """It remembers its results, since a question is embedded again with each new word that is heard."""

    def __init__(self, folder: Path) -> None:
        self._graph = runtime.open_graph(folder / "model.onnx")
        # For these 250,000 pieces, `tokenizers` takes five times the memory.
        self._tokenizer = SentencePieceProcessor(model_proto=(folder / "sentencepiece.bpe.model").read_bytes())
        self._vector = lru_cache(8192)(self._compute)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text. It blocks, so async code calls it through `runtime.run`."""
        return np.array([self._vector(text) for text in texts])

    def _compute(self, text: str) -> Vectors:
        pieces = self._tokenizer.encode(text[: 20 * MAX_TOKENS])[: MAX_TOKENS - 2]
        ids = [START, *(piece + 1 if piece else UNKNOWN for piece in pieces), END]
        vector = runtime.infer(self._graph, ids=np.array([ids]))[0].ravel()
        return np.asarray(vector / np.linalg.norm(vector))
