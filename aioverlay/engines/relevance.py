"""Small encoders that judge evidence. Each remembers its results, as a question is judged again with each new word."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from aioverlay.engines import runtime
from aioverlay.engines.reader import Reader

Floats = NDArray[np.float32]
MAX_TOKENS = 256
MAX_ANSWER_TOKENS = 40


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._graph = runtime.open_graph(folder / "model.onnx")
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._encode = lru_cache(8192)(self._run)

    def _run(self, text: str | tuple[str, str]) -> tuple[list[int], Floats]:
        tokens = self._tokenizer.encode(
            text, encode_special_tokens=True, padding=None, truncation=Truncation(MAX_TOKENS)
        )
        output = runtime.infer(self._graph, ids=np.array([tokens.ids]), types=np.array([tokens.type_ids]))[0][0]
        return tokens.ids, output.copy()  # a view would hold on to onnxruntime's arena


class Embedder(Encoder):
    async def embed(self, texts: list[str]) -> Floats:
        """A unit vector for each text."""
        vectors = await runtime.run(lambda: np.array([self._encode(text)[1][0] for text in texts]))
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


class Scorer(Encoder):
    async def score(self, question: str, passages: list[str]) -> list[float]:
        """In logits, from about -10 to 10."""
        return await runtime.run(lambda: [float(self._encode((question, text))[1][0, 0]) for text in passages])


class Skimmer(Encoder):
    async def find(self, question: str, passage: str) -> tuple[str, float]:
        """The words of the passage that best answer it, and how much likelier they are than no answer, in logits."""
        ids, scores = await runtime.run(self._encode, (question, passage))
        first = ids.index(ids[-1]) + 2  # the question is followed by two separators
        starts, ends = scores[first:].T
        allowed = np.tril(np.triu(np.ones((len(starts),) * 2, bool)), MAX_ANSWER_TOKENS)
        spans = np.where(allowed, starts[:, None] + ends, -np.inf)
        start, end = divmod(int(spans.argmax()), len(spans))
        return self._tokenizer.decode(ids[first + start : first + end + 1]).strip(), float(
            spans.max() - scores[0].sum()
        )


@dataclass(frozen=True)
class Judges:
    embedder: Embedder  # what is near the question in meaning?
    ranker: Scorer  # is this passage about the question?
    skimmer: Skimmer  # is the answer plain to see?
    reader: Reader  # if not, is it there at all?
    checker: Scorer  # in a close case, do the words that the reader chose hold it?
