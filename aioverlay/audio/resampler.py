import numpy as np
import soxr


class Resampler:
    """A stream to one rate, from a rate that may change."""

    def __init__(self, rate: int) -> None:
        self._rate, self._from = rate, 0

    def __call__(self, pcm: bytes, rate: int, *, last: bool = False) -> bytes:
        if rate == self._rate:
            return pcm
        if rate != self._from:
            self._from, self._stream = rate, soxr.ResampleStream(rate, self._rate, 1, "int16", quality="LQ")
        if last:
            self._from = 0
        return bytes(self._stream.resample_chunk(np.frombuffer(pcm, np.int16), last=last))
