"""Ask aloud about a page and hear the answer, on the real small models."""

import asyncio
import re
import subprocess

import numpy as np
import pytest
import soundfile

from aioverlay.audio.recordings import read_recording
from aioverlay.backends.cascade import LocalBackend
from benchmarks import speech
from benchmarks.rig import RATE
from tests.support.command import AIOVERLAY, EXAMPLES, environment, objects, run
from tests.support.system import require

TALK = ("talk", "-m", "small", "--json", "--page", EXAMPLES / "lighthouse.md")


def transcribe(path):
    async def work():
        return (await (await LocalBackend("small").whisper()).transcribe(read_recording(path).pcm)).text

    return asyncio.run(work())


def texts(events, kind):
    return [event["text"] for event in events if event["type"] == kind]


def test_a_spoken_question_gets_a_spoken_answer(tmp_path):
    events = objects(run(*TALK, "--mock-audio", EXAMPLES / "question.wav", "-o", tmp_path / "reply.wav").out)
    assert texts(events, "user") == ["How tall is the lighthouse?"]
    assert "38" in texts(events, "reply")[0] == "".join(texts(events, "delta"))
    assert [event["state"] for event in events if "state" in event] == ["listening", "talking", "listening", "stopped"]
    heard = transcribe(tmp_path / "reply.wav").lower()
    assert re.search(r"(3|30 |thirty.)(8|eight) met(er|re)s", heard)


def test_all_of_a_long_recording_is_one_turn(tmp_path):
    things = ["apples", "horses", "rivers", "windows", "trains", "gardens", "castles", "candles", "bottles", "doctors"]
    middle = [
        np.r_[speech.samples(f"Last year I read a long book about {thing}."), speech.silence(0.5)] for thing in things
    ]
    parts = [speech.samples("My name is Alice."), speech.silence(4), *middle, speech.samples("Where is France?")]
    soundfile.write(tmp_path / "long.flac", np.concatenate(parts), RATE)
    (heard,) = texts(objects(run(*TALK, "--mock-audio", tmp_path / "long.flac").out), "user")
    assert "Alice" in heard and sum(thing in heard.lower() for thing in things) >= 9 and "France" in heard


@pytest.mark.parametrize("level", [0, 0.1])
def test_a_recording_without_speech_says_so(tmp_path, level):
    soundfile.write(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, level, 48_000), 16_000)
    assert "No speech" in run(*TALK, "--mock-audio", tmp_path / "noise.wav", status=2).err


def test_nothing_touches_the_network(tmp_path):
    command = [*map(str, TALK), "--mock-audio", EXAMPLES / "question.wav", "-o", tmp_path / "reply.wav"]
    run(*command)  # fetches the models if need be
    trace = [require("strace"), "-f", "--seccomp-bpf", "-e", "trace=socket", "-o", tmp_path / "trace"]
    done = subprocess.run([*trace, *AIOVERLAY, *command], env=environment(), capture_output=True, text=True, check=True)
    calls = (tmp_path / "trace").read_text()
    assert "38" in done.stdout and "exited with 0" in calls and "AF_INET" not in calls
