"""Decides which of the microphone's frames a session gets to hear."""

import time
from collections import deque
from difflib import SequenceMatcher

from aioverlay.core.sound import Frame
from aioverlay.core.text import words

PRE_ROLL_FRAMES = 16  # half a second, so that the first word is whole
ONSET_FRAMES = 2
MIN_ECHO_LETTERS, MAX_ECHO_LETTERS = 7, 200


class Gate:
    """Opens when a voice begins, and keeps the utterance until it is closed, so that another session can hear it."""

    def __init__(self) -> None:
        self.utterance: list[Frame] = []
        self.voice_at = 0.0
        self._pre_roll: deque[Frame] = deque(maxlen=PRE_ROLL_FRAMES)
        self._run = 0

    def admit(self, frame: Frame, *, force: bool = False) -> list[Frame]:
        """The frames to pass on, now that this one has come."""
        self._run = self._run + 1 if frame.voiced else 0
        if frame.voiced:
            self.voice_at = time.monotonic()
        self._pre_roll.append(frame)
        if not (self.utterance or force or self._run >= ONSET_FRAMES):
            return []
        frames = list(self._pre_roll)
        self._pre_roll.clear()
        self.utterance += frames
        return frames

    def forget(self) -> None:
        """What came before a gap is no part of what comes after it."""
        self._pre_roll.clear()
        self._run = 0

    def close(self) -> list[Frame]:
        utterance, self.utterance = self.utterance, []
        return utterance


def is_echo(heard: str, said: str) -> bool:
    """Whether what was heard over a reply is, near enough, a stretch of that reply."""
    theirs = "".join(words(heard))  # by letters, since an echo starts and ends in mid-word
    ours = "".join(words(said))
    match = SequenceMatcher(None, ours, theirs[:MAX_ECHO_LETTERS], autojunk=False).find_longest_match()
    return match.size >= max(MIN_ECHO_LETTERS, 0.75 * len(theirs))
