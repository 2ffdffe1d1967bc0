"""Keeps a PortAudio stream open through its device's comings and goings."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Callable
from typing import Any

from aioverlay.audio.choice import Choice
from aioverlay.audio.defaults import DefaultsWatcher
from aioverlay.audio.portaudio import NoDeviceError, hushed, list_devices, load
from aioverlay.core.errors import AioverlayError

BLOCK_SECONDS = 0.02
LATENCY_SECONDS = 0.04
STALLED_SECONDS = 2.5  # A Bluetooth headset takes two seconds to change its mode.
RETRY_SECONDS = 0.5
WATCH_DEFAULTS = sys.platform != "linux"  # On Linux the sound server moves a stream to the new default by itself.

_lines: list["Line"] = []
_defaults = DefaultsWatcher()


class Line:
    """One direction of one device, at the device's own rate. `move(buffer, frames)` is called on PortAudio's thread.

    Looking for a lost device, or a new default, closes every line for a moment. So it waits while one is `in_use`.
    """

    def __init__(
        self,
        choice: Choice,
        move: Callable[[Any, int], None],
        notify: Callable[[str], None],
        in_use: Callable[[], bool],
    ) -> None:
        self._in_use = in_use
        self.rate, self.latency, self.lost = 0, 0.0, False
        self._choice, self._move, self._notify = choice, move, notify
        self._label = choice.label
        self._name = self._reported_name = ""  # Of the device that was last opened.
        self._default_seen: str | None = None
        self._stream: Any = None
        self._moved_at = 0.0

    async def __aenter__(self) -> "Line":
        self._open()
        self._reported_name = self._name
        _lines.append(self)
        if WATCH_DEFAULTS and self._choice.follows_default:
            _defaults.start()
        self._watcher = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._watcher.cancel()
        _lines.remove(self)
        self._close()
        if not _lines:
            _defaults.stop()

    def _open(self) -> None:
        library = load()
        make = library.RawInputStream if self._choice.kind == "input" else library.RawOutputStream
        with hushed():
            try:
                device = self._choice.among(list_devices())
                self.rate, self._name, self._moved_at = device.rate, device.name, time.monotonic()
                self._stream = make(
                    samplerate=device.rate,
                    blocksize=int(device.rate * BLOCK_SECONDS),
                    device=device.index,
                    channels=1,
                    dtype="int16",
                    latency=LATENCY_SECONDS,
                    callback=self._callback,
                )
                self._stream.start()
                self.latency = self._stream.latency
            except library.PortAudioError as error:
                self._close()
                raise NoDeviceError(
                    f"Cannot open the {self._label}: {error.args[0]}. See `aioverlay doctor`."
                ) from None

    def _close(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            with hushed():
                stream.close()

    def _callback(self, buffer: Any, frames: int, *_: object) -> None:
        self._moved_at = time.monotonic()
        self._move(buffer, frames)

    def _alive(self) -> bool:
        return bool(self._stream and self._stream.active and time.monotonic() - self._moved_at < STALLED_SECONDS)

    def _default_changed(self) -> bool:
        default = _defaults.names.get(self._choice.kind)
        return self._choice.follows_default and default not in (None, self._name, self._default_seen)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            if not self._alive() or self._default_changed():
                if not any(line._alive() and line._in_use() for line in _lines):
                    _rescan()
                for line in _lines:
                    line._report()

    def _report(self) -> None:
        was_lost, self.lost = self.lost, not self._alive()
        if not self.lost and self._name != self._reported_name:
            self._reported_name = self._name
            self._notify(f"The {self._label} is now {self._name}.")
        elif self.lost != was_lost:
            self._notify(f"The {self._label} has gone. Waiting for it." if self.lost else f"The {self._label} is back.")


def _rescan() -> None:
    """PortAudio sees new devices only when it starts afresh, which closes every stream."""
    library = load()
    for line in _lines:
        line._close()
        line._default_seen = _defaults.names.get(line._choice.kind)
    with hushed(), contextlib.suppress(library.PortAudioError):
        library._terminate()
    with hushed(), contextlib.suppress(library.PortAudioError):
        library._initialize()
    for line in _lines:
        with contextlib.suppress(AioverlayError):
            line._open()
