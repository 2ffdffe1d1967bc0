"""Requests about all of a text: in one prompt if it fits, or else piece by piece. None of it is left out."""

import json
import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from aioverlay.answering.keywords import terms
from aioverlay.backends.cascade import intent
from aioverlay.language.sentences import sentences

Ask = Callable[[str], AsyncGenerator[str]]
REWRITE_SHARE, COLLECT_SHARE = 1 / 8, 1 / 4  # small models skip parts of a longer piece
NOTES = "Write down the main points of this part of the text, in three sentences at most."


def pieces(text: str, size: int) -> list[str]:
    """The whole text, in order, cut between lines where it can be, or else between sentences."""
    found = [""]
    for line in text.splitlines(keepends=True):
        parts = [line] if len(line) <= size else [*(f"{sentence} " for sentence in sentences(line)), "\n"]
        for part in (each[start : start + size] for each in parts for start in range(0, len(each), size)):
            if len(found[-1]) + len(part) > size:
                found.append("")
            found[-1] += part
    return [piece.strip() for piece in found if piece.strip()]


class WholeReader:
    """`ask` answers one prompt, `frame` makes a prompt of a text and a request, and `size` characters fit in one."""

    def __init__(self, ask: Ask, frame: Callable[[str, str], str], size: int, progress: Callable[[str], None]) -> None:
        self._ask, self._frame, self._size, self._progress = ask, frame, size, progress

    def answer(self, request: str, text: str) -> AsyncGenerator[str]:
        if intent.wants_rewrite(request):
            return self._rewrite(request, text)
        return self._collect(request, text) if intent.wants_collection(request) else self._digest(request, text)

    async def as_json(self, request: str, text: str, schema: dict[str, Any]) -> AsyncGenerator[str]:
        """For an `ask` that gives JSON: each piece's result, merged."""
        from aioverlay.language_model.constraint import Constraint

        merged = None
        async for _, result in self._each(request, text, self._size):
            merged = _merged(merged, json.loads(result))
        Constraint(schema).check(whole := json.dumps(merged, ensure_ascii=False))
        yield whole

    async def _rewrite(self, request: str, text: str) -> AsyncGenerator[str]:
        gap = ""
        async for _, result in self._each(request, text, int(self._size * REWRITE_SHARE)):
            yield gap + result
            gap = "\n\n"

    async def _collect(self, request: str, text: str) -> AsyncGenerator[str]:
        seen: set[str] = set()
        async for part, result in self._each(
            f"{request}\nWrite one on each line.", text, int(self._size * COLLECT_SHARE)
        ):
            for line in result.splitlines():
                item = re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+", "", line).strip()
                if _is_drawn_from(item, part) and not item.endswith(":") and item.lower() not in seen:
                    yield ("\n- " if seen else "- ") + item
                    seen.add(item.lower())
        if not seen:
            yield "I found none."

    async def _digest(self, request: str, text: str) -> AsyncGenerator[str]:
        while len(text) > self._size:
            notes = "\n".join([note async for _, note in self._each(NOTES, text, self._size)])
            text, shrank = notes, len(notes) < len(text)
            if not shrank:
                break
        async with aclosing(self._ask(self._frame(text, request))) as reply:
            async for piece in reply:
                yield piece

    async def _each(self, request: str, text: str, size: int) -> AsyncGenerator[tuple[str, str]]:
        parts = pieces(text, size)
        for number, part in enumerate(parts, 1):
            if len(parts) > 1:
                self._progress(f"Reading part {number} of {len(parts)}")
            yield part, "".join([piece async for piece in self._ask(self._frame(part, request))]).strip()


def _is_drawn_from(item: str, text: str) -> bool:
    """Asked to list what a piece does not have, a model says so, or invents some."""
    wanted, known = terms(item), set(terms(text))
    unknown = [term for term in wanted if term not in known]
    return len(unknown) < len(wanted) / 3 and not any(term.isdigit() for term in unknown)


def _merged(old: Any, new: Any) -> Any:
    """Lists are joined without repeats, and of two plain values the first that is not empty stays."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _merged(old.get(key), new.get(key, old.get(key))) for key in old | new}
    if isinstance(old, list) and isinstance(new, list):
        return old + [item for item in new if item not in old]
    return new if old is None or old == "" else old
