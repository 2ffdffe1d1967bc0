"""The speaker and the microphone. Their callbacks only move samples."""

import asyncio
import threading
from array import array
from collections import deque
from collections.abc import AsyncGenerator, Callable
from itertools import groupby
from typing import Any, Self

from aioverlay.audio.choice import Choice
from aioverlay.audio.echo import Echo
from aioverlay.audio.line import Line
from aioverlay.audio.portaudio import Device, NoDeviceError, list_devices
from aioverlay.audio.resampler import Resampler
from aioverlay.core.sound import SPEECH_RATE, Audio

__all__ = ["Device", "Microphone", "NoDeviceError", "Speaker", "list_devices"]

MAX_QUEUED_SECONDS = 1800  # What a reply has beyond this is dropped.
MAX_BLOCKS = 1000  # When this many wait to be collected, the oldest are dropped.
LOST_SECONDS = 1  # This much silence is heard when the microphone goes, which ends any utterance.
IDLE_BLOCKS = 8  # While all is quiet this many are handed over together, which takes far less CPU.
SILENT_PEAK = 3  # This is -80 dBFS. A working microphone in a quiet room gives more.
SILENT_SECONDS = 8  # A microphone that has given only silence for this long gets a hint.
SILENT_HINT = (
    "The microphone has given only silence. If you have spoken, check that it is not muted "
    "and that this terminal may use it, or choose another with --input-device."
)


class Speaker:
    """An AudioPlayer, open within `async with`. While the device is away, replies pass in silence.

    With `waits`, `drain` holds the caller up until the device is back.
    """

    def __init__(
        self, device: str | None = None, notify: Callable[[str], None] = lambda _: None, *, waits: bool = False
    ) -> None:
        self._waits = waits
        self._line = Line(Choice("output", device), self._fill, notify, lambda: bool(self._queue))
        self._queue, self._lock, self.paused = bytearray(), threading.Lock(), False
        self._resample, self._rate, self._source_rate = Resampler(0), 0, 0
        self.played: deque[Audio] = deque(maxlen=MAX_BLOCKS)  # The echo canceller collects these.

    async def __aenter__(self) -> Self:
        await self._line.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._line.__aexit__()

    @property
    def idle(self) -> bool:
        """Whether it has nothing to play, and is not paused for the user to speak."""
        return not (self.paused or self._queue)

    def play(self, audio: Audio, *, last: bool = False) -> None:
        if self._rate != self._line.rate:
            self.discard()
        self._source_rate, pcm = audio.rate, self._resample(audio.pcm, audio.rate, last=last)
        with self._lock:
            if len(self._queue) < 2 * self._rate * MAX_QUEUED_SECONDS:
                self._queue += pcm

    def pause(self) -> None:
        self.paused = True

    def resume(self) -> None:
        self.paused = False

    def discard(self) -> float:
        with self._lock:
            unplayed = len(self._queue) / 2 / self._rate if self._queue else 0.0
            self._queue.clear()
        self._resample, self._rate = Resampler(self._line.rate), self._line.rate
        return unplayed

    async def drain(self) -> None:
        if self._source_rate:
            self.play(Audio(b"", self._source_rate), last=True)
        while self._queue and not self._line.lost:
            await asyncio.sleep(0.02)
        self.discard()
        while self._waits and self._line.lost:
            await asyncio.sleep(0.1)
        await asyncio.sleep(self._line.latency)

    def _fill(self, buffer: Any, frames: int) -> None:
        with self._lock:
            size = 0 if self.paused else 2 * frames
            block = bytes(self._queue[:size]).ljust(2 * frames, b"\0")
            del self._queue[:size]
        buffer[:] = block
        self.played.append(Audio(block, self._line.rate))


class Microphone:
    """An AudioCapturer that does not hear `speaker`."""

    def __init__(
        self,
        device: str | None = None,
        *,
        speaker: Speaker | None = None,
        notify: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._choice, self._speaker, self._notify = Choice("input", device), speaker, notify
        self._silent_seconds: float | None = 0.0  # None once there has been sound, or the hint has been given.

    async def capture(self) -> AsyncGenerator[Audio]:
        loop, arrived = asyncio.get_running_loop(), asyncio.Event()
        heard: deque[Audio] = deque(maxlen=MAX_BLOCKS)
        played = self._speaker.played if self._speaker else deque[Audio]()
        echo, near, far = Echo(), Resampler(SPEECH_RATE), Resampler(SPEECH_RATE)

        def collect(buffer: Any, _: int) -> None:
            heard.append(Audio(bytes(buffer), line.rate))
            if len(heard) >= IDLE_BLOCKS or not (self._speaker and self._speaker.idle):
                loop.call_soon_threadsafe(arrived.set)

        def notify(message: str) -> None:
            if line.lost:
                heard.append(Audio(bytes(2 * line.rate * LOST_SECONDS), line.rate))
                arrived.set()
            self._notify(message)

        line = Line(self._choice, collect, notify, lambda: bool(self._speaker and self._speaker.paused))
        async with line:
            played.clear()
            while await arrived.wait():
                arrived.clear()
                pcm = _taken(heard, near)
                if not line.lost:
                    self._hint_if_silent(pcm)
                yield Audio(echo.cancel(pcm, _taken(played, far)) if self._speaker else pcm, SPEECH_RATE)

    def _hint_if_silent(self, pcm: bytes) -> None:
        """A muted microphone, or one that the system denies to this terminal, opens without error and gives zeros."""
        if self._silent_seconds is None or max(map(abs, array("h", pcm)), default=0) > SILENT_PEAK:
            self._silent_seconds = None
            return
        self._silent_seconds += Audio(pcm, SPEECH_RATE).seconds
        if self._silent_seconds >= SILENT_SECONDS:
            self._silent_seconds = None
            self._notify(SILENT_HINT)


def _taken(blocks: deque[Audio], resample: Resampler) -> bytes:
    runs = groupby([blocks.popleft() for _ in range(len(blocks))], lambda block: block.rate)
    return b"".join(resample(b"".join(block.pcm for block in run), rate) for rate, run in runs)
