"""Sound files, in and out."""

import contextlib
import io
import os
import struct
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
import soundfile
import soxr

from aioverlay.audio.silent import NoSpeaker
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.interfaces import AudioPlayer
from aioverlay.core.sound import SPEECH_RATE, Audio
from aioverlay.core.text import read_bytes, read_stream

MAX_MINUTES = 60
MAX_BYTES = 2**30
_UNKNOWN_LENGTH = 2**32 - 1
_SOUGHT_PEAK, _MOST_GAIN = 0.5, 30.0
_OTHER_FORMATS = {
    b"ftyp": "an m4a or MP4",
    b"\x1aE\xdf\xa3": "a WebM or Matroska",
    b"#!AMR": "an AMR",
    b"0&\xb2u": "a WMA",
}


def read_recording(source: Path | BinaryIO) -> Audio:
    """Any file that libsndfile reads, as speech at a usable level."""
    name = str(source) if isinstance(source, Path) else "The piped recording"
    data = read_bytes(source, MAX_BYTES) if isinstance(source, Path) else read_stream(source, name, MAX_BYTES)
    try:
        with soundfile.SoundFile(io.BytesIO(_open_ended(data))) as file:
            channels = _resampled(file, name)
    except soundfile.SoundFileError:
        if kind := next((kind for magic, kind in _OTHER_FORMATS.items() if magic in data[:8]), None):
            raise InputError(
                f"{name} is {kind} file, which cannot be read. Convert it: ffmpeg -i FILE question.wav"
            ) from None
        problem = "is not audio that can be read" if data else "is empty"
        raise InputError(f"{name} {problem}. Use WAV, FLAC, Ogg or MP3.") from None
    # The loudest channel, as a mix would halve a lone live one and cancel a reversed one.
    samples = np.nan_to_num(channels[:, np.einsum("tc,tc->c", channels, channels).argmax()])
    peak = max(float(np.abs(samples).max(initial=0)), _SOUGHT_PEAK / _MOST_GAIN)
    return Audio((samples * (32767 * _SOUGHT_PEAK / peak)).astype("<i2").tobytes(), SPEECH_RATE)


def _open_ended(data: bytes) -> bytes:
    """A program that pipes WAV cannot know its length, and some write zero, which libsndfile believes."""
    if data.startswith(b"RIFF") and (at := data.find(b"data\0\0\0\0", 0, 512)) > 0:
        return data[: at + 4] + struct.pack("<I", _UNKNOWN_LENGTH) + data[at + 8 :]
    return data


def _resampled(file: soundfile.SoundFile, name: str) -> np.ndarray:
    too_long = InputError(f"{name} is longer than the limit of {MAX_MINUTES} minutes.")
    if file.frames > MAX_MINUTES * 60 * file.samplerate:
        raise too_long
    resampler = soxr.ResampleStream(file.samplerate, SPEECH_RATE, file.channels)
    blocks = [np.zeros((0, file.channels), np.float32)]
    while len(block := file.read(2**18, "float32", always_2d=True)):
        blocks.append(resampler.resample_chunk(block))
    return np.concatenate([*blocks, resampler.resample_chunk(blocks[0], last=True)])


class ReplyFile:
    """An AudioPlayer that writes WAV, and passes the sound on to `speaker`. A file is valid after every reply."""

    def __init__(self, target: Path | BinaryIO, speaker: AudioPlayer | None = None) -> None:
        self._target, self._speaker = target, speaker or NoSpeaker()
        self._file = None if isinstance(target, Path) else target
        self._rate = 0
        self._pending = bytearray()  # may yet be cut, so it is not written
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
                with contextlib.suppress(OSError):  # a failed write has been reported
                    self._file.close()

    def play(self, audio: Audio) -> None:
        self._speaker.play(audio)
        self._rate = self._rate or audio.rate
        same = audio.rate == self._rate  # voices differ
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
