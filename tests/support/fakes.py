"""Thread-free stand-ins for a Conversation's ports. A fake's sound is voiced wherever it is not zero."""

import asyncio
from contextlib import asynccontextmanager

from aioverlay.core.sound import FRAME_SAMPLES, SPEECH_RATE, Audio, Frame

FRAME_BYTES = 2 * FRAME_SAMPLES


def voice(frames, mark=0):
    """Loud sound. Its first byte is `mark`, so that a listener can tell which it was."""
    return Audio(bytes([mark, 0x20]) * FRAME_SAMPLES * frames, SPEECH_RATE)


def silence(frames):
    return Audio(bytes(FRAME_BYTES * frames), SPEECH_RATE)


def joined(*pieces):
    return Audio(b"".join(piece.pcm for piece in pieces), SPEECH_RATE)


def detect(audio):
    pieces = (audio.pcm[at : at + FRAME_BYTES] for at in range(0, len(audio.pcm) - FRAME_BYTES + 1, FRAME_BYTES))
    return [Frame(pcm, any(pcm), -20.0 if any(pcm) else -90.0) for pcm in pieces]


async def settle():
    """Let all that is ready to run do so."""
    for _ in range(20):
        await asyncio.sleep(0)


async def until(condition, seconds=20):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.002)


@asynccontextmanager
async def no_leaked_tasks():
    before = asyncio.all_tasks()
    yield
    await settle()
    assert asyncio.all_tasks() - {asyncio.current_task()} <= before


class Microphone:
    def __init__(self):
        self.open = False
        self._pieces = asyncio.Queue()

    async def capture(self):
        self.open = True
        try:
            yield silence(0)
            while piece := await self._pieces.get():
                if isinstance(piece, Exception):
                    raise piece
                yield piece
        finally:
            self.open = False

    async def feed(self, *pieces):
        """None ends the stream, and an exception breaks it."""
        for piece in pieces:
            self._pieces.put_nowait(piece)
        await settle()


class Player:
    """Plays only when told to `advance`, unless it is `instant`."""

    def __init__(self, instant=False):
        self.pcm, self.queued, self.paused = b"", 0.0, False
        self._instant, self._changed = instant, asyncio.Event()

    def play(self, audio):
        self.pcm += audio.pcm
        self.queued += 0 if self._instant else audio.seconds

    def pause(self):
        self.paused = True

    def resume(self):
        self.paused = False

    def discard(self):
        unplayed, self.queued = self.queued, 0.0
        self._changed.set()
        return unplayed

    def advance(self, seconds=1e9):
        if not self.paused:
            self.queued = max(0.0, self.queued - seconds)
            self._changed.set()

    async def drain(self):
        while self.queued:
            self._changed.clear()
            await self._changed.wait()


class Session:
    def __init__(self, backend, context):
        self.context, self._backend = context, backend
        self.heard, self.asked, self.ended = [], [], []
        self.dropped, self.closed = 0, False

    def report(self, *reports):
        for report in reports:
            self.context.report(report)

    async def open(self):
        await self._backend.may_open.wait()
        if self._backend.open_error:
            raise self._backend.open_error

    def hear(self, frame):
        self.heard.append(frame)

    def send_speech(self, frames):
        self.asked.append(frames)

    def send_text(self, text):
        self.asked.append(text)

    def end_reply(self, turn):
        self.ended.append(turn)

    def drop_speech(self):
        self.dropped += 1

    def describe(self):
        return self.context.instruction.text

    async def close(self):
        await self._backend.may_close.wait()
        self.closed = True


class Backend:
    name, model, context_chars = "fake", "fake", 1000

    def __init__(self, remote=False):
        self.remote, self.sessions, self.open_error = remote, [], None
        self.may_open, self.may_close = asyncio.Event(), asyncio.Event()
        self.may_open.set()
        self.may_close.set()

    async def prepare(self, **needs):
        pass

    def session(self, context):
        self.sessions.append(Session(self, context))
        return self.sessions[-1]

    def voice_detector(self):
        return detect
