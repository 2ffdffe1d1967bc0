"""Sound files, as speech to be heard."""

import io
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr

from aioverlay.core.errors import InputError
from aioverlay.core.sound import SPEECH_RATE, Audio
from aioverlay.core.text import read_bytes, read_stream

MAX_MINUTES = 60
MAX_BYTES = 2**30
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
        return data[: at + 4] + b"\xff" * 4 + data[at + 8 :]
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
