"""Sound as it passes between the layers: mono, 16-bit, little-endian."""

from dataclasses import dataclass, field

SPEECH_RATE = 16_000
FRAME_SAMPLES = 512
FRAME_SECONDS = FRAME_SAMPLES / SPEECH_RATE
SLOWEST_RATE = 0.5
FASTEST_RATE = 3.0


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


@dataclass
class Speech:
    """How the on-device ears and voice are set. `languages` are those that are heard, the likeliest first."""

    languages: tuple[str, ...] = ("en",)
    rate: float = 1.0  # "Faster" and "slower" change it while a conversation runs.
