"""WebRTC's canceller, fed as unevenly as a busy machine feeds it."""

import numpy as np
import pytest

from aioverlay.audio.echo import Echo
from aioverlay.audio.recordings import read_recording
from aioverlay.core.sound import SPEECH_RATE as RATE
from tests.support.command import EXAMPLES

BLOCK = RATE // 50


@pytest.fixture(scope="module")
def speech():
    return np.resize(np.frombuffer(read_recording(EXAMPLES / "question.wav").pcm, np.int16), 8 * RATE)


def echo_of(played):
    return np.pad(played // 2, (RATE // 10, 0))[: len(played)]


def cancelled(heard, played, lag):
    """`lag(seconds)` is how far behind the speaker the microphone is at that moment."""
    echo, taken, pieces = Echo(), 0, []
    for end in range(BLOCK, len(played) + 1, BLOCK):
        upto = max(taken, end - int(lag(end / RATE) * RATE))
        pieces.append(echo.cancel(heard[taken:upto].tobytes(), played[end - BLOCK : end].tobytes()))
        taken = upto
    return np.frombuffer(b"".join(pieces), np.int16)


def test_a_late_microphone_lets_no_more_echo_through_than_a_prompt_one(speech):
    prompt = cancelled(echo_of(speech), speech, lambda _: 0)
    late = cancelled(echo_of(speech), speech, lambda seconds: 0.3 * (3 < seconds < 6))
    assert late[3 * RATE :].std() < 2 * prompt[3 * RATE :].std() < speech.std() / 30


@pytest.mark.parametrize("lost", [0.3, 3])
def test_it_catches_up_with_a_microphone_that_lost_sound(speech, lost):
    played = np.pad(speech, (6 * RATE, 0))
    left = cancelled(echo_of(played)[int(lost * RATE) :], played, lambda _: lost)
    assert left[-4 * RATE :].std() < speech.std() / 30


def test_on_headphones_the_user_is_left_alone(speech):
    user = np.pad(speech[: 3 * RATE][::-1], (5 * RATE, 0))
    assert np.array_equal(
        cancelled(user, speech, lambda _: 0)[5 * RATE : 5 * RATE + RATE // 4], user[5 * RATE :][: RATE // 4]
    )
