"""Takes the speaker's sound out of the microphone's, by WebRTC's canceller."""

import numpy as np
import soxr
from pywebrtc_audio import EchoCanceller

from aioverlay.core.sound import SPEECH_RATE

_BLOCK = 2 * SPEECH_RATE // 100  # bytes in the 10 ms that WebRTC takes
_MOST_BACKLOG = 6 * _BLOCK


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


class Echo:
    """Pairs the two streams block by block. The canceller finds the delay between them by itself."""

    def __init__(self) -> None:
        self._canceller = EchoCanceller(SPEECH_RATE)
        self._near, self._far = bytearray(), bytearray()

    def cancel(self, heard: bytes, played: bytes) -> bytes:
        self._near += heard
        self._far += played
        size = len(self._near) - len(self._near) % _BLOCK
        near, far = self._near[:size], self._far[:size].rjust(size, b"\0")
        del self._near[:size], self._far[:size]
        del self._far[:-_MOST_BACKLOG]  # or the reference would come later than its echo
        return (
            self._canceller.process(np.frombuffer(near, np.int16), np.frombuffer(far, np.int16)).tobytes()
            if size
            else b""
        )
