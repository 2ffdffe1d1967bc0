"""What we add to a Gemini reply: from a server writing its first sound to the socket, until the player has it.

    python -m benchmarks.gemini_overhead

The server shares the client's clock and event loop, so its own write and the loopback's are in the figures too.
"""

import asyncio
import base64
import json
import statistics
import time
from collections.abc import AsyncGenerator, Callable

from websockets.asyncio.server import ServerConnection, serve

from aioverlay.audio.silent import NoSpeaker
from aioverlay.backends.gemini import GeminiBackend
from aioverlay.core.conversation import Conversation
from aioverlay.core.events import Reply
from aioverlay.core.sound import FRAME_SAMPLES, SPEECH_RATE, Audio, Frame

TURNS = 200
SOUND = {"mimeType": "audio/pcm;rate=24000", "data": base64.b64encode(bytes(48_000)).decode()}  # one second
CONTENT = {
    "inputTranscription": {"text": "A question."},
    "modelTurn": {"parts": [{"inlineData": SOUND}]},
    "outputTranscription": {"text": "An answer."},
    "turnComplete": True,
}
REPLY = json.dumps({"serverContent": CONTENT}).encode()
VOICE = Audio(b"\1\1" * FRAME_SAMPLES, SPEECH_RATE)
END = Audio(b"\0" * 2 * FRAME_SAMPLES, SPEECH_RATE)


class Stopwatch(NoSpeaker):
    """The server, the microphone and the player."""

    def __init__(self) -> None:
        self.delays: list[float] = []
        self.microphone: asyncio.Queue[Audio] = asyncio.Queue()
        self._sent_at = 0.0

    async def answer(self, socket: ServerConnection) -> None:
        await socket.recv()
        await socket.send(b'{"setupComplete": {}}')
        async for frame in socket:
            if "clientContent" in frame or "AAAA" in frame:  # a typed turn, or silence
                self._sent_at = time.perf_counter()
                await socket.send(REPLY)

    async def capture(self) -> AsyncGenerator[Audio]:
        yield VOICE
        while True:
            yield await self.microphone.get()

    def play(self, audio: Audio) -> None:
        self.delays.append(1000 * (time.perf_counter() - self._sent_at))


class Backend(GeminiBackend):
    def voice_detector(self) -> Callable[[Audio], list[Frame]]:
        return lambda audio: [Frame(audio.pcm, voiced=audio is VOICE)]


async def _delays(spoken: bool) -> list[float]:
    watch, replies = Stopwatch(), asyncio.Queue[Reply]()
    async with serve(watch.answer, "127.0.0.1", 0) as server:
        backend = Backend("key", endpoint=f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        async with Conversation(backend, player=watch, capturer=watch) as talk:
            talk.subscribe(lambda event: replies.put_nowait(event) if isinstance(event, Reply) else None)
            for _ in range(TURNS):
                if spoken:
                    for audio in (VOICE, VOICE, END):
                        watch.microphone.put_nowait(audio)
                else:
                    talk.send("A question.")
                await replies.get()
    return watch.delays


def measure() -> dict[str, dict[str, float]]:
    """Milliseconds, for typed and for spoken turns."""
    figures = {}
    for kind in ("typed", "spoken"):
        delays = asyncio.run(_delays(kind == "spoken"))
        percentiles = statistics.quantiles(delays, n=100)
        figures[kind] = {"median": percentiles[49], "p90": percentiles[89], "worst": max(delays)}
    return figures


if __name__ == "__main__":
    for kind, figures in measure().items():
        print(f"{kind:7}", "  ".join(f"{name} {value:.2f} ms" for name, value in figures.items()))
