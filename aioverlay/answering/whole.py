"""Requests about all of a text that one prompt cannot do justice to. It is read piece by piece, and none is skipped."""

from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing

from aioverlay.answering import prompts
from aioverlay.answering.material import Part
from aioverlay.answering.passages import pieces

SHOWN_ITEMS = 3
Ask = Callable[[str, Part], AsyncGenerator[str]]  # from a request and the text that it is about, to the reply


class WholeReader:
    """`tokens` counts a text, and `progress` is told which piece is being read."""

    def __init__(self, ask: Ask, tokens: Callable[[str], int], progress: Callable[[str], None]) -> None:
        self._ask, self._tokens, self._progress = ask, tokens, progress

    async def rewrite(self, request: str, parts: Sequence[Part], room: int) -> AsyncGenerator[str]:
        gap = ""
        for part in self.cut(parts, room):
            async with aclosing(self._ask(f"{request}\n{prompts.RESULT_ONLY}", part)) as reply:
                async for piece in reply:
                    yield gap + piece
                    gap = ""
            gap = "\n\n"

    async def collect(self, request: str, parts: Sequence[Part], room: int) -> AsyncGenerator[str]:
        gap = ""
        async for found in self._findings(f"{request}\n{prompts.COLLECT}", parts, room):
            yield gap + found
            gap = "\n"
        if not gap:
            yield "None."

    async def count(self, request: str, parts: Sequence[Part], room: int) -> AsyncGenerator[str]:
        """A model lists things better than it counts them, so it is told how long its own list came to."""
        listing = self._findings(prompts.TO_COUNT.format(request=request), parts, room)
        items = [line async for found in listing for line in found.split("\n") if line.strip()[-1:] not in ("", ":")]
        shown = "\n".join(items[:SHOWN_ITEMS])[:room]
        tally = Part("a count over the whole text", f"The count is {len(items)}. It includes:\n{shown}")
        async with aclosing(self._ask(request, tally)) as reply:
            async for piece in reply:
                yield piece

    async def _findings(self, request: str, parts: Sequence[Part], room: int) -> AsyncGenerator[str]:
        for part in self.cut(parts, room):
            if (found := await self.read(request, part)).strip("-*. ").upper() not in ("NONE", ""):
                yield found

    async def digest(self, request: str, parts: Sequence[Part], room: int) -> AsyncGenerator[str]:
        """Takes notes on each piece, and notes on the notes, until they fit in one prompt."""
        while True:
            notes = [(part.name, await self.read(prompts.NOTES, part)) for part in self.cut(parts, room)]
            several = len({name for name, _ in notes}) > 1
            text = "\n".join(f"{name}: {note}" if several else note for name, note in notes)
            shrank = len(text) < sum(len(part.text) for part in parts)
            parts = [Part("notes on the whole text", text)]
            if self._tokens(text) <= room or not shrank:
                break
        async with aclosing(self._ask(request, parts[0])) as reply:
            async for piece in reply:
                yield piece

    async def read(self, request: str, part: Part) -> str:
        return "".join([piece async for piece in self._ask(request, part)]).strip()

    def cut(self, parts: Sequence[Part], room: int) -> Iterator[Part]:
        """Pieces of at most `room` tokens. Progress is reported as each is taken."""
        found = [Part(part.name, text) for part in parts for text in self._fitting(part.text, room)]
        for number, part in enumerate(found, 1):
            if len(found) > 1:
                self._progress(f"Reading part {number} of {len(found)}")
            yield part

    def _fitting(self, text: str, room: int) -> list[str]:
        """The size in characters is shrunk until the densest piece fits."""
        size = 4 * room
        for _ in range(6):
            found = pieces(text, size)
            if (most := max(map(self._tokens, found), default=0)) <= room:
                break
            size = max(1, int(0.9 * size * room / most))
        return found
