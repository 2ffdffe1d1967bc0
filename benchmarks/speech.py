"""Synthesised people to ask the questions."""

import asyncio
import hashlib

import numpy as np
import soxr

from aioverlay.core.sound import Audio
from aioverlay.engines import catalog, loading, store
from aioverlay.engines.tts import Voice
from benchmarks.rig import RATE

SPEAKERS = ("john", "kristin", "bryce", "norman")


async def spoken(text: str, speaker: str = "john") -> Audio:
    """Piper varies from call to call, so each sentence is kept, and every run and every assistant hears the same."""
    voice = catalog.voice(speaker)
    path = store.root().parent / "questions" / f"{hashlib.sha256(f'{speaker} {text}'.encode()).hexdigest()[:16]}.npy"
    if not path.exists():
        audio = await (await loading.load(voice, Voice)).speak(text)
        samples = soxr.resample(np.frombuffer(audio.pcm, np.int16).astype(np.float32), audio.rate, RATE)
        path.parent.mkdir(exist_ok=True)
        np.save(path, (samples * 16_000 / np.abs(samples).max()).astype(np.int16))
    return Audio(np.load(path).tobytes(), RATE)


def samples(text: str, speaker: str = "john") -> np.ndarray:
    return np.frombuffer(asyncio.run(spoken(text, speaker)).pcm, np.int16)


def silence(seconds: float) -> np.ndarray:
    return np.zeros(int(seconds * RATE), np.int16)
