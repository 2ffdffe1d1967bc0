"""Ends a reply that has fallen into a loop, as small models' do."""

import re
from collections.abc import AsyncGenerator, AsyncIterable

LOOKBACK = 1500
_LOOP = re.compile(r"(.{20,}?)\1\1", re.S)  # matched against the text backwards


async def without_repeats(pieces: AsyncIterable[str]) -> AsyncGenerator[str]:
    text = ""
    async for piece in pieces:
        if piece := piece if text else piece.lstrip():
            text = (text + piece)[-LOOKBACK:]
            yield piece
        if (
            (loop := _LOOP.match(re.sub(r"(?m)^\d+\.", "", text)[::-1]))
            and len(set(loop[1])) > 5
            and re.search(r"[.\n]", piece)
        ):
            return
        if _LOOP.match(text[::-1]) and len(text) == LOOKBACK and len(set(text.split())) < 20:
            return
