"""Sound as it passes between the layers: mono, 16-bit, little-endian."""

from dataclasses import dataclass, field

SPEECH_RATE = 16_000
FRAME_SAMPLES = 512
FRAME_SECONDS = FRAME_SAMPLES / SPEECH_RATE


@dataclass(frozen=True)
class Audio:
    pcm: bytes = field(repr=False)
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.pcm) / 2 / self.rate


@dataclass(frozen=True)
class Frame:
    """32 ms of the user's side at `SPEECH_RATE`, judged by the voice detector. `level` is in dBFS."""

    pcm: bytes = field(repr=False)
    voiced: bool
    level: float = -90.0
