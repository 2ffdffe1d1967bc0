"""The tools that read: the page, words on it, and the conversation."""

import re

from aioverlay.core.errors import ToolError
from aioverlay.core.page import Page
from aioverlay.core.text import fenced, one_line
from aioverlay.core.transcript import Turn
from aioverlay.tools.matching import terms
from aioverlay.tools.scope import Scope

PART_CHARS = 20_000
MAX_MATCHES = 8
CONTEXT_CHARS = 300


def part(page: Page, offset: int = 0) -> str:
    """As much of the page as suits one result, saying where to go on."""
    end = offset + PART_CHARS
    more = f"\n(The page has {len(page.text)} characters. For more, use read_page with offset {end}.)"
    return fenced(page.text[offset:end]) + (more if end < len(page.text) else "")


class Reading:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    async def read_page(self, offset: float = 0) -> str:
        page = self._scope.need_page()
        if offset >= len(page.text):
            raise ToolError("There is no more on this page.")
        return f"Here is the page.\n{part(page, int(offset))}"

    async def find_text(self, text: str) -> str:
        page, tab, text = self._scope.need_page(), await self._scope.tab(), " ".join(text.split())
        found = list(re.finditer(r"\s+".join(map(re.escape, text.split())), page.text, re.I)) if text else []
        if not found:
            raise ToolError(f"I could not find {one_line(text, 80)} on this page.")
        highlighted = tab and await tab.run("find", text)
        times = {1: "once", 2: "twice"}.get(len(found), f"{len(found)} times")
        around = (page.text[max(0, m.start() - CONTEXT_CHARS) : m.end() + CONTEXT_CHARS] for m in found[:MAX_MATCHES])
        passages = fenced("\n…\n".join(around))
        return f"Found {one_line(text, 80)} {times}{', and highlighted it' if highlighted else ''}.\n{passages}"

    async def recall(self, query: str = "") -> str:
        turns, wanted = self._scope.conversation.transcript.turns, set(terms(query))
        if not turns:
            raise ToolError("Nothing has been said yet.")
        lines = [_line(turn) for turn in turns]
        scores = [len(wanted.intersection(terms(line))) for line in lines]
        chosen: set[int] = set()
        room = PART_CHARS
        for n in sorted(range(len(turns)), key=lambda n: (scores[n], n), reverse=True):
            if room <= 0 or (chosen and not scores[n] and any(scores)):
                break
            other = n + 1 if turns[n].role == "user" else n - 1  # a question goes with its answer
            pair = {n, other}.intersection(range(len(turns))) - chosen
            room -= sum(len(lines[n]) for n in pair)
            chosen |= pair
        return "Here is what was said.\n" + fenced("\n".join(lines[n] for n in sorted(chosen)))


def _line(turn: Turn) -> str:
    place = f" (on {turn.page.title}, {turn.page.url})" if turn.page else ""
    return f"{turn.role.title()}{place}: {one_line(turn.marked_text, PART_CHARS // 4)}"
