"""How many calls `--wake` lets through, and how many other remarks. The voices are synthesised, over room noise.

./run python -m benchmarks.wake [NAME [FILE]]

The file is JSON, with the lists "calls" and "remarks", and {name} for the name.
"""

import asyncio
import json
import sys
from collections.abc import AsyncGenerator
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

from aioverlay.backends.gemini import GeminiBackend
from aioverlay.backends.wake import WakeGate
from aioverlay.core.conversation import Conversation
from aioverlay.core.persona import Persona
from aioverlay.core.sound import Audio
from benchmarks.rig import RATE
from benchmarks.speech import silence, spoken

SPEAKERS = ("john", "ljspeech")
SENTENCES = Path(__file__).parent / "questions" / "wake.json"


class Room:
    def __init__(self, speech: Audio) -> None:
        sound = np.concatenate([silence(1), np.frombuffer(speech.pcm, np.int16), silence(1)])
        self._pcm = (sound + np.random.default_rng(0).normal(0, 60, len(sound))).astype(np.int16).tobytes()

    async def capture(self) -> AsyncGenerator[Audio]:
        yield Audio(self._pcm, RATE)


async def passes(text: str, speaker: str, name: str) -> bool:
    """Whether anything loud leaves the gate. The conversation never starts, so nothing is sent."""
    conversation = Conversation(GeminiBackend("unused"), persona=replace(Persona.default(), name=name))
    gate = WakeGate(Room(await spoken(text.format(name=name), speaker)), conversation)
    return any([np.frombuffer(audio.pcm, np.int16).max() > 1000 async for audio in gate.capture()])


async def main(name: str = "Assistant", path: str | Path = SENTENCES) -> None:
    for kind, texts in json.loads(Path(path).read_bytes()).items():
        cases = zip(texts, cycle(SPEAKERS))
        passed = [await passes(text, speaker, name) for text, speaker in cases]
        print(f"{kind}: {sum(passed)} of {len(passed)} let through.", flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
