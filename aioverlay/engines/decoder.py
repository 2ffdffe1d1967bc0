"""Runs a decoder: reuses the longest known prefix, and checks a draft of several tokens in one run."""

import copy
import math
import mmap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession, OrtValue

from aioverlay.engines.runtime import open_graph, run_options

Logits = NDArray[np.float32]
CHUNK = 96  # tokens in one run; a cancelled prefill keeps the chunks that it finished
ROOMS = (1024, 4096, 8192)  # A cache is held twice while it grows, so it does not grow near its usual limit.
LONGEST_MATCH = 3


class Decoder:
    """`ids` are the tokens whose keys and values are in `cache`. Use it from one thread."""

    def __init__(self, folder: Path) -> None:
        self._start([open_graph(path) for path in sorted(folder.glob("decoder*.onnx"))])

    def fork(self) -> "Decoder":
        """A decoder with the same weights and an empty cache of its own."""
        other = copy.copy(self)
        other._start([graph for graph, _ in self._parts])
        return other

    def _start(self, graphs: list[InferenceSession]) -> None:
        self._parts = [(graph, graph.io_binding()) for graph in graphs]
        self._slots = [
            (binding, value) for graph, binding in self._parts for value in graph.get_inputs() if "cache_" in value.name
        ]
        _, heads, _, head = self._slots[0][1].shape
        self.ids: list[int] = []
        self.cache = np.zeros((len(self._slots), 1, heads, 0, head), np.float32)
        self._logits = np.zeros((0, 0), np.float32)  # of the last run
        self.states: list[NDArray[np.float32]] = []  # of its last token, between one graph and the next

    def condition(self, inputs: dict[str, NDArray[np.float32]]) -> None:
        """Set the graph's other inputs, which makes all that it has read stale."""
        self._truncate(0)
        for name, value in inputs.items():
            self._parts[0][1].bind_cpu_input(name, value)

    def known(self, ids: Sequence[int]) -> int:
        pairs = enumerate(zip(ids, self.ids, strict=False))
        return next((index for index, (a, b) in pairs if a != b), min(len(ids), len(self.ids)))

    def restore(self, ids: Sequence[int], cache: NDArray[np.floating]) -> None:
        self._truncate(0)
        self._make_room(len(ids))
        self.cache[:, :, :, : len(ids)] = cache
        self.ids = list(ids)

    def prefill(self, ids: Sequence[int]) -> None:
        while (known := self.known(ids)) < len(ids):
            self.feed(ids[: known + CHUNK])

    def feed(self, ids: Sequence[int], keep: int = 1) -> Logits:
        """The logits that follow each of the last `keep` of `ids`."""
        if ids == self.ids and keep <= len(self._logits):
            return self._logits[-keep:].copy()
        self._truncate(min(self.known(ids), len(ids) - keep))
        self._make_room(len(ids))
        while len(ids) - len(self.ids) > CHUNK + keep:
            self._step(ids[len(self.ids) : len(self.ids) + CHUNK], 1)
        return self._step(ids[len(self.ids) :], keep)

    def steps(
        self, prompt: Sequence[int], choose: Callable[[Logits], int | None], draft: Callable[[list[int]], list[int]]
    ) -> Iterator[list[int]]:
        """Speculative decoding: each run's tokens, until `choose` gives None. A draft is kept as far as it agrees."""
        ids = list(prompt)
        while True:
            drafted, start = draft(ids), len(ids)
            for logits, expected in zip(self.feed(ids + drafted, len(drafted) + 1), [*drafted, None], strict=True):
                if (token := choose(logits)) is None:
                    yield ids[start:]
                    return
                ids.append(token)
                if token != expected:
                    break
            yield ids[start:]

    def _step(self, new: Sequence[int], keep: int) -> Logits:
        total = len(self.ids) + len(new)
        inputs: dict[str, NDArray[Any]] = {
            "ids": np.array([new], np.int64),
            "last": np.array([total - 1], np.int32),
            "total": np.array(total, np.int32),
            "keep": np.array([keep], np.int64),
        }
        states = []
        for graph, binding in self._parts:
            for name, value in inputs.items():
                binding.bind_cpu_input(name, value)
            binding.bind_output("result")
            graph.run_with_iobinding(binding, run_options())
            inputs["hidden"] = binding.get_outputs()[-1].numpy()
            states.append(inputs["hidden"][0, -1].copy())
        self.ids += new
        self.states = states[:-1]
        self._logits = np.array(inputs["hidden"][0])
        return self._logits.copy()

    def _truncate(self, length: int) -> None:
        del self.ids[length:]
        self._logits = self._logits[:0]

    def _make_room(self, tokens: int) -> None:
        *outer, room, head = self.cache.shape
        if tokens <= room:
            return
        shape = (*outer, next((size for size in ROOMS if size >= tokens), tokens), head)
        # Mapped by hand, since numpy asks for huge pages, which would make the unused part resident.
        pages = mmap.mmap(-1, 4 * math.prod(shape), access=mmap.ACCESS_COPY)
        grown = np.frombuffer(pages, np.float32).reshape(shape)
        grown[:, :, :, : len(self.ids)] = self.cache[:, :, :, : len(self.ids)]
        self.cache = grown
        for (binding, slot), buffer in zip(self._slots, grown, strict=True):
            value = OrtValue.ortvalue_from_numpy(buffer)
            binding.bind_ortvalue_input(slot.name, value)
            binding.bind_ortvalue_output(f"{slot.name}_out", value)


def continuation(ids: Sequence[int], source: Sequence[int], count: int) -> list[int]:
    """What follows the latest place in `source` that ends as `ids` does, taking the longest match first."""
    for size in range(min(LONGEST_MATCH, len(ids)), 0, -1):
        tail = ids[-size:]
        for end in range(len(source) - 1, size - 1, -1):
            if source[end - 1] == tail[-1] and source[end - size : end] == tail:
                return list(source[end : end + count])
    return []


def prompt_lookup(ids: Sequence[int], most: int) -> list[int]:
    """A draft from earlier in `ids`. A shorter match is less likely to go on, so the draft is as long as the match."""
    tokens = np.array(ids)
    ends, size = np.arange(1, len(ids)), 0
    while size < most and (longer := ends[(ends > size) & (tokens[ends - size - 1] == tokens[-size - 1])]).size:
        ends, size = longer, size + 1
    return list(ids[ends[-1] : ends[-1] + size]) if size else []


def softmax(logits: Logits) -> Logits:
    weights = np.exp(logits - logits.max())
    return np.asarray(weights / weights.sum())
