"""Recordings as people really have them."""

import io
import os
import struct
import threading

import numpy as np
import pytest
import soundfile
import soxr

from aioverlay.audio import recordings
from aioverlay.audio.recordings import read_recording
from aioverlay.audio.reply_file import ReplyFile
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.sound import Audio
from tests.support.command import EXAMPLES
from tests.support.fakes import Player
from tests.support.system import require

SAMPLES, RATE = soundfile.read(EXAMPLES / "question.wav")
CLEAN = read_recording(EXAMPLES / "question.wav")


def loudness(audio):
    samples = np.frombuffer(audio.pcm, np.int16)[: 320 * 50].astype(float)
    return samples.reshape(-1, 320).std(1)


def assert_same(audio):
    assert audio.rate == 16_000 and audio.seconds == pytest.approx(CLEAN.seconds, abs=0.1)
    assert np.corrcoef(loudness(audio), loudness(CLEAN))[0, 1] > 0.95
    assert loudness(audio).max() == pytest.approx(loudness(CLEAN).max(), rel=0.3)


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 8000, "ULAW"),
        ("a.wav", 11_025, "PCM_U8"),
        ("MY FILE é.WAV", 44_100, "PCM_24"),
        ("a.wav", 96_000, "PCM_32"),
        ("a.wav", 48_000, "FLOAT"),
        ("a.flac", 44_100, None),
        ("a.ogg", 48_000, "OPUS"),
        ("a.ogg", 44_100, "VORBIS"),
        ("a.mp3", 44_100, None),
    ],
)
def test_formats(tmp_path, name, rate, subtype):
    soundfile.write(tmp_path / name, 0.8 * soxr.resample(SAMPLES, RATE, rate), rate, subtype)
    assert_same(read_recording(tmp_path / name))


@pytest.mark.parametrize("gains", [(0, 1), (1, 0), (1, -1), (0.03,), (0, 0, 1, 0, 0, 0)])
def test_dead_reversed_and_quiet_channels(tmp_path, gains):
    soundfile.write(tmp_path / "a.wav", np.outer(SAMPLES, gains), RATE)
    assert_same(read_recording(tmp_path / "a.wav"))


@pytest.mark.parametrize("length", [0, 2**31 - 1, 2**32 - 1])
def test_a_piped_wav_of_unknown_length(length):
    data = bytearray((EXAMPLES / "question.wav").read_bytes())
    data[4:8] = data[40:44] = struct.pack("<I", length)
    assert read_recording(io.BytesIO(data)) == CLEAN


def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[(EXAMPLES / "question.wav").read_bytes()], daemon=True).start()
    assert read_recording(pipe) == CLEAN


@pytest.mark.parametrize(
    ("data", "message"), [(b"\0\0\0\x20ftypM4A \0\0", "m4a.*ffmpeg"), (b"plain text", "not audio"), (b"", "empty")]
)
def test_what_cannot_be_read_is_named(data, message):
    with pytest.raises(InputError, match=message):
        read_recording(io.BytesIO(data))


def test_a_recording_past_the_limit_is_refused(tmp_path):
    soundfile.write(tmp_path / "a.flac", np.zeros(100 * 60 * (recordings.MAX_MINUTES + 1), np.int16), 100)
    with pytest.raises(InputError, match="60 minutes"):
        read_recording(tmp_path / "a.flac")


async def test_the_reply_file_holds_what_was_played(tmp_path):
    speaker = Player()
    with ReplyFile(tmp_path / "reply.wav", speaker) as file:
        file.play(Audio(b"\1\0" * 8000, 8000))
        speaker.advance()
        await file.drain()
        assert soundfile.info(tmp_path / "reply.wav").duration == 1
        file.play(Audio(b"\1\0" * 32_000, 16_000))
        speaker.advance(0.5)
        assert file.discard() == 1.5
    assert soundfile.info(tmp_path / "reply.wav").duration == 1.5


def test_an_earlier_file_is_kept_if_there_is_no_reply(tmp_path):
    (tmp_path / "reply.wav").write_text("earlier")
    with ReplyFile(tmp_path / "reply.wav"):
        pass
    assert (tmp_path / "reply.wav").read_text() == "earlier"


async def test_a_full_disk_is_named(tmp_path):
    (tmp_path / "reply.wav").symlink_to(require("/dev/full"))
    with pytest.raises(AioverlayError, match="No space"), ReplyFile(tmp_path / "reply.wav") as file:
        file.play(CLEAN)
        await file.drain()
