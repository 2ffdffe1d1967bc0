"""Keeps the keys and values of a persona's opening on disk, since reading them is quicker than computing them."""

import contextlib
import hashlib
import os
from functools import singledispatch
from pathlib import Path

import numpy as np

from aioverlay.engines.decoder import Decoder

KEPT = 4
MIN_TOKENS, MAX_TOKENS = 16, 1024


@singledispatch  # A decoder whose cache is in another process registers its own way.
def recall(decoder: Decoder, ids: list[int], folder: Path) -> None:
    """Put `ids` in the decoder's cache. A disk that cannot be read or written only costs time."""
    ids = ids[:MAX_TOKENS]
    if len(ids) - decoder.known(ids) < MIN_TOKENS:
        return
    path = folder / f"prefix-{hashlib.sha256(str(ids).encode()).hexdigest()[:16]}.npy"
    with contextlib.suppress(OSError, ValueError, EOFError):
        return decoder.restore(ids, np.load(path, mmap_mode="r"))
    decoder.prefill(ids)
    partial = path.with_suffix(f".{os.getpid()}.npy")
    with contextlib.suppress(OSError):
        for old in sorted(folder.glob("prefix-*"), key=lambda file: -file.stat().st_mtime)[KEPT - 1 :]:
            old.unlink()
        try:
            np.save(partial, np.ascontiguousarray(decoder.cache[:, :, :, : len(ids)]))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
