"""One stretch of speech of any length, and its words."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from aioverlay.core.sound import FRAME_SECONDS, Frame
from aioverlay.engines.logit_bias import LogitBias
from aioverlay.engines.stt import MAX_SECONDS, Transcription, Whisper
from aioverlay.language.languages import ENGLISH

LONGEST_PAUSE = 12  # frames; Whisper stops early at, or writes into, longer silences
SENTENCE_PAUSE = 7
PIECE = int(18 / FRAME_SECONDS)
FEW_SENTENCES = int(9 / FRAME_SECONDS)  # Of more than this, Whisper may skip one without any sign.
MIN_VOICED = 4
SLOWEST_SPEECH = 2.3  # words a second
TAIL = 3  # frames kept from the last voiced one on
FOREIGN_VOICED = 30  # frames; less is too little to tell a language by
FOREIGN_CHANCE = 0.02  # of a chosen language; an accent leaves more than this


class Utterance:
    def __init__(
        self,
        whisper: Whisper,
        expected: LogitBias | None,
        frames: Iterable[Frame] = (),
        languages: Sequence[str] = (ENGLISH,),
        phrases: Sequence[str] = (),
    ) -> None:
        self.voiced = 0
        self.language, self._languages = languages[0], languages
        self.foreign: str | None = None  # Whisper's code for the language spoken, if that is surely not a chosen one
        self._whisper, self._expected, self._phrases = whisper, expected, phrases
        self._frames: list[Frame] = []
        self._settled: list[str] = []  # the words of frames that have been let go
        self.latest = ""
        for frame in frames:
            self.add(frame)

    def add(self, frame: Frame) -> None:
        self.voiced += frame.voiced
        self._frames.append(frame)
        pause = self._frames[-LONGEST_PAUSE - 1 :]
        if len(pause) > LONGEST_PAUSE and not any(each.voiced for each in pause):
            del self._frames[-LONGEST_PAUSE if self.voiced == 0 else -LONGEST_PAUSE * 2 // 3]

    async def words(self) -> str:
        """What has been said so far; nothing if it was noise. Cancelling loses no sound."""
        while cut := self._next_cut():
            self._settled.append(await self._transcribe(self._frames[:cut]))
            del self._frames[:cut]
        self.latest = await self._transcribe(self._frames)
        return " ".join(filter(None, [*self._settled, self.latest]))

    def _next_cut(self) -> int:
        """Where long speech is divided: at a pause, or else at its quietest. Zero if it is short enough."""
        pause = max(_pauses(self._frames[:FEW_SENTENCES]), default=0)
        if len(self._frames) > FEW_SENTENCES and pause > FEW_SENTENCES // 3:
            return pause
        return min(range(PIECE // 2, PIECE - 30), key=self._loudness) if len(self._frames) > PIECE else 0

    def _loudness(self, at: int) -> float:
        return sum(frame.level + 100 * frame.voiced for frame in self._frames[at - 3 : at + 3])

    async def _transcribe(self, frames: list[Frame]) -> str:
        voiced = [at for at, frame in enumerate(frames) if frame.voiced]
        if len(voiced) < MIN_VOICED:
            return ""
        frames = frames[: voiced[-1] + TAIL]
        pcm = b"".join(frame.pcm for frame in frames)
        pauses = _pauses(frames)
        hints: dict[str, Any] = {"like": self.latest, "expected": self._expected, "phrases": self._phrases}
        heard = await self._whisper.transcribe(pcm, languages=self._languages, **hints)
        if pauses and not heard.whole:  # On a short window, Whisper may take a pause for the end.
            heard = await self._whisper.transcribe(pcm, languages=self._languages, window=MAX_SECONDS, **hints)
        is_foreign = heard.chosen_chance < FOREIGN_CHANCE and len(voiced) >= FOREIGN_VOICED and heard.no_speech < 0.5
        self.language, self.foreign = heard.language, heard.likeliest if is_foreign else None
        text = "" if is_invented(heard) else heard.text
        if (
            pauses and not is_foreign and len(text.split()) < (len(voiced) * FRAME_SECONDS - 1) * SLOWEST_SPEECH
        ):  # it skipped some
            middle = pauses[len(pauses) // 2]
            return f"{await self._transcribe(frames[:middle])} {await self._transcribe(frames[middle:])}".strip()
        return text


def _pauses(frames: Sequence[Frame]) -> list[int]:
    """The middle of each silence that is long enough to part two sentences."""
    voiced = [at for at, frame in enumerate(frames) if frame.voiced]
    return [(before + after) // 2 for before, after in pairwise(voiced) if after - before > SENTENCE_PAUSE]


def is_invented(heard: Transcription) -> bool:
    """Whisper writes something for any noise, but with little confidence, or while itself doubting there was speech."""
    return heard.confidence < (-0.35 if heard.no_speech > 0.6 else -0.8 if heard.no_speech > 0.3 else -1.4)
