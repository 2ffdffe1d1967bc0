"""The microphone's side of a conversation: when the user is listened to, and what the session hears of it."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing
from typing import Protocol

from aioverlay.core.events import Activity, Doing, Event, Notice, State
from aioverlay.core.gate import Gate
from aioverlay.core.interfaces import AudioCapturer, AudioPlayer, Backend
from aioverlay.core.sessions import Sessions
from aioverlay.core.sound import FRAME_SECONDS, Frame

MAX_ECHOES = 3
MAX_HELD_SECONDS = 600  # a push-to-talk turn ends by itself after this long


class Owner(Protocol):
    backend: Backend
    player: AudioPlayer | None
    state: State
    push_to_talk: bool

    def emit(self, event: Event) -> None: ...


class Ear:
    """`on_voice` is called for each voiced frame of live sound, and `on_closed` when an utterance is over.

    That is given the frames if they are a whole turn that no session has, and none otherwise.
    """

    def __init__(
        self,
        owner: Owner,
        sessions: Sessions,
        on_voice: Callable[[], None],
        on_closed: Callable[[Sequence[Frame]], None],
    ) -> None:
        self.gate = Gate()
        self.opened = asyncio.Event()
        self.muted = self.holding = False
        self.level = -90.0
        self.voiced_here = 0  # frames of this utterance, on this page
        self._owner, self._sessions, self._on_voice, self._on_closed = owner, sessions, on_voice, on_closed
        self._echoes = 0

    @property
    def live(self) -> list[Frame]:
        """The utterance, if it is one that a session hears as it goes."""
        return [] if self._owner.push_to_talk else self.gate.utterance

    async def listen(self, capturer: AudioCapturer) -> None:
        detect = await asyncio.to_thread(self._owner.backend.voice_detector)
        async with aclosing(capturer.capture()) as pieces:
            async for audio in pieces:
                self.opened.set()
                for frame in detect(audio):
                    self._on_frame(frame)
        self.opened.set()
        if self.live:  # no silence will come to end it
            self.take_back(as_turn=True)

    def repeat(self) -> None:
        """For a new session."""
        self._pass_on(self.live)

    def take_back(self, *, as_turn: bool) -> None:
        """End the utterance here. The session forgets what it heard, and may be sent it as one whole turn."""
        self.holding = False
        if self._sessions.current and self.live:
            self._sessions.current.drop_speech()
        self.close(as_turn=as_turn)

    def close(self, *, as_turn: bool = False) -> None:
        utterance = self.gate.close()
        self._on_closed(utterance if as_turn and any(frame.voiced for frame in utterance) else [])
        if self._owner.player:
            self._owner.player.resume()

    def count_echo(self) -> None:
        self._echoes += 1
        if self._echoes == MAX_ECHOES:
            self._owner.emit(Notice("The microphone keeps hearing the speaker, so it is now off during replies."))

    def _on_frame(self, frame: Frame) -> None:
        self.level = frame.level
        # An utterance that has begun is heard out, or its end would never come.
        half_duplex = self._echoes >= MAX_ECHOES and self._owner.state is State.TALKING and not self.live
        if self.holding:
            self.gate.admit(frame, force=True)
            if len(self.gate.utterance) * FRAME_SECONDS > MAX_HELD_SECONDS:
                self.take_back(as_turn=True)
        elif self.muted or half_duplex or self._owner.push_to_talk:
            self.gate.forget()
        else:
            self._on_live_frame(frame)

    def _on_live_frame(self, frame: Frame) -> None:
        was_open = bool(self.live)
        frames = self.gate.admit(frame)
        if frames and not was_open:
            self.voiced_here = 0
            if self._owner.player:
                self._owner.player.pause()
            self._owner.emit(Activity(Doing.HEARING))
        if frames and frame.voiced:
            self.voiced_here += 1
            self._on_voice()
        self._pass_on(frames)

    def _pass_on(self, frames: Sequence[Frame]) -> None:
        if session := self._sessions.current:
            for frame in frames:
                session.hear(frame)
