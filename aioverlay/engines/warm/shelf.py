"""The server's engines. Each is loaded when a client first asks for it, and dropped when it has lain idle."""

import asyncio
import ctypes
import gc
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aioverlay.core.errors import AioverlayError
from aioverlay.engines.embedder import Embedder
from aioverlay.engines.warm.pool import Pool

PAGES_SHARE = 1 / 8  # of the memory that is free when a model is loaded


@dataclass(frozen=True)
class Wanted:
    engine: str
    folder: str
    written: int
    memory_bytes: int

    @property
    def name(self) -> str:
        return Path(self.folder).name


@dataclass
class _Kept:
    loading: asyncio.Future[Pool | Embedder]
    users: int = 0
    expiry: asyncio.TimerHandle | None = None

    @property
    def failed(self) -> bool:
        return self.loading.done() and bool(self.loading.exception())


class Shelf:
    def __init__(self, idle_seconds: float, free_memory: Callable[[], int], notify: Callable[[str], None]) -> None:
        self._idle_seconds, self._free_memory, self._notify = idle_seconds, free_memory, notify
        self._kept: dict[Wanted, _Kept] = {}

    def tokens(self) -> dict[str, int]:
        """How many tokens each model keeps. One that is still loading is listed, since it has taken its memory."""
        return {
            wanted.name: getattr(kept.loading.result(), "tokens", 0) if kept.loading.done() else 0
            for wanted, kept in self._kept.items()
            if not kept.failed
        }

    @asynccontextmanager
    async def using(self, wanted: Wanted) -> AsyncIterator[Any]:
        """Cancelling leaves the engine loading, for the next client."""
        kept = self._kept.get(wanted)
        if not kept or kept.failed:
            kept = self._kept[wanted] = _Kept(asyncio.ensure_future(asyncio.to_thread(self._load, wanted)))
        kept.users += 1
        if kept.expiry:
            kept.expiry.cancel()
        try:
            yield await asyncio.shield(kept.loading)
        finally:
            kept.users -= 1
            if not kept.users:
                kept.expiry = asyncio.get_running_loop().call_later(self._idle_seconds, self._drop, wanted)

    def _load(self, wanted: Wanted) -> Pool | Embedder:
        if wanted.memory_bytes > (free := self._free_memory()):
            raise AioverlayError(f"There is too little free memory for {wanted.name}.")
        folder = Path(wanted.folder)
        engine = Pool(folder, int(free * PAGES_SHARE)) if wanted.engine == "decoder" else Embedder(folder)
        self._notify(f"Loaded {wanted.name}.")
        return engine

    def _drop(self, wanted: Wanted) -> None:
        if wanted not in self._kept or self._kept[wanted].users:  # The timer was that of a load that failed.
            return
        del self._kept[wanted]
        gc.collect()
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc keeps freed memory until it is asked.
            trim(0)
        self._notify(f"Freed {wanted.name}, which was idle.")
