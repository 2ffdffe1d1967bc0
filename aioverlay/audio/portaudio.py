"""PortAudio: loading it, finding devices, and keeping a stream open through a device's comings and goings."""

import asyncio
import contextlib
import ctypes
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from aioverlay.core.errors import AioverlayError, InputError

Kind = Literal["input", "output"]
BLOCK_SECONDS = 0.02
LATENCY_SECONDS = 0.04
STALLED_SECONDS = 2.5  # Bluetooth headsets take two to change mode
RETRY_SECONDS = 0.5
_INSTALL = {
    "debian": "sudo apt install libportaudio2",
    "fedora": "sudo dnf install portaudio",
    "arch": "sudo pacman -S portaudio",
    "suse": "sudo zypper install libportaudio2",
    "alpine": "sudo apk add portaudio",
}

_IGNORE = ctypes.CFUNCTYPE(None)(lambda: None)

log = logging.getLogger(__name__)
_lines: list["Line"] = []


class NoDeviceError(AioverlayError):
    pass


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    inputs: int
    outputs: int
    rate: int
    default_input: bool
    default_output: bool


def list_devices() -> list[Device]:
    library = _library()
    default_in, default_out = library.default.device
    return [
        Device(
            *(index, found["name"], found["max_input_channels"], found["max_output_channels"]),
            *(int(found["default_samplerate"]), index == default_in, index == default_out),
        )
        for index, found in enumerate(library.query_devices())
    ]


class Line:
    """One direction of one device, at the device's own rate. `move(buffer, frames)` is called on PortAudio's thread."""

    def __init__(
        self, kind: Kind, device: str | None, move: Callable[[Any, int], None], notify: Callable[[str], None]
    ) -> None:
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
        library = _library()
        device = int(self._device) if self._device and self._device.isdigit() else self._device
        make = library.RawInputStream if self._kind == "input" else library.RawOutputStream
        with _hushed():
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
            with _hushed():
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
                _rescan()
            if self.lost == (self._stream is not None):
                self.lost = not self.lost
                self._notify(
                    f"The {self._label} has gone. Waiting for it." if self.lost else f"The {self._label} is back."
                )


def _rescan() -> None:
    """PortAudio sees new devices only when it starts afresh, which closes every stream."""
    library = _library()
    for line in _lines:
        line._close()
    with _hushed(), contextlib.suppress(library.PortAudioError):
        library._terminate()
    with _hushed(), contextlib.suppress(library.PortAudioError):
        library._initialize()
    for line in _lines:
        with contextlib.suppress(AioverlayError):
            line._open()


@cache
def _library() -> Any:
    try:
        with _hushed():
            import sounddevice
    except OSError:
        raise NoDeviceError(f"Live sound needs the PortAudio library. Install it: {_install_command()}") from None
    with contextlib.suppress(OSError):  # only Linux has ALSA, which reports each underrun from its own thread
        ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(_IGNORE)
    return sounddevice


def _install_command() -> str:
    if sys.platform != "linux":
        return "pip install --force-reinstall sounddevice"  # whose wheels carry it
    import platform

    family = ""
    with contextlib.suppress(OSError):
        release = platform.freedesktop_os_release()
        family = f"{release['ID']} {release.get('ID_LIKE', '')}"
    return next((command for name, command in _INSTALL.items() if name in family), "the `portaudio` package")


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    """ALSA writes its complaints straight to descriptor 2. They go to the debug log instead."""
    sys.stderr.flush()
    screen = os.dup(2)
    with tempfile.TemporaryFile() as chatter:
        os.dup2(chatter.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(screen, 2)
            os.close(screen)
            chatter.seek(0)
            if text := chatter.read().decode(errors="replace").strip():
                log.debug("%s", text)
