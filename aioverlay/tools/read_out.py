"""Reads from a place to the next stop, with the voice a few phrases ahead of the speaker."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from aioverlay.core.errors import AioverlayError
from aioverlay.core.sound import Audio, Speech
from aioverlay.language import languages
from aioverlay.language.markup import unmarked
from aioverlay.language.phrases import SENTENCE_PAUSE, Phrases
from aioverlay.language.place import Place
from aioverlay.language.script import Kind, Script
from aioverlay.models.voices import Voices

if TYPE_CHECKING:
    from aioverlay.sources.browser.tab import Tab

AHEAD = 4  # phrases
HEADING_PAUSE = 0.5
FOLLOW_SECONDS = 2


@dataclass(frozen=True)
class Piece:
    """A phrase. The first of a sentence carries that sentence's text."""

    place: Place
    text: str
    audio: Audio | None


def script_of(markdown: str, speech: Speech) -> Script:
    return Script(markdown, languages.identify(markdown, speech.languages, languages.TEXT_MARGIN))


async def pieces(place: Place, voices: Voices) -> AsyncGenerator[Piece]:
    """Memory stays flat, since the voice waits while `AHEAD` pieces are unclaimed."""
    made: asyncio.Queue[Piece | Exception | None] = asyncio.Queue(AHEAD)

    async def make() -> None:
        try:
            for at, text, speech, pause in _phrases(place):
                audio = await voices.speak(speech, place.script.language, pause) if speech else None
                await made.put(Piece(at, text, audio))
            await made.put(None)
        except Exception as error:
            await made.put(error)

    making = asyncio.create_task(make())
    try:
        while piece := await made.get():
            if isinstance(piece, Exception):
                raise piece
            yield piece
    finally:
        making.cancel()
        await asyncio.wait([making])


def _phrases(place: Place) -> Iterator[tuple[Place, str, str, float]]:
    """The very first phrase is cut short, so that the sound starts soon."""
    script, is_first = place.script, True
    for at, text in place.onwards():
        kind = script.blocks[at.index].kind
        if kind is Kind.CODE:
            yield at, text, languages.get(script.language).messages["code_skipped"], SENTENCE_PAUSE
            continue
        phrases = Phrases([script.language])
        phrases.add(text)
        while phrase := (is_first and phrases.take(hurry=True, soonest=True)) or phrases.take(final=True):
            is_title = kind is Kind.HEADING and phrase.pause == SENTENCE_PAUSE
            yield at, text, phrase.speech, HEADING_PAUSE if is_title else phrase.pause
            text, is_first = "", is_first and not phrase.speech


async def follow(tab: "Tab", sentence: str) -> None:
    """Highlight a sentence and scroll to it, or with none take the highlight away. A busy tab stops no reading."""
    with contextlib.suppress(AioverlayError, TimeoutError):
        async with asyncio.timeout(FOLLOW_SECONDS):
            await tab.run("follow", unmarked(sentence), script="follow.js")
