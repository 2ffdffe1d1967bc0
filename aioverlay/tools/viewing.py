"""The tools that move within a page: finding words, scrolling, its video, and a screenshot."""

import re
from typing import NoReturn

from aioverlay.core.errors import ToolError
from aioverlay.core.page import Page
from aioverlay.core.text import fenced
from aioverlay.core.tools import ToolResult
from aioverlay.sources.browser.controls import Controls
from aioverlay.tools import wording
from aioverlay.tools.consent import Consent
from aioverlay.tools.matching import best, terms
from aioverlay.tools.results import counted, name_of, short
from aioverlay.tools.scope import Scope

MAX_MATCHES = 8
CONTEXT_CHARS = 300
SPOKEN_CONTEXT_CHARS = 60


class Viewing:
    """Brings a part of the page into view. `find_text` and `scroll_to` each fall back on the other."""

    def __init__(self, scope: Scope, consent: Consent) -> None:
        self._scope, self._consent = scope, consent
        self._sought, self._place, self._sought_on = "", 0, ""  # the last search, its current match, and its page

    async def find_text(self, text: str) -> str:
        return await self._find(text) or await self._reveal(text) or _missing(text)

    async def scroll_to(self, heading: str) -> str:
        bare = " ".join(word for word in terms(heading) if word not in {*wording.KINDS, "page"})
        if bare in ("top", "bottom"):
            return await self.scroll(bare)
        return await self._reveal(heading) or await self._find(heading) or await self._find(bare) or _missing(heading)

    async def next_match(self) -> str:
        page, tab = self._scope.need_page(), await self._scope.tab()
        if not (self._sought and self._sought_on == page.url):
            raise ToolError("Tell me what to find first.")
        if not (found := _matches(page, self._sought)):
            _missing(self._sought)
        if len(found) == 1:
            return "That is the only match."
        if tab:
            await tab.run("find", self._sought)
        self._place = (self._place + 1) % len(found)
        match = found[self._place]
        lead = f"Match {self._place + 1}" if self._place else "Back at match 1"
        return f"{lead} of {len(found)}: {short(_phrase(match), 200)}\n{fenced(_around(match, CONTEXT_CHARS))}"

    async def scroll(self, direction: str) -> str:
        if not await (await self._scope.need_tab()).run("scroll", direction):
            return f"This is already the {'top' if direction in ('up', 'top') else 'bottom'} of the page."
        return f"Scrolled {direction}." if direction in ("up", "down") else f"Scrolled to the {direction}."

    async def control_video(self, action: str, seconds: float | None = None) -> str:
        if action in ("seek", "skip") and seconds is None:
            raise ToolError("I need to know how many seconds.")
        position = await (await self._scope.need_tab()).run("video", action, seconds, gesture=True)
        if position is None:
            raise ToolError("I cannot find a video on this page.")
        return {"play": "Playing.", "pause": "Paused."}.get(action) or f"Moved to {_spoken_time(position)}."

    async def look(self) -> ToolResult:
        await self._scope.need_tab()
        await self._consent.to_look()
        image = await (await self._scope.need_tab()).screenshot()
        return ToolResult(f"Here is a screenshot of {name_of(self._scope.need_page())}.", images=(image,))

    async def _find(self, text: str) -> str:
        page, tab, text = self._scope.need_page(), await self._scope.tab(), " ".join(text.split())
        if not (found := _matches(page, text)):
            return ""
        self._sought, self._place, self._sought_on = text, 0, page.url
        if tab:
            await Controls(tab).deselect()
        highlighted = tab and await tab.run("find", text)
        times = {1: "once", 2: "twice"}.get(len(found), f"{len(found)} times")
        passages = fenced("\n…\n".join(_around(match, CONTEXT_CHARS) for match in found[:MAX_MATCHES]))
        return f"Found {short(text)} {times}{', and highlighted it' if highlighted else ''}.\n{passages}"

    async def _reveal(self, name: str) -> str:
        if not (tab := await self._scope.tab()):
            return ""
        controls = Controls(tab)
        heading = best(name, ((heading, heading) for heading in await controls.headings()))
        if not heading or (moved := await controls.reveal(heading)) is None:
            return ""
        said = short(heading).rstrip(".")
        return f"Scrolled to {said}." if moved else f"{said} is already in view."


def _missing(text: str) -> NoReturn:
    raise ToolError(f"I could not find {short(text)} on this page.")


def _matches(page: Page, text: str) -> list[re.Match[str]]:
    return list(re.finditer(r"\s+".join(map(re.escape, text.split())), page.text, re.I)) if text else []


def _around(match: re.Match[str], reach: int) -> str:
    return match.string[max(0, match.start() - reach) : match.end() + reach]


def _phrase(match: re.Match[str]) -> str:
    """The match with the whole words beside it on its line."""
    start, end = max(0, match.start() - SPOKEN_CONTEXT_CHARS), match.end() + SPOKEN_CONTEXT_CHARS
    _, line_start, before = match.string[start : match.start()].rpartition("\n")
    after, line_end, _ = match.string[match.end() : end].partition("\n")
    before = before if line_start or not start else before.partition(" ")[2]
    after = after if line_end or end >= len(match.string) else after.rpartition(" ")[0]
    return f"{before}{match[0]}{after}".lstrip("#-| ")


def _spoken_time(position: float) -> str:
    counts = zip(divmod(round(position), 60), ("minute", "second"), strict=True)
    return " ".join(counted(count, unit) for count, unit in counts if count) or "the start"
