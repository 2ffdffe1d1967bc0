"""Flan-T5, which reads a few passages for the answer to a question, and knows when there is none."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from aioverlay.engines import runtime
from aioverlay.engines.decoder import Decoder, Logits, continuation, softmax

MAX_PASSAGE_TOKENS, MAX_QUESTION_TOKENS, MAX_ANSWER_TOKENS = 768, 160, 16
GUESSES = 5
HOPELESS = -3.0  # a margin below which the words are not worth their time
_START, _END = 0, 1
_LINE_END = re.compile(r"(?m)(?<=[^\s.!?:;,])$")  # the model sees none, and would run rows and items together
# The model was trained with these wordings.
_FIND = 'Please answer a question about this article. If the question is unanswerable, say "unanswerable". {}'
_DECIDE = "{} OPTIONS: - no - yes"


@dataclass(frozen=True)
class Reading:
    margin: float  # how much likelier an answer is than none, in logits
    words: str = ""  # the answer, or the start of a long one; it lacks characters that the model cannot spell
    chance: float = 0.0  # that the answer has all of those words


class Reader:
    def __init__(self, folder: Path) -> None:
        self._encoder = runtime.open_graph(folder / "encoder.onnx")
        self._decoder = Decoder(folder)
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._refusal = self._encode("unanswerable")[:2]
        self._remembered = lru_cache(256)(self._find)

    async def find(self, question: str, passages: str) -> Reading:
        return await runtime.run(self._remembered, question, passages)

    async def decide(self, question: str, passages: str) -> float:
        """How much likelier yes is than no, in logits."""
        return await runtime.run(self._decide, question, passages)

    def _find(self, question: str, passages: str) -> Reading:
        source = self._read(passages, _FIND, question)
        first, second = map(softmax, self._decoder.feed([_START, self._refusal[0]], 2))
        refuses = float(np.clip(first[self._refusal[0]] * second[self._refusal[1]], 1e-6, 1 - 1e-6))
        if (margin := float(np.log((1 - refuses) / refuses))) < HOPELESS:
            return Reading(margin)
        first[self._refusal[0]] -= refuses
        tokens = [int(first.argmax())]
        chances = [first[tokens[0]]]

        def choose(logits: Logits) -> int | None:
            if (token := int(logits.argmax())) == _END or len(chances) == MAX_ANSWER_TOKENS:
                return None
            chances.append(softmax(logits)[token])
            return token

        for more in self._decoder.steps([_START, *tokens], choose, lambda ids: continuation(ids, source, GUESSES)):
            tokens += more
        is_whole = len(chances) < MAX_ANSWER_TOKENS
        return Reading(margin, self._tokenizer.decode(tokens).strip().rstrip("."), float(np.prod(chances)) * is_whole)

    def _decide(self, question: str, passages: str) -> float:
        self._read(passages, _DECIDE, question)
        (logits,) = self._decoder.feed([_START])
        yes, no = (np.logaddexp.reduce(logits[self._encode(spellings)]) for spellings in ("yes Yes", "no No"))
        return float(yes - no)

    def _read(self, passages: str, request: str, question: str) -> list[int]:
        asked = self._encode(request.format(question))[-MAX_QUESTION_TOKENS:]
        ids = [*self._encode(_LINE_END.sub(".", passages))[:MAX_PASSAGE_TOKENS], *asked, _END]
        names = (output.name for output in self._encoder.get_outputs())
        self._decoder.condition(dict(zip(names, runtime.infer(self._encoder, ids=np.array([ids])), strict=True)))
        return ids

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids
