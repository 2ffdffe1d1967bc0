"""The unmodified command, with the real small models, in a virtual room."""

import time

import numpy as np
import pytest

from benchmarks.meter import Meter, audible
from benchmarks.rig import RATE, Rig, until
from benchmarks.speech import samples, silence
from tests.support.command import AIOVERLAY, EXAMPLES, run
from tests.support.system import require

TALK = [*AIOVERLAY, "talk", "--json", "-m", "small", "--page", EXAMPLES / "lighthouse.md"]
LONG_ANSWER = "Tell me a story about a dragon."


@pytest.fixture
def rig():
    for program in ("pulseaudio", "pacat", "/usr/share/doc/libportaudio2", "/usr/share/doc/libasound2-plugins"):
        require(program)
    with Rig() as rig:
        yield rig


@pytest.fixture
def talk(rig):
    with Meter(rig, TALK) as meter:
        yield meter


def knock(seed=0):
    time = np.arange(RATE // 8) / RATE
    return (
        (np.sin(2 * np.pi * 140 * time) + np.random.default_rng(seed).normal(0, 0.4, len(time)))
        * np.exp(-40 * time)
        * 14_000
    )


def start_long_answer(talk):
    assert talk.first_sound_after(talk.say(samples(LONG_ANSWER))[1])
    time.sleep(1.5)


def test_a_question_is_answered_aloud(talk):
    latency, reply, _ = talk.turn(samples("How many steps does the stair have?"))
    assert latency < np.inf and "172" in reply
    assert talk.states() == ["listening", "talking", "listening"]
    assert all(line.startswith("The microphone has given") for line in talk.stderr.splitlines())  # ALSA is hushed.
    assert "44100Hz" in talk.rig.streams() and "16000Hz" not in talk.rig.streams()  # the device's own rate


@pytest.mark.parametrize(
    ("first", "pause", "rest"),
    [
        ("What is the name of the", 0.9, "village?"),
        ("When was the lighthouse", 0.9, "built?"),
        ("I want to know about", 1.5, "the seals."),
    ],
)
def test_a_pause_for_thought_gets_no_answer(talk, first, pause, rest):
    start, end = talk.say(np.concatenate([samples(first), silence(pause), samples(rest)]))
    talk.settle(0)
    assert not audible(talk.rig.tape(start, end)[1]).size
    (heard,) = talk.texts("user")
    assert first.split()[1] in heard and rest.split()[-1][:4] in heard.lower()


# The echo is mixed in real time, so the canceller meets other samples in each run, and a word may be misheard.
@pytest.mark.parametrize(
    "echo",
    [
        None,
        *(
            pytest.param(echo, marks=pytest.mark.flaky(reruns=2))
            for echo in [(40, -6), (90, -9), (150, -12), (150, -6)]
        ),
    ],
)
def test_it_does_not_hear_itself_and_can_be_interrupted(rig, echo):
    if echo:
        rig.echo(*echo)
    with Meter(rig, TALK) as talk:
        talk.until_page_is_read()
        talk.turn(samples("When was the lighthouse built?"))
        start_long_answer(talk)
        time.sleep(3)
        assert len(talk.texts("user")) == 2 and [reply["interrupted"] for reply in talk.of("reply")] == [False]
        talk.say(samples("Wait, how many steps are there?"))
        talk.settle(2)
        _, cut, answer = talk.of("reply")
        assert cut["interrupted"] and 0 < len(cut["text"].split()) < 30
        assert "many steps" in talk.texts("user")[2] and "172" in answer["text"]
        assert echo or talk.texts("user")[2].lower().startswith("wait")


def test_noise_starts_no_turn_but_thanks_does(talk):
    hiss = np.random.default_rng(0).normal(0, 1500, 2 * RATE)
    talk.say(np.concatenate([knock(), silence(0.2), knock(1), silence(0.2), knock(2), silence(1), hiss, silence(2)]))
    assert talk.texts("user") == []
    talk.turn(samples("Thank you."))
    assert [text.strip(".!") for text in talk.texts("user")] == ["Thank you"]


def test_a_reply_goes_on_after_a_noise(talk):
    start_long_answer(talk)
    _, end = talk.say(np.concatenate([knock(), silence(0.3), samples("Hmm.")]))
    assert talk.first_sound_after(end + RATE)
    assert len(talk.texts("user")) == 1 and not any(reply["interrupted"] for reply in talk.of("reply"))


def test_devices_that_vanish_are_reported_and_reopened(talk):
    talk.turn(samples("How tall is the lighthouse?"))
    talk.rig.unplug()
    assert until(lambda: "microphone has gone" in talk.stderr, 30)
    talk.rig.plug_in()
    assert until(lambda: "microphone is back" in talk.stderr and "speaker is back" in talk.stderr, 30)
    latency, reply, _ = talk.turn(samples("What did I ask you before?"))
    assert latency < np.inf and ("tall" in reply or "height" in reply)
    assert all(line.startswith("The ") for line in talk.stderr.splitlines())  # none of PortAudio's own reports


def test_a_device_that_vanishes_in_mid_sentence_ends_the_turn(talk):
    talk.rig.say(samples("How tall is the lighthouse, and when was it built?")[: RATE * 3 // 2])
    talk.rig.unplug()
    assert until(lambda: talk.of("reply"), 30)
    assert "tall" in talk.texts("user")[0]


def test_devices_by_name_or_index(rig):
    for device in ("default", "0"):
        start = rig.now
        run("chat", "-m", "small", "--speak", "--output-device", device, "Say hello.", env=rig.env)
        assert audible(rig.tape(start)[1]).size
    assert "No microphone matches" in run(*TALK[3:], "--input-device", "nonesuch", env=rig.env, status=2).err


def test_without_portaudio_text_still_works(tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    missing = {"PYTHONPATH": str(tmp_path)}
    assert "PortAudio library. Install it: " in run(*TALK[3:], env=missing, status=1).err
    assert "38" in run(*TALK[3:], "--mock-audio", EXAMPLES / "question.wav", env=missing).out
