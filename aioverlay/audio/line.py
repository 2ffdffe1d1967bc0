"""Keeps a PortAudio stream open through its device's comings and goings."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import Any, Literal

from aioverlay.audio.portaudio import NoDeviceError, hushed, load
from aioverlay.core.errors import AioverlayError, InputError

Kind = Literal["input", "output"]
BLOCK_SECONDS = 0.02
LATENCY_SECONDS = 0.04
STALLED_SECONDS = 2.5  # Bluetooth headsets take two to change mode
RETRY_SECONDS = 0.5

_lines: list["Line"] = []


class Line:
    """One direction of one device, at the device's own rate. `move(buffer, frames)` is called on PortAudio's thread.

    Looking for a lost device closes every line for a moment, so it waits while a working one is `in_use`.
    """

    def __init__(
        self,
        kind: Kind,
        device: str | None,
        move: Callable[[Any, int], None],
        notify: Callable[[str], None],
        in_use: Callable[[], bool],
    ) -> None:
        self._in_use = in_use
        self.rate, self.latency, self.lost = 0, 0.0, False
        self._kind, self._device, self._move, self._notify = kind, device, move, notify
        self._label = "microphone" if kind == "input" else "speaker"
        self._stream: Any = None
        self._moved_at = 0.0

    async def __aenter__(self) -> "Line":
        self._open()
        _lines.append(self)
        self._watcher = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._watcher.cancel()
        _lines.remove(self)
        self._close()

    def _open(self) -> None:
        library = load()
        device = int(self._device) if self._device and self._device.isdigit() else self._device
        make = library.RawInputStream if self._kind == "input" else library.RawOutputStream
        with hushed():
            try:
                rate = int(library.query_devices(device, self._kind)["default_samplerate"])
            except (ValueError, library.PortAudioError) as error:
                if device is None:
                    raise NoDeviceError(
                        f"No {self._label} was found. Connect one, or see `aioverlay doctor`."
                    ) from None
                problem = "More than one" if "Multiple" in str(error) else "No"
                raise InputError(
                    f"{problem} {self._label} matches {device!r}. `aioverlay doctor` lists them."
                ) from None
            try:
                self.rate, self._moved_at = rate, time.monotonic()
                self._stream = make(
                    rate, int(rate * BLOCK_SECONDS), device, 1, "int16", LATENCY_SECONDS, None, self._callback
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

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            if not self._alive():
                if not any(line._alive() and line._in_use() for line in _lines):
                    _rescan()
                for line in _lines:
                    line._report()

    def _report(self) -> None:
        if self.lost == self._alive():
            self.lost = not self.lost
            self._notify(f"The {self._label} has gone. Waiting for it." if self.lost else f"The {self._label} is back.")


def _rescan() -> None:
    """PortAudio sees new devices only when it starts afresh, which closes every stream."""
    library = load()
    for line in _lines:
        line._close()
    with hushed(), contextlib.suppress(library.PortAudioError):
        library._terminate()
    with hushed(), contextlib.suppress(library.PortAudioError):
        library._initialize()
    for line in _lines:
        with contextlib.suppress(AioverlayError):
            line._open()
