"""The on-device language model."""

import asyncio
import json
import re
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tokenizers import Tokenizer

from aioverlay.core.text import printable
from aioverlay.engines import prefix_cache, runtime
from aioverlay.engines.chat import NO_HINTS, Hints, Message, ReplyTooLongError, Sampling
from aioverlay.engines.decoder import LONGEST_MATCH, Decoder, Logits, continuation, softmax
from aioverlay.engines.leaning import Leaning

if TYPE_CHECKING:
    from aioverlay.engines.grammar import Grammars

GUESSES = 5  # tokens; a run of six costs about a third more than a run of one
TOKEN_BONUS, PAIR_BONUS = 3.0, 2.0  # logits, for the words of a quote
SMALL_CHUNK = 48  # tokens read ahead in one run, which is lost if the work is cancelled
PATIENCE = 0.3  # seconds that a reply may go unread before another takes the cache from it


class LocalModel:
    """A ChatModel. All sessions share its one cache, so a prefix that they have in common is computed once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._decoder = Decoder(folder)
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._encode = lru_cache(1024)(self._encode_text)
        self.window: int = json.loads((folder / "config.json").read_bytes())["max_position_embeddings"]
        framing = json.loads((folder / "framing.json").read_bytes())
        self._stop = self._control(framing.pop("stop"))[0]
        self._frames = {role: (self._control(head), self._control(tail)) for role, (head, tail) in framing.items()}
        self._banned = [id for id, token in self._tokenizer.added_tokens.items() if token.special and id != self._stop]
        self._endings = [self._stop, *(self._encode(mark)[0] for mark in "?.!\n")]
        self._random = np.random.default_rng()
        self._owner: object = None
        self._owned_until = 0.0

    def count(self, messages: Sequence[Message]) -> int:
        return len(self._ids(messages))

    async def prefill(self, messages: Sequence[Message]) -> None:
        await runtime.run(self._decoder.prefill, self._ids(messages), SMALL_CHUNK)

    async def recall_prefix(self, system_text: str) -> None:
        """Prefill the start of a system message, keeping the result on disk for later processes."""
        ids = [*self._frames["system"][0], *self._encode(system_text)[:-1]]  # the last may merge with what follows
        await runtime.run(prefix_cache.recall, self._decoder, ids, self._folder)

    async def chance_of_end(self, messages: Sequence[Message], hints: Hints) -> float:
        """How likely the last message was to end with its last word. A reply begun next reuses this run."""
        prompt, last = self._prompt(messages), messages[-1]
        unfinished = self._encode(re.sub(r"[?.!…]+$", "", last["content"]))
        position = len(self._ids(messages[:-1])) + len(self._frames[last["role"]][0]) + len(unfinished)
        ids = prompt + self._guesser(prompt, hints)(prompt)
        logits = await runtime.run(self._decoder.feed, ids, len(ids) - position + 1)
        return float(softmax(logits[0])[self._endings].sum())

    async def generate(
        self,
        messages: Sequence[Message],
        sampling: Sampling,
        *,
        max_tokens: int,
        schema: dict[str, Any] | None = None,
        prefix: str = "",
        hints: Hints = NO_HINTS,
    ) -> AsyncGenerator[str]:
        prompt = self._prompt(messages)
        grammar = (
            None if schema is None else await runtime.run(lambda: self._grammars.start(schema, self._encode(prefix)))
        )
        prompt += self._encode(prefix)
        left = min(max_tokens, self.window - len(prompt) - GUESSES)
        spellings = [self._encode(gap + hints.quote) for gap in ("", " ") if hints.quote]
        quoted = [token for ids in spellings for token in (ids if hints.closely else ids[:1])]
        leaning, previous = Leaning(quoted, TOKEN_BONUS, PAIR_BONUS), -1

        def choose(logits: Logits) -> int | None:
            nonlocal previous
            logits[self._banned] = -np.inf
            if previous < 0:
                logits[[self._encode(word)[0] for word in hints.never_opens]] = -np.inf
            if previous in quoted and not hints.closely:
                quoted.clear()
            if quoted and logits.argmax() not in self._endings:
                leaning.apply(logits, previous)
            previous = grammar.choose(logits, self._sampler(sampling)) if grammar else self._sampler(sampling)(logits)
            return None if previous == self._stop else previous

        steps = self._decoder.steps(prompt, choose, self._guesser(prompt, hints))
        text = self._tokenizer.decode_stream(prompt[-4:])
        try:
            while left > 0:
                if (tokens := await self._in_turn(steps, lambda: next(steps, None))) is None:
                    return
                left -= len(tokens)
                if piece := "".join(text.step(token) or "" for token in tokens):
                    yield piece
            raise ReplyTooLongError("The reply was cut off at its length limit.")
        finally:
            if self._owner is steps:
                self._owner = None

    async def _in_turn(self, owner: object, step: Callable[[], list[int] | None]) -> list[int] | None:
        """Replies that took turns step by step would each undo the other's cache, so one runs at a time."""
        while self._owner not in (None, owner) and time.monotonic() < self._owned_until:
            await asyncio.sleep(0.02)
        self._owner, self._owned_until = owner, np.inf
        try:
            return await runtime.run(step)
        finally:
            self._owned_until = time.monotonic() + PATIENCE

    def _guesser(self, prompt: list[int], hints: Hints) -> Callable[[list[int]], list[int]]:
        """An answer from evidence mostly copies it. Other replies seldom copy, and a wrong guess costs time."""
        opening = self._encode(hints.opening)[:GUESSES]
        shortest = LONGEST_MATCH if hints == NO_HINTS else 1
        return lambda ids: opening if len(ids) == len(prompt) else continuation(ids, ids[-1024:], GUESSES, shortest)

    def _sampler(self, sampling: Sampling) -> Callable[[Logits], int]:
        def sample(logits: Logits) -> int:
            if not (sampling.top_k and sampling.temperature) or sampling.top_k == 1:
                return int(logits.argmax())
            best = np.argpartition(logits, -sampling.top_k)[-sampling.top_k :]
            return int(best[np.argmax(logits[best] / sampling.temperature + self._random.gumbel(size=len(best)))])

        return sample

    @cached_property
    def _grammars(self) -> "Grammars":
        from aioverlay.engines.grammar import Grammars

        return Grammars(self._folder / "tokenizer.json", self._stop)

    def _prompt(self, messages: Sequence[Message]) -> list[int]:
        return self._ids(messages) + self._frames["assistant"][0]

    def _ids(self, messages: Sequence[Message]) -> list[int]:
        ids: list[int] = []
        for message in messages:
            head, tail = self._frames[message["role"]]
            ids += [*head, *self._encode(message["content"]), *tail]
        return ids

    def _encode_text(self, text: str) -> list[int]:
        """Text stays text: whatever it spells, it never becomes a control token."""
        return self._tokenizer.encode(printable(text), add_special_tokens=False, encode_special_tokens=True).ids

    def _control(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids


class Hinted:
    """The ChatModel `model`, with `hints` for every reply."""

    def __init__(self, model: LocalModel, hints: Hints) -> None:
        self.window, self.count, self.prefill = model.window, model.count, model.prefill
        self.generate = partial(model.generate, hints=hints)
