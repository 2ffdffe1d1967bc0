"""Takes the speaker's sound out of the microphone's, by WebRTC's canceller."""

from collections import deque

import numpy as np
import soxr
from numpy.typing import NDArray
from pywebrtc_audio import EchoCanceller

from aioverlay.core.sound import SPEECH_RATE

_BLOCK = 2 * SPEECH_RATE // 100  # bytes in the 10 ms that WebRTC takes
_MOST_BACKLOG = 6 * _BLOCK
_ECHO_BLOCKS = 100  # an echo has died away after this many
_JUDGED_BLOCKS = 90
_SILENT, _LOUD = 8, 2000  # peak to peak
_NO_ECHO = 0.015  # of what was played: -36 dB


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
    """Pairs the two streams block by block. The canceller finds the delay between them by itself.

    Where it finds no echo, as on headphones, it takes the user's voice for one, so then it is passed by.
    """

    def __init__(self) -> None:
        self._canceller = EchoCanceller(SPEECH_RATE)
        self._near, self._far = bytearray(), bytearray()
        self._played = deque([0], _ECHO_BLOCKS)  # peaks
        self._returned = deque(
            [True] * _JUDGED_BLOCKS, _JUDGED_BLOCKS
        )  # whether sound came back, for each block played

    def cancel(self, heard: bytes, played: bytes) -> bytes:
        self._near += heard
        self._far += played
        size = len(self._near) - len(self._near) % _BLOCK
        near, far = (
            np.frombuffer(stream[:size].rjust(size, b"\0"), np.int16).reshape(-1, _BLOCK // 2)
            for stream in (self._near, self._far)
        )
        del self._near[:size], self._far[:size]
        del self._far[:-_MOST_BACKLOG]  # or the reference would come later than its echo
        if max(*self._played, far.max(initial=0)) < _SILENT:
            return near.tobytes()
        return b"".join(self._block(*pair).tobytes() for pair in zip(near, far, strict=True))

    def _block(self, near: NDArray[np.int16], far: NDArray[np.int16]) -> NDArray[np.int16]:
        self._played.append(int(far.max()) - int(far.min()))
        if self._played[-1] > _LOUD:
            self._returned.append(int(near.max()) - int(near.min()) > max(self._played) * _NO_ECHO)
        cancelled = self._canceller.process(near, far)
        return cancelled if sum(self._returned) > _JUDGED_BLOCKS // 3 else near
