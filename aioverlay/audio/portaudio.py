"""PortAudio: loading it, listing its devices, and keeping its complaints off the screen."""

import contextlib
import ctypes
import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from aioverlay.core.errors import AioverlayError

_INSTALL = {
    "debian": "sudo apt install libportaudio2",
    "fedora": "sudo dnf install portaudio",
    "arch": "sudo pacman -S portaudio",
    "suse": "sudo zypper install libportaudio2",
    "alpine": "sudo apk add portaudio",
}

log = logging.getLogger(__name__)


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
    host_api: str = ""  # Windows lists each device once for each of these.


def list_devices() -> list[Device]:
    library = load()
    default_input, default_output = library.default.device
    return [
        Device(
            index=index,
            name=found["name"],
            inputs=found["max_input_channels"],
            outputs=found["max_output_channels"],
            rate=int(found["default_samplerate"]),
            default_input=index == default_input,
            default_output=index == default_output,
            host_api=library.query_hostapis(found["hostapi"])["name"],
        )
        for index, found in enumerate(library.query_devices())
    ]


@cache
def load() -> Any:
    try:
        with hushed():
            import sounddevice
    except OSError:
        raise NoDeviceError(f"Live sound needs the PortAudio library. Install it: {_install_command()}") from None
    return sounddevice


def _install_command() -> str:
    if sys.platform != "linux":
        return "pip install --force-reinstall sounddevice"  # Its wheels carry the library.
    import platform

    family = ""
    with contextlib.suppress(OSError):
        release = platform.freedesktop_os_release()
        family = f"{release['ID']} {release.get('ID_LIKE', '')}"
    return next((command for name, command in _INSTALL.items() if name in family), "the `portaudio` package")


@contextlib.contextmanager
def hushed() -> Iterator[None]:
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


def hush_threads() -> None:
    """For a program that owns the screen: ALSA and PortAudio also report from their threads, through C's `stderr`."""
    with contextlib.suppress(OSError):  # Only glibc lets it be replaced.
        libc = ctypes.CDLL("libc.so.6")
        libc.fopen.restype = ctypes.c_void_p
        if nowhere := libc.fopen(os.fsencode(os.devnull), b"we"):
            ctypes.c_void_p.in_dll(ctypes.CDLL(None), "stderr").value = nowhere
