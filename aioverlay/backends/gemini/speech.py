"""The user's sound on its way to the service."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from aioverlay.backends.gemini import codec
from aioverlay.backends.gemini.service import Timing
from aioverlay.core.sound import FRAME_SAMPLES, Frame

FRAMES_PER_MESSAGE = 3  # The service wants at most 100 ms in a message.
MAX_PAUSE_FRAMES = 10  # The service ends a turn after about 25 silent frames.
LONG_FRAMES = 15  # A cough has fewer voiced frames than this.
SURE_FRAMES = 20  # If the service hears a voice too, this many cut a reply before any words are known.
SILENCE = [Frame(bytes(2 * FRAME_SAMPLES), voiced=False)] * 48  # `audioStreamEnd` alone does not end a turn.


@dataclass
class LiveSpeech:
    """Live sound that the service has not yet made a turn of. It is kept, so that a new connection can hear it."""

    frames: list[Frame] = field(default_factory=list)
    voiced: int = 0
    voice_at: float = field(default_factory=time.monotonic)
    sent: int = 0  # To how many connections.
    words: str = ""
    noticed: bool = False  # The service has heard a voice begin or end.
    active: bool = False  # The service hears a voice now.
    barged_in: bool = False  # Interrupted has been reported.
    ignored: bool = False  # We gave up waiting, though the service may yet answer it.

    def add(self, frame: Frame) -> None:
        self.frames.append(frame)
        if frame.voiced:
            self.voiced += 1
            self.voice_at = time.monotonic()

    def start_over(self) -> None:
        self.sent += 1
        self.words, self.noticed, self.active, self.voice_at = "", False, False, time.monotonic()

    @property
    def long(self) -> bool:
        return self.voiced >= LONG_FRAMES

    @property
    def speaking(self) -> bool:
        """Whether the last voice is too recent for the service to have ended the turn."""
        return any(frame.voiced for frame in self.frames[-MAX_PAUSE_FRAMES:])

    @property
    def is_speech(self) -> bool:
        return bool(self.words.strip()) or (self.active and self.speaking and self.voiced >= SURE_FRAMES)

    def seconds_left(self, timing: Timing) -> float:
        """How much longer to wait for the service to make a turn of it."""
        wait = timing.reply if self.words else timing.speech if self.long or self.active else timing.noise
        return self.voice_at + wait - time.monotonic()


def stream(frames: Sequence[Frame]) -> Iterator[bytes]:
    for start in range(0, len(frames), FRAMES_PER_MESSAGE):
        yield codec.sound(b"".join(frame.pcm for frame in frames[start : start + FRAMES_PER_MESSAGE]))


def whole_turn(frames: Sequence[Frame], *, detected: bool) -> Iterator[bytes]:
    """A recording as one turn. If turns are `detected` by the service, it must find no pause but the last."""
    if detected:
        yield from stream(_without_long_pauses(frames) + SILENCE)
        yield codec.STREAM_END
    else:
        yield codec.ACTIVITY_START
        yield from stream(frames)
        yield codec.ACTIVITY_END


def _without_long_pauses(frames: Sequence[Frame]) -> list[Frame]:
    kept, half = [], MAX_PAUSE_FRAMES // 2
    for voiced, group in groupby(frames, lambda frame: frame.voiced):
        run = list(group)
        kept += run if voiced or len(run) <= MAX_PAUSE_FRAMES else run[:half] + run[-half:]
    return kept
