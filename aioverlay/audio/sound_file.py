"""A long reading, written to a sound file as it is made."""

import os
from pathlib import Path
from typing import Self

import numpy as np
import soundfile

from aioverlay.audio.silent import NoSpeaker
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.sound import Audio

FORMATS = {".wav": "WAV", ".flac": "FLAC", ".ogg": "OGG", ".mp3": "MP3"}


class SoundFile(NoSpeaker):
    """An AudioPlayer for sound at one rate. The file takes its name only when it is whole."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in FORMATS:
            raise InputError(f"Cannot tell the format of {path}. Its name must end in one of {', '.join(FORMATS)}.")
        if os.path.isdir(path) or not os.access(path.parent, os.W_OK):  # noqa: PTH112  (Path's own may raise)
            raise InputError(f"Cannot write {path}: it must be a file in a writable folder that exists.")
        self._path, self._partial = path, path.with_name(f".aioverlay-{os.getpid()}.partial")
        self._file: soundfile.SoundFile | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if self._file:
                self._file.close()
                if not failure:
                    self._partial.replace(self._path)
        finally:
            self._partial.unlink(missing_ok=True)

    def play(self, audio: Audio) -> None:
        try:
            if not self._file:
                kind = FORMATS[self._path.suffix.lower()]
                self._file = soundfile.SoundFile(self._partial, "w", audio.rate, 1, format=kind)
            self._file.write(np.frombuffer(audio.pcm, "<i2"))
        except soundfile.LibsndfileError as error:
            raise AioverlayError(f"Cannot write {self._path}: {error.error_string}") from None
