"""Holds decoding to a JSON schema, by llguidance."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from llguidance import LLMatcher, LLTokenizer
from llguidance.numpy import allocate_token_bitmask, apply_token_bitmask_inplace, fill_next_token_bitmask

from aioverlay.core.text import one_line
from aioverlay.engines.chat import UnsupportedSchemaError
from aioverlay.engines.decoder import Logits

MAX_DIGITS = 40
# One line, spaced as models are used to. Free whitespace lets a small model pad for ever.
_STYLE: Any = {
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
    "coerce_one_of": True,
    "lenient": True,  # what decoding cannot enforce is still checked afterwards
}


class Grammar:
    def __init__(self, matcher: LLMatcher, vocabulary: int, stop: int) -> None:
        self._matcher, self._stop = matcher, stop
        self._digits_left = MAX_DIGITS
        self._mask = allocate_token_bitmask(1, vocabulary)

    def choose(self, logits: Logits, sample: Callable[[Logits], int]) -> int:
        fill_next_token_bitmask(self._matcher, self._mask)
        wanted = logits.argmax()
        apply_token_bitmask_inplace(logits, self._mask)
        if self._matcher.is_accepting():  # a bare number could always go on, and would, in place of other words
            self._digits_left -= 1
            if logits.argmax() != wanted or self._digits_left < 0:
                return self._stop
        token = sample(logits)
        self._matcher.consume_token(token)
        return token

    def forced(self) -> list[int]:
        """The tokens that must come next, such as a property's name."""
        return self._matcher.compute_ff_tokens()


class Grammars:
    def __init__(self, tokenizer: Path, stop: int) -> None:
        self._tokenizer = LLTokenizer(tokenizer.read_text("utf-8"), eos_token=stop)

    def start(self, schema: dict[str, Any], prefix: list[int]) -> Grammar:
        matcher = LLMatcher(self._tokenizer, LLMatcher.grammar_from_json_schema(schema, _STYLE), log_level=0)
        if matcher.is_error():
            raise UnsupportedSchemaError(f"The schema cannot be used: {one_line(matcher.get_error(), 200)}")
        if not matcher.consume_tokens(prefix):
            raise UnsupportedSchemaError("No reply that begins with this prefix fits the schema.")
        return Grammar(matcher, self._tokenizer.vocab_size, self._tokenizer.eos_token)
