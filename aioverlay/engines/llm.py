"""The on-device language model."""

import asyncio
import copy
import json
import re
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from aioverlay.core.tools import Tool
from aioverlay.engines import prefix_cache, runtime
from aioverlay.engines.chat import Message, NoVisionError, ReplyTooLongError, Sampling, ToolCall
from aioverlay.engines.chat_format import ChatFormat
from aioverlay.engines.decoder import Decoder, Logits, prompt_lookup, softmax

if TYPE_CHECKING:
    from aioverlay.engines.grammar import Grammar, Grammars

DRAFT = 8  # tokens of speculative decoding, at most; each adds up to a fifth to the time of a run
SMALL_CHUNK = 48  # tokens read ahead in one run, which is lost if the work is cancelled
PATIENCE = 0.3  # seconds that a reply may go unread before another takes the cache from it
CALL_BIAS = 3.0  # logits; a small model answers in words too readily where it should call a tool
CALL_TOKENS = 1024
DEFAULT_TOP_K = 3


class LocalModel:
    """A ChatModel. All sessions share its one cache, so a prefix that they have in common is computed once."""

    vision = False

    def __init__(self, folder: Path, decoder: Decoder | None = None) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.name, self._folder = folder.name, folder
        self.window: int = config["max_position_embeddings"]
        self._decoder = decoder or Decoder(folder)
        self._format = ChatFormat(folder, config["model_type"])
        self.takes_documents = bool(self._format.family.document_role)
        self._endings = [self._format.stop, *(self._format.encode(mark)[0] for mark in "?.!\n")]
        self._random = np.random.default_rng()
        self._owner: object = None
        self._owned_until = 0.0

    @cached_property
    def scratch(self) -> "LocalModel":
        """The same model with a second cache, for a short prompt that must not evict a page from the first."""
        other = copy.copy(self)
        other._decoder, other._owner = self._decoder.fork(), None
        return other

    def count(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> int:
        return len(self._format.ids(messages, tools))

    def cached(self, messages: Sequence[Message]) -> int:
        return self._decoder.known(self._format.ids(messages))

    async def prefill(self, messages: Sequence[Message]) -> None:
        """A chunk at a time, so that the ears and the voice get their turns meanwhile."""
        await self._read(self._format.ids(messages))

    async def prefill_unfinished(self, messages: Sequence[Message]) -> None:
        """The same, where the last message is still being spoken."""
        await self._read(self._unfinished(messages))

    def _unfinished(self, messages: Sequence[Message]) -> list[int]:
        """The tokens up to the last word of the last message."""
        *earlier, last = messages
        words = self._format.encode(re.sub(r"[?.!…]+$", "", last["content"]))
        return self._format.ids(earlier) + self._format.head(last["role"]) + words

    async def _read(self, ids: list[int]) -> None:
        with self._turns() as in_turn:
            while (known := self._decoder.known(ids)) < len(ids):
                await in_turn(partial(self._decoder.prefill, ids[: known + SMALL_CHUNK]))

    async def recall_prefix(self, system_text: str) -> None:
        """Prefill the start of a system message, keeping the result on disk for later processes."""
        ids = self._format.head("system") + self._format.encode(system_text)[:-1]  # The last may merge with the next.
        await runtime.run(prefix_cache.recall, self._decoder, ids, self._folder)

    async def chance_of_end(self, messages: Sequence[Message]) -> float:
        """How likely the last message was to end with its last word. A reply begun next reuses this run."""
        prompt = self._format.prompt(messages)
        logits = await runtime.run(self._decoder.feed, prompt, len(prompt) - len(self._unfinished(messages)) + 1)
        return float(softmax(logits[0])[self._endings].sum())

    async def hidden_states(self, messages: Sequence[Message]) -> NDArray[np.float32]:
        """The model's state at several depths as it is about to reply. A reply begun next reuses this run."""

        def states() -> NDArray[np.float32]:
            self._decoder.feed(self._format.prompt(messages))
            return np.array(self._decoder.states)

        return await runtime.run(states)

    async def generate(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        *,
        max_tokens: int,
        schema: dict[str, Any] | None = None,
        prefix: str = "",
        tools: Sequence[Tool] = (),
    ) -> AsyncGenerator[str | ToolCall]:
        if any(message.get("images") for message in messages):
            raise NoVisionError(self.name)
        prompt = self._format.prompt(messages, tools)
        if tools and not prefix and await runtime.run(self._wants_call, prompt):
            yield await self._call(prompt, tools, max_tokens)
            return
        # After a tool's result, a small model is apt to write its call out again, as text.
        barred = self._format.call_opening[:1] if messages[-1]["role"] == "tool" else []
        async with aclosing(self._decode(prompt, prefix, sampling, max_tokens, schema, barred)) as pieces:
            async for piece in pieces:
                yield piece

    def _wants_call(self, prompt: list[int]) -> bool:
        logits = self._decoder.feed(prompt)[0]
        return bool(logits[self._format.call_opening[0]] + CALL_BIAS >= logits.max())

    async def _call(self, prompt: list[int], tools: Sequence[Tool], max_tokens: int) -> ToolCall:
        """Decoding is held to the tools' names and schemas, so the call is always a real one."""
        schema: dict[str, Any] = {"type": "array", "minItems": 1, "maxItems": 1, "items": {"anyOf": []}}
        for tool in tools:
            fields = {"name": {"const": tool.name}, "arguments": tool.closed_parameters}
            call = {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}
            schema["items"]["anyOf"].append(call)
            for key in ("$defs", "definitions"):  # A `$ref` points from the root.
                schema[key] = schema.get(key, {}) | tool.parameters.get(key, {})
        pieces = self._decode(prompt + self._format.call_opening, "", Sampling(), min(max_tokens, CALL_TOKENS), schema)
        (written,) = json.loads("".join([piece async for piece in pieces]))
        return ToolCall(written["name"], json.dumps(written["arguments"], ensure_ascii=False))

    async def _decode(
        self,
        prompt: list[int],
        prefix: str,
        sampling: Sampling,
        max_tokens: int,
        schema: dict[str, Any] | None,
        barred: Sequence[int] = (),
    ) -> AsyncGenerator[str]:
        begun = self._format.encode(prefix)
        grammar: Grammar | None = None
        if schema is not None:
            grammar = await runtime.run(lambda: self._grammars.start(schema, begun))
        prompt, sample = prompt + begun, self._sampler(sampling)
        left = min(max_tokens, self.window - len(prompt) - DRAFT)

        never = [*self._format.controls, *barred]

        def choose(logits: Logits) -> int | None:
            logits[never] = -np.inf
            token = grammar.choose(logits, sample) if grammar else sample(logits)
            return None if token == self._format.stop else token

        def draft(ids: list[int]) -> list[int]:
            if forced := grammar.forced()[:DRAFT] if grammar else []:
                return forced
            return prompt_lookup(ids, DRAFT) if len(ids) > len(prompt) else []

        steps = self._decoder.steps(prompt, choose, draft)
        text = self._format.tokenizer.decode_stream(prompt[-4:])
        with self._turns() as in_turn:
            while left > 0:
                if (tokens := await in_turn(lambda: next(steps, None))) is None:
                    return
                left -= len(tokens)
                if piece := "".join(text.step(token) or "" for token in tokens):
                    yield piece
            raise ReplyTooLongError("The reply was cut off at its length limit.")

    @contextmanager
    def _turns(self) -> Iterator[Callable[[Callable[[], Any]], Awaitable[Any]]]:
        """Runs the steps of one job. Jobs that alternated would each undo the other's cache, so one runs at a time."""

        async def in_turn(step: Callable[[], Any]) -> Any:
            while self._owner not in (None, in_turn) and time.monotonic() < self._owned_until:
                await asyncio.sleep(0.02)
            self._owner, self._owned_until = in_turn, np.inf
            try:
                return await runtime.run(step)
            finally:
                self._owned_until = time.monotonic() + PATIENCE

        try:
            yield in_turn
        finally:
            if self._owner is in_turn:
                self._owner = None

    def _sampler(self, sampling: Sampling) -> Callable[[Logits], int]:
        if sampling == Sampling() or sampling.temperature == 0:
            return lambda logits: int(logits.argmax())
        temperature = sampling.temperature or 1

        def sample(logits: Logits) -> int:
            top_k = min(sampling.top_k or DEFAULT_TOP_K, len(logits))
            best = np.argpartition(logits, -top_k)[-top_k:]
            return int(best[np.argmax(logits[best] / temperature + self._random.gumbel(size=top_k))])

        return sample

    @cached_property
    def _grammars(self) -> "Grammars":
        from aioverlay.engines.grammar import Grammars

        return Grammars(self._folder / "tokenizer.json", self._format.stop)
