"""Two small encoders that judge evidence: is this passage about the question, and does it hold the answer?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from aioverlay.engines import runtime

MAX_TOKENS = 384
MAX_ANSWER_TOKENS = 40


class _PairEncoder:
    def __init__(self, folder: Path) -> None:
        self._graph = runtime.open_graph(folder / "model.onnx")
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()

    def _scores(self, question: str, passage: str) -> tuple[list[int], NDArray[Any]]:
        pair = self._tokenizer.encode(
            (question, passage), encode_special_tokens=True, padding=None, truncation=Truncation(MAX_TOKENS)
        )
        return pair.ids, runtime.infer(self._graph, ids=np.array([pair.ids]), types=np.array([pair.type_ids]))[0][0]


class Ranker(_PairEncoder):
    async def score(self, question: str, passages: list[str]) -> list[float]:
        """From about -11, unrelated, to about 10."""
        return await runtime.run(lambda: [float(self._scores(question, text)[1][0, 0]) for text in passages])


@dataclass(frozen=True)
class Span:
    text: str
    margin: float  # how much likelier it is than "no answer here", in logits


class Reader(_PairEncoder):
    async def find(self, question: str, passage: str) -> Span:
        """The words of the passage that best answer the question."""
        ids, scores = await runtime.run(self._scores, question, passage)
        first = ids.index(ids[-1]) + 2  # the question is followed by two separators
        starts, ends = scores[first:-1].T
        totals = starts[:, None] + ends
        totals[~np.tril(np.triu(np.ones_like(totals, bool)), MAX_ANSWER_TOKENS)] = -np.inf
        start, end = np.unravel_index(totals.argmax(), totals.shape)
        text = self._tokenizer.decode(ids[first + start : first + end + 1]).strip()
        return Span(text, float(totals[start, end] - scores[0].sum()))
