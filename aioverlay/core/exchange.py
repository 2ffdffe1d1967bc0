"""One turn of the user's and the reply to it, from asking to the last sound played."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from aioverlay.core.events import Reply
from aioverlay.core.page import Source
from aioverlay.core.reports import Spoke
from aioverlay.core.sound import Frame
from aioverlay.core.transcript import Action

_UNSPACED = "\u0e00-\u0e7f\u3000-\u9fff"  # Thai, Chinese and Japanese can be cut at any character
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


@dataclass
class Exchange:
    question: str | Sequence[Frame] | None  # None: live speech, which the session already has
    asked_at: float = field(default_factory=time.monotonic)
    outcome: asyncio.Future[Reply | BaseException] = field(default_factory=asyncio.Future)
    after_speech: bool = False  # the user was already speaking when it was asked
    text: str = ""
    source: Source | None = None
    actions: tuple[Action, ...] = ()
    seconds: float = 0.0
    latency_ms: int | None = None
    draining: asyncio.Task[None] | None = None  # set once all of the reply has arrived
    marks: list[tuple[float, int]] = field(default_factory=lambda: [(0.0, 0)])  # seconds of sound, characters said

    def begin_reply(self) -> None:
        if self.latency_ms is None:
            self.latency_ms = round((time.monotonic() - self.asked_at) * 1000)

    def add_sound(self, piece: Spoke) -> None:
        self.seconds += piece.audio.seconds
        if piece.upto is not None:
            self.marks.append((self.seconds, piece.upto))

    def words_played(self, unplayed: float) -> str:
        """The whole words before the point where the sound stopped, at an even pace between marks."""
        position = self.seconds - unplayed
        marks = self.marks if len(self.marks) > 1 else [(0.0, 0), (self.seconds, len(self.text))]
        count = 0
        for (start, before), (end, after) in pairwise(marks):
            if position > start:
                count = (
                    after if position >= end else int(before + (after - before) * (position - start) / (end - start))
                )
        ends = (word.end() for word in _WORD.finditer(self.text))
        return self.text[: max((end for end in ends if end <= count), default=0)]

    def settle(self, outcome: Reply | BaseException) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)
