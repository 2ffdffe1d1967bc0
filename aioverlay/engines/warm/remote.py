"""Stand-ins for the engines, which ask the server, and load the real engine the first time that it fails them."""

import logging
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from aioverlay.engines import prefix_cache
from aioverlay.engines.decoder import Decoder, Logits
from aioverlay.engines.embedder import Embedder, Vectors
from aioverlay.engines.warm.connection import Connection, UnavailableError
from aioverlay.engines.warm.wire import Arrays

T = TypeVar("T")
TEXTS_AT_ONCE = 8  # in one request, so that other clients get their turns
log = logging.getLogger("aioverlay.serve")


class Link(Generic[T]):
    """One engine on the server. `open_here` loads it in this process instead."""

    def __init__(self, engine: str, folder: Path, memory_bytes: int, open_here: Callable[[], T]) -> None:
        self._model = {
            "engine": engine,
            "folder": str(folder.absolute()),
            "written": max(graph.stat().st_mtime_ns for graph in folder.glob("*.onnx")),  # It may be converted again.
            "memory_bytes": memory_bytes,
        }
        self._open_here = open_here
        self._connection: Connection | None = Connection()
        weakref.finalize(self, self._connection.close)

    @cached_property
    def here(self) -> T:
        return self._open_here()

    def ask(self, do: str, **arguments: Any) -> Arrays | None:
        """None if the server cannot answer, and from then on."""
        if self._connection:
            try:
                return self._connection.ask({"do": do, "model": self._model, **arguments})[1]
            except UnavailableError as reason:
                log.debug("%s runs in this process. %s", self._model["folder"], reason)
                self._connection = None
        return None


class RemoteDecoder(Decoder):
    """`ids` are what a decoder of its own would hold by now, so a caller plans the same prompts with either.

    Every request carries all of its ids, so nothing is lost with the server but time.
    """

    def __init__(self, link: Link[Decoder]) -> None:
        self._link = link
        self._opening: tuple[list[int], Path] | None = None
        self.ids, self.states = [], []

    def fork(self) -> "RemoteDecoder":
        return RemoteDecoder(self._link)

    def prefill(self, ids: Sequence[int]) -> None:
        if (known := self.known(ids)) < len(ids):
            del self.ids[known:]
            if self._link.ask("prefill", ids=ids) is None:
                self._here.prefill(ids)
            self.ids = list(ids)

    def feed(self, ids: Sequence[int], keep: int = 1) -> Logits:
        del self.ids[self.known(ids) :]
        logits, *states = self._link.ask("feed", ids=ids, keep=keep) or [self._here.feed(ids, keep), *self._here.states]
        self.ids, self.states = list(ids), states
        return logits

    def recall(self, ids: list[int], folder: Path) -> None:
        ids = ids[: prefix_cache.MAX_TOKENS]
        if len(ids) - self.known(ids) >= prefix_cache.MIN_TOKENS:
            if self._link.ask("recall", ids=ids) is None:
                prefix_cache.recall(self._here, ids, folder)
            self.ids, self._opening = list(ids), (ids, folder)

    @cached_property
    def _here(self) -> Decoder:
        decoder = self._link.here.fork()
        if self._opening:
            prefix_cache.recall(decoder, *self._opening)
        return decoder


prefix_cache.recall.register(RemoteDecoder, RemoteDecoder.recall)


class RemoteEmbedder(Embedder):
    def __init__(self, link: Link[Embedder]) -> None:
        self._link = link

    def embed(self, texts: Sequence[str]) -> Vectors:
        batches = [texts[at : at + TEXTS_AT_ONCE] for at in range(0, len(texts), TEXTS_AT_ONCE)]
        found = [self._link.ask("embed", texts=batch) or [self._link.here.embed(batch)] for batch in batches]
        return np.array([vector for (vectors,) in found for vector in vectors])
