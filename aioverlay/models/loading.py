"""From a model's name to a running engine. Each is loaded once in a process, and shared."""

import asyncio
import contextlib
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import psutil

from aioverlay.core.errors import AioverlayError
from aioverlay.engines.cores import control_groups
from aioverlay.engines.warm.address import socket_path
from aioverlay.models import store
from aioverlay.models.catalog import EMBEDDER, Model

if TYPE_CHECKING:
    from aioverlay.engines.embedder import Embedder
    from aioverlay.engines.llm import LocalModel
    from aioverlay.engines.warm.remote import Link

T = TypeVar("T")
Monitor = Callable[[int, int], None]

_engines: dict[Path, Any] = {}
_locks: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)


class _Stopped(BaseException):
    """Ends a fetch on its thread, past every handler that would retry or explain."""


def memory_limit() -> int:
    """The bytes that this process could come to use."""
    if sys.platform != "linux":  # Elsewhere swap grows as needed, so the free memory says little.
        return int(psutil.virtual_memory().total)
    limits = [psutil.virtual_memory().available + psutil.swap_memory().free]
    for group in control_groups():
        with contextlib.suppress(OSError, ValueError):
            limits.append(int((group / "memory.max").read_bytes()))
    limits += [psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
    return int(min(limit for limit in limits if limit != psutil.RLIM_INFINITY))


def fits(model: Model) -> bool:
    if not model.memory_bytes or store.folder(model) in _engines or model.memory_bytes <= memory_limit():
        return True
    return _server_has(model)


async def ensure(models: Sequence[Model], monitor: Monitor | None = None) -> None:
    """Fetch what is missing, showing progress on stderr unless `monitor` takes it. Cancelling stops the download."""
    for model in models:
        if not fits(model):
            raise _too_large(model)
    if missing := [model for model in models if not store.is_installed(model)]:
        await _fetch(missing, monitor)


async def load(model: Model, engine: Callable[[Path], T]) -> T:
    await ensure([model])
    return await asyncio.to_thread(_load, model, engine)


async def load_language_model(model: Model) -> "LocalModel":
    """Its weights are those of `aioverlay serve`, if that runs."""
    from aioverlay.engines.decoder import Decoder
    from aioverlay.engines.llm import LocalModel

    def engine(folder: Path) -> LocalModel:
        if not (link := _link(model, "decoder", Decoder)):
            return LocalModel(folder, _open_here(model, Decoder))
        from aioverlay.engines.warm.remote import RemoteDecoder

        return LocalModel(folder, RemoteDecoder(link))

    return await load(model, engine)


async def load_embedder() -> "Embedder":
    """It is that of `aioverlay serve`, if that runs."""
    from aioverlay.engines.embedder import Embedder

    def engine(folder: Path) -> Embedder:
        if not (link := _link(EMBEDDER, "embedder", Embedder)):
            return Embedder(folder)
        from aioverlay.engines.warm.remote import RemoteEmbedder

        return RemoteEmbedder(link)

    return await load(EMBEDDER, engine)


def _link(model: Model, kind: str, engine: Callable[[Path], T]) -> "Link[T] | None":
    """None unless a server runs and has loaded the model for us."""
    if not os.path.exists(socket_path()):  # noqa: PTH110
        return None
    from aioverlay.engines.warm.remote import Link

    link = Link(kind, store.folder(model), model.memory_bytes, lambda: _open_here(model, engine))
    return None if link.ask("load") is None else link


def _server_has(model: Model) -> bool:
    if not os.path.exists(socket_path()):  # noqa: PTH110
        return False
    from aioverlay.engines.warm.connection import UnavailableError, status

    try:
        return model.name in status()["models"]
    except UnavailableError:
        return False


def _load(model: Model, engine: Callable[[Path], T]) -> T:
    folder = store.folder(model)
    with _locks[folder]:
        if folder not in _engines:
            if not store.is_intact(model):
                raise store.damaged(model)
            _engines[folder] = _open(model, engine)
        loaded: T = _engines[folder]
        return loaded


def _open_here(model: Model, engine: Callable[[Path], T]) -> T:
    """For weights that `fits` may have counted on the server to hold."""
    if model.memory_bytes and model.memory_bytes > memory_limit():
        raise _too_large(model)
    return _open(model, engine)


def _open(model: Model, engine: Callable[[Path], T]) -> T:
    try:
        return engine(store.folder(model))
    except (ImportError, AioverlayError):
        raise
    except Exception as error:
        no_memory = isinstance(error, MemoryError) or "alloc" in str(error).lower()
        raise _too_large(model) if no_memory else store.damaged(model) from error


def _too_large(model: Model) -> AioverlayError:
    return AioverlayError(f"There is too little free memory for {model.name}. Close other programs, or use -m small.")


async def _fetch(models: Sequence[Model], monitor: Monitor | None) -> None:
    from aioverlay.models import fetch
    from aioverlay.models.progress import ShownProgress

    loop, cancelled, last = asyncio.get_running_loop(), threading.Event(), -1

    failures: list[Exception] = []

    async def tell(loaded: int, total: int) -> None:
        nonlocal last
        if monitor and total and loaded > last and not cancelled.is_set():
            try:
                monitor(last := loaded, total)
            except Exception as error:
                failures.append(error)
                cancelled.set()

    class Progress(ShownProgress):
        def announce(self, models: Sequence[Model], total: int) -> None:
            if not monitor:
                super().announce(models, total)

        def advance(self, doing: str, loaded: int, total: int) -> None:
            if not cancelled.is_set():
                if monitor:
                    asyncio.run_coroutine_threadsafe(tell(loaded, total), loop).result()
                else:
                    super().advance(doing, loaded, total)
            if cancelled.is_set():
                raise _Stopped

    def pull() -> None:
        with contextlib.suppress(_Stopped):
            fetch.pull(models, progress)

    with Progress() as progress:
        try:
            await asyncio.to_thread(pull)
        finally:
            cancelled.set()
            if failures:
                raise failures[0] from None
