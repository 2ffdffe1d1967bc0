"""Lets through only the speech that is meant for the persona.

It stands between the microphone and the Conversation, so other talk reaches no session, history or server.
"""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from aioverlay.backends.cascade.turns import WHEN_TRAILING_OFF
from aioverlay.core.conversation import Conversation
from aioverlay.core.events import Event, Reply, State, StateChanged
from aioverlay.core.gate import Gate
from aioverlay.core.interfaces import AudioCapturer
from aioverlay.core.sound import FRAME_SECONDS, SPEECH_RATE, Audio, Frame
from aioverlay.core.text import words
from aioverlay.engines.stt import Whisper
from aioverlay.language import languages
from aioverlay.language.calls import request_in
from aioverlay.models import catalog, loading

FOLLOW_UP_SECONDS = 6.0
CARRY_ON_SECONDS = WHEN_TRAILING_OFF + 0.3  # A turn may pause for this long, and go on.
FIRST_LOOK = 48  # voiced frames; by then a name at the start has been said, and a word or two after it
PAUSE = 9  # frames of silence before all of an utterance is looked at
ENDED = 20  # frames of silence after which an utterance without a call is forgotten
LONGEST = int(12 / FRAME_SECONDS)  # frames that are kept while talk goes on and on
NAME_BONUS = 3.0  # logits
NOISE = 0.6  # Whisper's chance that nothing was said. Its confidence is no guide, being low for any lone name.


class WakeGate:
    """An AudioCapturer around another. Its clock is the sound itself."""

    def __init__(self, microphone: AudioCapturer | None, conversation: Conversation) -> None:
        self._microphone, self._conversation = microphone, conversation
        self._awake_for = 0.0  # seconds
        self._gate = Gate()
        self._voiced = self._quiet = 0  # The utterance's voiced frames, and the silent ones since the last of any.
        conversation.subscribe(self._on_event)

    async def capture(self) -> AsyncGenerator[Audio]:
        assert self._microphone
        await loading.load(catalog.WHISPER, Whisper)
        detect = await asyncio.to_thread(self._conversation.backend.voice_detector)
        async with aclosing(self._microphone.capture()) as pieces:
            async for audio in pieces:
                yield Audio(b"".join([await self._pass(frame) for frame in detect(audio)]), SPEECH_RATE)

    async def admits(self, recording: Audio) -> bool:
        """Whether a whole recording calls the persona."""
        frames = await asyncio.to_thread(self._conversation.backend.voice_detector(), recording)
        voiced = [at for at, frame in enumerate(frames) if frame.voiced]
        spoken = frames[max(0, voiced[0] - PAUSE) : voiced[-1] + PAUSE] if voiced else []
        ends = [spoken[:LONGEST], spoken[-LONGEST:]] if len(spoken) > LONGEST else [spoken]
        return any([await self._is_for_us(end, whole=True) for end in ends if end])

    async def _pass(self, frame: Frame) -> bytes:
        """What the Conversation hears in this frame's place: silence, or once a call is known, all of the utterance."""
        self._quiet = 0 if frame.voiced else self._quiet + 1
        if self._conversation.muted:
            self._awake_for, self._gate, self._voiced = 0, Gate(), 0
        elif self._awake_for > 0:
            self._awake_for = max(self._awake_for - FRAME_SECONDS, CARRY_ON_SECONDS * frame.voiced)
            return frame.pcm
        elif held := await self._hold(frame):
            self._awake_for, self._gate, self._voiced = CARRY_ON_SECONDS, Gate(), 0
            return b"".join(each.pcm for each in held)
        return bytes(len(frame.pcm))

    async def _hold(self, frame: Frame) -> Sequence[Frame]:
        self._gate, _ = self._gate.admit(frame, 0)
        held = self._gate.utterance[-LONGEST:]
        self._voiced += bool(held) and frame.voiced
        is_due = (frame.voiced and self._voiced == FIRST_LOOK) or self._quiet == PAUSE
        if held and is_due and await self._is_for_us(held, whole=not frame.voiced):
            return held
        if held:
            self._gate = Gate(held) if self._quiet < ENDED else Gate()
            self._voiced *= self._quiet < ENDED
        return ()

    async def _is_for_us(self, frames: Sequence[Frame], *, whole: bool) -> bool:
        conversation, whisper = self._conversation, await loading.load(catalog.WHISPER, Whisper)
        names, chosen = conversation.persona.names, conversation.speech.languages
        pcm, expected = b"".join(frame.pcm for frame in frames), whisper.expect(" ".join(names), NAME_BONUS)
        greetings = [word.capitalize() for word in languages.get(chosen[0]).words.greetings]
        heard = await whisper.transcribe(pcm, expected=expected, phrases=[*names, *greetings], languages=chosen)
        text = heard.text if heard.no_speech < NOISE else ""
        if request_in(text, names, heard.language, heard.breaks, whole=whole) is not None:
            return True
        stoppers = languages.get(heard.language).words.stoppers
        return whole and conversation.busy and bool(text) and set(words(text)) <= stoppers

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Reply):
            self._awake_for, self._gate, self._voiced = FOLLOW_UP_SECONDS, Gate(), 0
        elif event == StateChanged(State.TALKING) and self._quiet:
            self._awake_for = 0
