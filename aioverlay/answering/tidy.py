"""Two habits of small models: falling into a loop, and copying the page's delimiters."""

import re
from collections.abc import AsyncGenerator, AsyncIterable

LOOKBACK = 1500
_DELIMITER, _UNFINISHED_TAG = re.compile(r"</?page-[a-p]{4}>"), re.compile(r"</?[a-z-]{0,9}$")
_THRICE = re.compile(r"(.{20,}?)\1\1", re.S)


def is_looping(text: str) -> bool:
    """Whether it ends with the same words three times over, list numbers aside."""
    loop = _THRICE.match(re.sub(r"(?m)^\d+\.", "", text[-LOOKBACK:])[::-1])
    return bool(loop and re.search(r"\w\w", loop[1]))


async def tidied(pieces: AsyncIterable[str]) -> AsyncGenerator[str]:
    text = held = ""
    async for piece in pieces:
        piece = _DELIMITER.sub("", held + piece)
        cut = unfinished.start() if (unfinished := _UNFINISHED_TAG.search(piece)) else len(piece)
        piece, held = piece[:cut] if text else piece[:cut].lstrip(), piece[cut:]
        if piece:
            text += piece
            yield piece
        if is_looping(text):
            return
    if held:
        yield held
