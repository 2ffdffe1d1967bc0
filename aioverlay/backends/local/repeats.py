"""Ends a reply that has fallen into a loop, as small models' do."""

import re
from collections.abc import AsyncGenerator, AsyncIterable

LOOKBACK = 1500
_THRICE = re.compile(r"(.{20,}?)\1\1", re.S)


def is_looping(text: str) -> bool:
    """Whether it ends with the same words three times over, list numbers aside."""
    loop = _THRICE.match(re.sub(r"(?m)^\d+\.", "", text[-LOOKBACK:])[::-1])
    return bool(loop and re.search(r"\w\w", loop[1]))


async def without_repeats(pieces: AsyncIterable[str]) -> AsyncGenerator[str]:
    text = ""
    async for piece in pieces:
        if piece := piece if text else piece.lstrip():
            text += piece
            yield piece
        if is_looping(text):
            return
