"""The command with a microphone and a speaker that keep real time but need no sound server.

The room is silent, until SIGUSR1 has examples/hello.wav spoken in it.
"""

import asyncio
import signal
import sys
import time

from aioverlay.audio import devices
from aioverlay.audio.recordings import read_recording
from aioverlay.cli import main
from aioverlay.core.sound import SPEECH_RATE, Audio
from tests.support.command import EXAMPLES

PROGRAM = [sys.executable, "-m", __name__]
BLOCK = 2 * SPEECH_RATE // 20


class Microphone:
    def __init__(self, *_, **__):
        self._sound, hello = bytearray(), read_recording(EXAMPLES / "hello.wav").pcm
        signal.signal(signal.SIGUSR1, lambda *_: self._sound.extend(hello))

    async def capture(self):
        while True:
            block = bytes(self._sound[:BLOCK]).ljust(BLOCK, b"\0")
            del self._sound[:BLOCK]
            yield Audio(block, SPEECH_RATE)
            await asyncio.sleep(BLOCK / 2 / SPEECH_RATE)


class Speaker:
    def __init__(self, *_, **__):
        self._ends = 0.0

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        pass

    def play(self, audio):
        self._ends = max(self._ends, time.monotonic()) + audio.seconds

    def pause(self):
        pass

    resume = pause

    def discard(self):
        unplayed, self._ends = max(0, self._ends - time.monotonic()), 0.0
        return unplayed

    async def drain(self):
        await asyncio.sleep(self._ends - time.monotonic())


def install():
    devices.Microphone, devices.Speaker = Microphone, Speaker
    devices.list_devices = lambda: [devices.Device(0, "Pretend", 1, 1, SPEECH_RATE, True, True)]


if __name__ == "__main__":
    install()
    main()
