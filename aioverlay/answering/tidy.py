"""Two habits of small models: falling into a loop, and copying the delimiters of a document."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing

from aioverlay.answering.replies import all_fixed

LOOKBACK = 3000
REPEATS = 4
STALE_SENTENCES, SENTENCE_WORDS = 8, 8
_SENTENCE_END = re.compile(r"(?:\n|[.!?]\s|(?<!\S)\d+\.\s)+")  # A list's numbers are no part of its items.
_DELIMITER = re.compile(r"\[(?:end of )?page [0-9a-f]{16}\]\n?")
_UNFINISHED = re.compile(r"\[[a-z0-9 ]{0,28}$")
_LOOP = re.compile(rf"(.{{20,}}?)\1{{{REPEATS - 1},}}", re.S)


def is_looping(text: str, source: str) -> bool:
    """Whether it ends by repeating some words, list numbers aside, more often than `source` has such a line."""
    loop = _LOOP.match(re.sub(r"(?m)^\d+\.", "", text[-LOOKBACK:])[::-1])
    if not (loop and re.search(r"\w\w", loop[1])):
        return False
    lines = [line.strip() for line in source.split("\n") if line.strip()]
    return len(loop[0]) // len(loop[1]) > REPEATS - 1 + len(lines) - len(set(lines)) or len(loop[0]) > LOOKBACK - 200


def is_going_round(text: str, source: str) -> bool:
    """Whether it ends with a run of long sentences that it has said before, in any order, and `source` has none."""
    return _stale_runs(text)[-1] >= STALE_SENTENCES > max(_stale_runs(source))


def _stale_runs(text: str) -> list[int]:
    """After each whole sentence, how many in a row have been long repeats."""
    runs, said = [0], set()
    for sentence in filter(None, map(str.strip, _SENTENCE_END.split(text)[:-1])):
        runs.append(runs[-1] + 1 if sentence in said and len(sentence.split()) >= SENTENCE_WORDS else 0)
        said.add(sentence)
    return runs


async def tidied(pieces: AsyncGenerator[str], source: str = "") -> AsyncGenerator[str]:
    """`source` is the text that the reply is made from. It may have equal rows, and then so may the reply."""
    text = held = ""
    async with aclosing(pieces):
        async for piece in pieces:
            piece = _DELIMITER.sub("", held + piece)
            cut = unfinished.start() if (unfinished := _UNFINISHED.search(piece)) else len(piece)
            piece, held = piece[:cut] if text else piece[:cut].lstrip(), piece[cut:]
            if piece:
                text += piece
                yield piece
            if is_looping(text, source) or is_going_round(text, source):
                return
    if held:
        yield held


async def unless_fixed(pieces: AsyncGenerator[str]) -> AsyncGenerator[str]:
    """The reply, or nothing if it is only a fixed one such as "The page doesn't say."."""
    held: str | None = ""
    async with aclosing(pieces):
        async for piece in pieces:
            if held is None:
                yield piece
                continue
            held += piece
            if not any(fixed.startswith(held.strip()) for fixed in all_fixed()):
                yield held
                held = None
    if held and held.strip() not in all_fixed():
        yield held
