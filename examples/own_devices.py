"""A Conversation with your own capturer, player and tool: python own_devices.py QUESTION.wav"""

import asyncio
import os
import sys
from collections.abc import AsyncGenerator
from pathlib import Path

from aioverlay import Audio, Conversation, LocalBackend, Tool, events
from aioverlay.audio.recordings import read_recording
from aioverlay.audio.silent import NoSpeaker


class Recording:
    async def capture(self) -> AsyncGenerator[Audio]:
        yield (speech := read_recording(Path(sys.argv[1])))
        while True:
            yield Audio(bytes(speech.rate // 5), speech.rate)  # a tenth of a second of silence
            await asyncio.sleep(0.1)


class Meter(NoSpeaker):
    def play(self, audio: Audio) -> None:
        print(f"{len(audio.pcm) / 2 / audio.rate:.1f} s of sound")


async def lamp() -> str:
    return "The lamp is on."


async def main() -> None:
    backend = LocalBackend(os.environ.get("AIOVERLAY_MODEL"), endpoint=os.environ.get("AIOVERLAY_ENDPOINT"))
    tools = [Tool("lamp", "Turns the lamp on.", lamp)]
    talk = Conversation(backend, capturer=Recording(), player=Meter(), tools=tools)
    seen: asyncio.Queue[events.Event] = asyncio.Queue()
    talk.subscribe(seen.put_nowait)
    async with talk:
        while not isinstance(event := await seen.get(), events.Reply | events.Error):
            pass
        print(event)


asyncio.run(main())
