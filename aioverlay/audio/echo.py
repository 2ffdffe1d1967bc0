"""Takes the speaker's sound out of the microphone's, by WebRTC's canceller."""

from collections import deque

import numpy as np
from numpy.typing import NDArray
from pywebrtc_audio import EchoCanceller

from aioverlay.core.sound import SPEECH_RATE

_BLOCK = 2 * SPEECH_RATE // 100  # WebRTC takes 10 ms at a time, which is this many bytes.
_USUAL_LEAD = 4 * _BLOCK  # The lead is how far the played (far-end) stream runs ahead of the heard (near-end) one.
_MOST_LEAD = 100 * _BLOCK
_LEAD_BLOCKS = 100  # A lead that lasts this long in silence is drift, and not a passing delay.
_ECHO_BLOCKS = 100  # An echo has died away after this many blocks.
_JUDGED_BLOCKS = 90  # Whether there is an echo is judged from this many loud blocks.
_SILENT = 8  # Levels are measured peak to peak.
_LOUD = 2000
_NO_ECHO = 0.015  # If less than this share (-36 dB) of what was played comes back, there is no echo.


class Echo:
    """Pairs the two streams block by block. The canceller finds the delay between them by itself.

    Where it finds no echo, as on headphones, it takes the user's voice for one, so then it is bypassed.
    """

    def __init__(self) -> None:
        self._canceller = EchoCanceller(SPEECH_RATE)
        self._near, self._far = bytearray(), bytearray()
        self._played = deque([0], _ECHO_BLOCKS)  # The level of each recent block.
        self._returned = deque([True] * _JUDGED_BLOCKS, _JUDGED_BLOCKS)  # Whether each loud block came back.
        self._leads = deque[int](maxlen=_LEAD_BLOCKS)

    def cancel(self, heard: bytes, played: bytes) -> bytes:
        self._near += heard
        self._far += played
        size = len(self._near) - len(self._near) % _BLOCK
        near, far = (
            np.frombuffer(stream[:size].rjust(size, b"\0"), np.int16).reshape(-1, _BLOCK // 2)
            for stream in (self._near, self._far)
        )
        del self._near[:size], self._far[:size]
        silent = max(*self._played, far.max(initial=0)) < _SILENT
        self._keep_in_step(len(near), silent=silent)
        if silent:
            return near.tobytes()
        return b"".join(self._block(*pair).tobytes() for pair in zip(near, far, strict=True))

    def _keep_in_step(self, blocks: int, *, silent: bool) -> None:
        """A microphone that is merely late stays in step, and dropping any of the reference would let echo through.

        One that has lost sound, or has a slower clock, must be caught up with, or the echo would come first.
        """
        self._leads.extend([len(self._far)] * blocks)
        lasting = min(self._leads) if len(self._leads) == _LEAD_BLOCKS else 0
        excess = len(self._far) if len(self._far) > _MOST_LEAD else lasting if silent else 0
        if excess > _USUAL_LEAD:
            del self._far[: excess - _USUAL_LEAD // 2]
            self._leads.clear()

    def _block(self, near: NDArray[np.int16], far: NDArray[np.int16]) -> NDArray[np.int16]:
        self._played.append(int(far.max()) - int(far.min()))
        if self._played[-1] > _LOUD:
            self._returned.append(int(near.max()) - int(near.min()) > max(self._played) * _NO_ECHO)
        cancelled = self._canceller.process(near, far)
        return cancelled if sum(self._returned) > _JUDGED_BLOCKS // 3 else near
