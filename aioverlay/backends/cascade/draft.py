"""A reply in the making: its words, then its sound, held back until the turn is sure."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from aioverlay.core.events import Delta
from aioverlay.core.reports import Finished, Report, Spoke
from aioverlay.language import languages
from aioverlay.language.languages import ENGLISH
from aioverlay.language.phrases import Phrases
from aioverlay.models.voices import Voices

LEAD_SECONDS = 0.45  # with less sound than this in hand, do not wait for the sentence to end


class Draft:
    def __init__(self, voices: Voices | None, language: str, report: Callable[[Report], None]) -> None:
        """`language` is the turn's. The reply may turn out to be in another, as a translation is."""
        self.released = asyncio.Event()
        self.first_sound = asyncio.Future[list[float]]()  # when its words were ready, and when it was
        self._voices, self._report = voices, report
        self._held: list[Report] = []
        self._phrases = Phrases(
            (language, *(voices.speech.languages if voices else ()), ENGLISH), languages.TEXT_MARGIN
        )
        self._silent_at = 0.0  # when the sound made so far will have been played

    def release(self) -> None:
        self.released.set()
        held, self._held, self._silent_at = self._held, [], 0.0
        for report in held:
            self.report(report)

    def report(self, report: Report) -> None:
        if isinstance(report, Spoke):
            self._silent_at = max(self._silent_at, time.monotonic()) + report.audio.seconds
        if self.released.is_set():
            self._report(report)
        else:
            self._held.append(report)

    async def write(self, pieces: AsyncGenerator[str]) -> None:
        async with aclosing(pieces):
            async for piece in pieces:
                self.report(Delta(piece))
                self._phrases.add(piece)
                await self._speak(final=False)
        await self._speak(final=True)
        self.report(Finished())

    async def _speak(self, *, final: bool) -> None:
        while self._voices and (
            phrase := self._phrases.take(
                hurry=self._silent_at - time.monotonic() < LEAD_SECONDS and not final, final=final
            )
        ):
            worded_at = time.monotonic()
            if phrase.speech and (audio := await self._voices.speak(phrase.speech, phrase.language, phrase.pause)):
                self.report(Spoke(audio, phrase.upto))
                if not self.first_sound.done():
                    self.first_sound.set_result([worded_at, time.monotonic()])
