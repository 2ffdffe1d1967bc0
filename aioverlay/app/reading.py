"""Reads documents aloud from start to end, with no conversation and no language model."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.interfaces import AudioPlayer
from aioverlay.core.page import Page
from aioverlay.core.text import one_line
from aioverlay.language.place import Place
from aioverlay.models import store
from aioverlay.models.voices import Voices
from aioverlay.tools.matching import best
from aioverlay.tools.read_out import follow, pieces, script_of

if TYPE_CHECKING:
    from aioverlay.sources.browser.tab import Tab

HEADINGS_LISTED = 12
NOTHING_TO_SAY = "There is nothing that the voice can say. It reads text in the Latin, Greek and Cyrillic alphabets."


async def warm_up(voices: Voices) -> None:
    """Load the likeliest voice while the document is on its way. A failure shows when the voice is needed."""
    language = voices.speech.languages[0]
    with suppress(AioverlayError):
        if store.is_installed(voices.model(language)):
            await voices.load(language)


def start_of(pages: Sequence[Page], heading: str | None, voices: Voices) -> Place:
    script = script_of("\n\n".join(page.main_text for page in pages), voices.speech)
    if not script.blocks:
        raise InputError("There is no text to read.")
    start = best(heading, script.titles()) if heading else 0
    if start is None:
        titles = [one_line(title, 40) for title, _ in script.titles()]
        listed = "; ".join(titles[:HEADINGS_LISTED]) + ("; …" if len(titles) > HEADINGS_LISTED else "")
        raise InputError(f"No heading is like “{heading}”. " + (f"There are: {listed}" if titles else "It has none."))
    return Place.through(script, script.whole[start:])


async def read(
    place: Place, voices: Voices, player: AudioPlayer, show: Callable[[str, float], None], tab: "Tab | None" = None
) -> None:
    """`show` gets each sentence as it begins, and the share of the reading that came before it."""
    total, done, seconds = place.script.length(place.parts), 0, 0.0
    try:
        async with aclosing(pieces(place, voices)) as made:
            async for piece in made:
                if piece.audio:
                    player.play(piece.audio)
                    seconds += piece.audio.seconds
                show(piece.text, min(1, done / total))
                done += len(piece.text.strip())
                await asyncio.gather(player.drain(), *([follow(tab, piece.text)] if tab and piece.text else []))
    finally:
        if tab:
            await follow(tab, "")
    if not seconds and await voices.get(place.script.language):
        raise InputError(NOTHING_TO_SAY)
