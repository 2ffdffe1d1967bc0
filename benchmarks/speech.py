"""Synthesised people to ask the questions."""

import asyncio
from functools import cache
from typing import Any

import numpy as np
import soxr

from aioverlay.core.sound import Audio
from aioverlay.models import catalog, loading, store
from benchmarks.meter import audible
from benchmarks.rig import RATE

SPEAKERS = ("john", "kristin", "bryce", "norman")


@cache
def _voice(speaker: str) -> Any:
    from piper import PiperVoice  # after aioverlay, which turns the runtime's telemetry off

    folder = store.folder(catalog.voice(speaker))
    voice = PiperVoice.load(folder / "voice.onnx", folder / "voice.json")
    voice.config.noise_scale = voice.config.noise_w_scale = 0  # so that every run hears the same
    return voice


async def spoken(text: str, speaker: str = "john") -> Audio:
    """With no silence at either end."""
    await loading.ensure([catalog.voice(speaker)])
    voice = _voice(speaker)
    sound = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
    sound = (soxr.resample(sound, voice.config.sample_rate, RATE) * 16_000).astype(np.int16)
    first, last = audible(sound)[[0, -1]]
    return Audio(sound[max(0, first - RATE // 50) : last + RATE // 50].tobytes(), RATE)


def samples(text: str, speaker: str = "john") -> np.ndarray:
    return np.frombuffer(asyncio.run(spoken(text, speaker)).pcm, np.int16)


def silence(seconds: float) -> np.ndarray:
    return np.zeros(int(seconds * RATE), np.int16)
