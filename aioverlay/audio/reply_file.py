"""The spoken replies, as a WAV file or stream."""

import contextlib
import os
import struct
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
import soxr

from aioverlay.audio.silent import NoSpeaker
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.interfaces import AudioPlayer
from aioverlay.core.sound import Audio

_UNKNOWN_LENGTH = 2**32 - 1


class ReplyFile:
    """An AudioPlayer that writes WAV, and passes the sound on to `speaker`. A file is valid after every reply."""

    def __init__(self, target: Path | BinaryIO, speaker: AudioPlayer | None = None) -> None:
        self._target, self._speaker = target, speaker or NoSpeaker()
        self._file = None if isinstance(target, Path) else target
        self._rate = 0
        self._pending = bytearray()  # An interruption may still cut this, so it is not yet written.
        self._length = 0

    def __enter__(self) -> Self:
        """Refuses a path that cannot be written. An existing file is kept until there is a reply to replace it."""
        if isinstance(path := self._target, Path) and (
            path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK)
        ):
            raise InputError(f"Cannot write {path}: it must be a file in a writable folder that exists.")
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._write()
        finally:
            if self._file and self._file is not self._target:
                with contextlib.suppress(OSError):  # A failed write has already been reported.
                    self._file.close()

    def play(self, audio: Audio) -> None:
        self._speaker.play(audio)
        self._rate = self._rate or audio.rate
        same = audio.rate == self._rate  # The rate may change with the voice.
        self._pending += (
            audio.pcm if same else soxr.resample(np.frombuffer(audio.pcm, "<i2"), audio.rate, self._rate).tobytes()
        )

    def pause(self) -> None:
        self._speaker.pause()

    def resume(self) -> None:
        self._speaker.resume()

    def discard(self) -> float:
        unplayed = self._speaker.discard()
        del self._pending[max(0, len(self._pending) - 2 * int(unplayed * self._rate)) :]
        return unplayed

    async def drain(self) -> None:
        await self._speaker.drain()
        self._write()

    def _write(self) -> None:
        pcm, self._pending = self._pending, bytearray()
        if not pcm:
            return
        try:
            if self._file is None:
                assert isinstance(self._target, Path)
                self._file = self._target.open("wb")
            self._file.write(pcm if self._length else self._header(_UNKNOWN_LENGTH - 36) + pcm)
            self._length += len(pcm)
            if self._file.seekable():
                self._file.seek(0)
                self._file.write(self._header(self._length))
                self._file.seek(0, os.SEEK_END)
            self._file.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise AioverlayError(f"Cannot write the spoken reply: {error.strerror}.") from None

    def _header(self, length: int) -> bytes:
        """Written here because `wave` and libsndfile both need to seek, and a pipe cannot."""
        layout = struct.pack("<IHHIIHH", 16, 1, 1, self._rate, 2 * self._rate, 2, 16)
        return b"RIFF" + struct.pack("<I", length + 36) + b"WAVEfmt " + layout + b"data" + struct.pack("<I", length)
