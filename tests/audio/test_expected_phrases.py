"""Whisper has no context for a lone command, so it is told which to expect."""

import numpy as np
import pytest

from aioverlay.backends.cascade import LocalBackend
from aioverlay.backends.cascade.utterance import Utterance
from aioverlay.core.sound import Audio
from aioverlay.core.text import words
from aioverlay.language import languages
from benchmarks.rig import RATE
from benchmarks.speech import silence, spoken


@pytest.mark.parametrize("said", ["Previous step.", "How much salt do I need?"])
async def test_a_command_of_reading_is_heard_over_noise_and_other_speech_is_left_alone(said):
    backend, commands = LocalBackend("small"), languages.get("en").reading_commands.split(", ")
    sound = np.concatenate([silence(0.2), np.frombuffer((await spoken(said)).pcm, np.int16), silence(0.5)])
    noisy = (sound + np.random.default_rng(0).normal(0, 400, len(sound))).astype(np.int16)
    frames = backend.voice_detector()(Audio(noisy.tobytes(), RATE))
    assert words(await Utterance(await backend.whisper(), None, frames, phrases=commands).words()) == words(said)
