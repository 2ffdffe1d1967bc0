"""One model's weights with many caches, each the reading of a prompt that some client has sent."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aioverlay.engines import prefix_cache
from aioverlay.engines.decoder import CHUNK, Decoder
from aioverlay.engines.warm.wire import Arrays

SPARE_TOKENS = 64  # A cache may lose this many from its end, or a quarter of what stays: a question and its reply.
WORTH_A_COPY = 8  # tokens; fewer are read again sooner than a cache is copied


@dataclass(eq=False)
class Seat:
    """A client's time at the server. While it is `taken`, no other client cuts back or evicts the client's cache."""

    taken: bool = True


@dataclass(eq=False)
class _Reading:
    decoder: Decoder
    seat: Seat | None = None
    longest: int = 0  # Cutting a cache back frees no memory.

    @property
    def size(self) -> int:
        return self.decoder.cache[:, :, :, : self.longest].nbytes

    @property
    def in_use(self) -> bool:
        return bool(self.seat and self.seat.taken)


class Pool:
    """The caches that are not in use are evicted, the least recent first, to keep all within `budget` bytes.

    Each call does at most one run of the model, a recall aside. Use it from one thread.
    """

    def __init__(self, folder: Path, budget: int) -> None:
        self._folder, self.budget = folder, budget
        self._weights = Decoder(folder)
        self._readings: list[_Reading] = []  # the least recent first

    @property
    def tokens(self) -> int:
        return sum(len(reading.decoder.ids) for reading in self._readings)

    def feed(self, seat: Seat, ids: list[int], keep: int) -> Arrays | None:
        """The logits, then the states. None if there is more to read first, and it is to be called again."""
        decoder = self._take(seat, ids)
        if len(ids) - (known := decoder.known(ids)) > CHUNK + keep:
            decoder.feed(ids[: known + CHUNK])
            result = None
        else:
            result = [decoder.feed(ids, keep), *decoder.states]
        self._evict()
        return result

    def prefill(self, seat: Seat, ids: list[int]) -> Arrays | None:
        """None if there is more to read."""
        if self._has(ids):
            return []
        decoder = self._take(seat, ids)
        decoder.feed(ids[: decoder.known(ids) + CHUNK])
        self._evict()
        return [] if decoder.ids == ids else None

    def recall(self, seat: Seat, ids: list[int]) -> Arrays:
        """`ids` are a persona's opening, which alone is kept on disk."""
        if not self._has(ids):
            prefix_cache.recall(self._take(seat, ids), ids, self._folder)
            self._evict()
        return []

    def _has(self, ids: list[int]) -> bool:
        return any(reading.decoder.ids[: len(ids)] == ids for reading in self._readings)

    def _take(self, seat: Seat, ids: Sequence[int]) -> Decoder:
        """A cache with the longest known prefix of `ids`. It is a copy if the original's end is worth keeping."""
        known = {reading: reading.decoder.known(ids) for reading in self._readings}

        def may_change(reading: _Reading) -> bool:
            lost = len(reading.decoder.ids) - known[reading]
            anothers = reading.in_use and reading.seat is not seat
            return lost <= (0 if anothers else max(SPARE_TOKENS, known[reading] // 4))

        best = max(known, key=known.__getitem__, default=None)
        chosen = max(filter(may_change, known), key=lambda each: (known[each], each.seat is seat), default=None)
        if not (best and chosen and known[best] - known[chosen] < WORTH_A_COPY):
            chosen = _Reading(self._weights.fork())
            if best and (shared := known[best]):
                chosen.decoder.restore(ids[:shared], best.decoder.cache[:, :, :, :shared])
        for reading in known:
            if reading.seat is seat:
                reading.seat = None
        chosen.seat = seat
        self._readings = [*(reading for reading in known if reading is not chosen), chosen]
        return chosen.decoder

    def _evict(self) -> None:
        latest = self._readings[-1]
        latest.longest = max(latest.longest, len(latest.decoder.ids))
        excess, kept = sum(reading.size for reading in self._readings) - self.budget, []
        for reading in self._readings:
            if excess > 0 and not reading.in_use:
                excess -= reading.size
            else:
                kept.append(reading)
        self._readings = kept
