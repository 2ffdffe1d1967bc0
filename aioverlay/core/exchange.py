"""One turn of the user's and the reply to it, from asking to the last sound played."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

from aioverlay.core.page import Source
from aioverlay.core.reports import Spoke
from aioverlay.core.sound import Frame
from aioverlay.core.transcript import Action

_UNSPACED = "\u0e00-\u0e7f\u3000-\u9fff"  # Thai, Chinese and Japanese can be cut at any character
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


@dataclass(frozen=True)
class Exchange:
    """A question, and as much of its reply as has arrived."""

    question: str | Sequence[Frame] | None  # None stands for live speech, which the session has heard already.
    asked_at: float
    ticket: int | None = None
    piped: bool = False
    after_speech: bool = False  # The user was already speaking when it was asked, so that speech is answered first.
    text: str = ""
    source: Source | None = None
    actions: tuple[Action, ...] = ()
    seconds: float = 0.0
    latency_ms: int | None = None
    finished: bool = False  # All of the reply has arrived, though it may still be playing.
    marks: tuple[tuple[float, int], ...] = ((0.0, 0),)  # Each pairs seconds of sound with characters said.

    @property
    def empty(self) -> bool:
        """Whether the user got nothing at all: no word, no sound and no action."""
        return not (self.text.strip() or self.seconds or self.actions)

    def begun(self, now: float) -> Self:
        return self if self.latency_ms is not None else replace(self, latency_ms=round((now - self.asked_at) * 1000))

    def with_sound(self, piece: Spoke) -> Self:
        seconds = self.seconds + piece.audio.seconds
        marks = self.marks if piece.upto is None else (*self.marks, (seconds, piece.upto))
        return replace(self, seconds=seconds, marks=marks)

    def words_played(self, unplayed: float) -> str:
        """The whole words before the point where the sound stopped, at an even pace between marks."""
        position = self.seconds - unplayed
        marks = self.marks if len(self.marks) > 1 else ((0.0, 0), (self.seconds, len(self.text)))
        count = 0
        for (start, before), (end, after) in pairwise(marks):
            if position > start:
                count = (
                    after if position >= end else int(before + (after - before) * (position - start) / (end - start))
                )
        ends = (word.end() for word in _WORD.finditer(self.text))
        return self.text[: max((end for end in ends if end <= count), default=0)]
