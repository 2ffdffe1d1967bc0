"""Decides which of the microphone's frames a session gets to hear."""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from aioverlay.core.sound import Frame
from aioverlay.core.text import words

PRE_ROLL_FRAMES = 16  # This is half a second, which keeps the first word whole.
ONSET_FRAMES = 2
MIN_ECHO_LETTERS = 7
MAX_ECHO_LETTERS = 200


@dataclass(frozen=True)
class Gate:
    """Opens when a voice begins, and keeps the utterance until it is closed, so that another session can hear it."""

    utterance: tuple[Frame, ...] = ()
    voice_at: float = 0.0  # When the latest voiced frame came.
    pre_roll: tuple[Frame, ...] = ()
    voiced_run: int = 0

    def admit(self, frame: Frame, now: float, *, force: bool = False) -> tuple["Gate", tuple[Frame, ...]]:
        """The gate after this frame, and the frames to pass on."""
        run, voice_at = (self.voiced_run + 1, now) if frame.voiced else (0, self.voice_at)
        frames = (*self.pre_roll, frame)[-PRE_ROLL_FRAMES:]
        if self.utterance or force or run >= ONSET_FRAMES:
            return Gate(self.utterance + frames, voice_at, voiced_run=run), frames
        return Gate(voice_at=voice_at, pre_roll=frames, voiced_run=run), ()

    def after_gap(self) -> "Gate":
        """Without the pre-roll, since sound from before a gap is no part of what follows it."""
        return Gate(self.utterance, self.voice_at)

    def closed(self) -> "Gate":
        return replace(self, utterance=())


def is_echo(heard: str, said: str) -> bool:
    """Whether what was heard over a reply is, near enough, a stretch of that reply."""
    theirs = "".join(words(heard))  # Letters are compared, since an echo may start and end in mid-word.
    ours = "".join(words(said))
    match = SequenceMatcher(None, ours, theirs[:MAX_ECHO_LETTERS], autojunk=False).find_longest_match()
    return match.size >= max(MIN_ECHO_LETTERS, 0.75 * len(theirs))
