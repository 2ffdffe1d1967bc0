"""The tools that act: in the browser's tab if the page is from there, and by fetching if not."""

from typing import TYPE_CHECKING
from urllib.parse import parse_qs, quote_plus, urlsplit

from aioverlay.core.errors import AioverlayError, ToolError
from aioverlay.core.page import Page
from aioverlay.core.text import defused, one_line
from aioverlay.sources import load, network
from aioverlay.sources.urls import host_of, is_web, with_scheme, written
from aioverlay.tools.consent import Consent
from aioverlay.tools.matching import best, find_link, terms
from aioverlay.tools.reading import part
from aioverlay.tools.scope import Scope

if TYPE_CHECKING:
    from aioverlay.sources.browser.follower import OpenTab
    from aioverlay.sources.browser.tab import Guard, Tab

MAX_HISTORY = 20
NOT_WEB = "I can only open web addresses."


class Actions:
    def __init__(self, scope: Scope, consent: Consent, search_url: str) -> None:
        self._scope, self._consent, self._search_url = scope, consent, search_url
        self._behind: list[Page] = []  # the history of fetched pages
        self._ahead: list[Page] = []

    async def follow_link(self, link: str) -> str:
        found = find_link(self._scope.need_page(), link)
        if not found:
            raise ToolError(f"There is no link called {one_line(link, 80)} on this page.")
        return await self._follow(found.url)

    async def open_url(self, url: str) -> str:
        url, page = with_scheme(written(url.strip())), self._scope.page
        if not is_web(url):
            raise ToolError(NOT_WEB)
        if self._consent.gave_address(url):
            return await self._open(url, private_ok=True)
        if not (page and any(link.url == url for link in page.links)):
            await self._consent.to_open(url)
        return await self._follow(url)

    async def search_web(self, query: str) -> str:
        words = terms(query)
        if not words:
            raise ToolError("There is nothing to search for.")
        await self._consent.to_search(query)
        said = f"Searched for {one_line(query, 80)}."
        return await self._open(self._search_url + quote_plus(query), private_ok=True, said=said)

    async def go_back(self) -> str:
        return await self._step(-1, "back", self._behind, self._ahead)

    async def go_forward(self) -> str:
        return await self._step(+1, "forward", self._ahead, self._behind)

    async def reload(self) -> str:
        url = self._scope.need_page().url
        if tab := await self._scope.tab():
            page = await tab.reload()
        elif is_web(url):
            page = await load.fetch_page(url, private_ok=network.is_private_origin(host_of(url)))
        elif url.startswith("file:"):
            page = await load.load_page(url)
        else:
            raise ToolError("This page has no address to load it from.")
        return self._arrive("Reloaded the page.", page, tab)

    async def switch_tab(self, tab: str) -> str:
        """Tabs are matched here, and only if the user wants it: even a miss tells the model something."""
        browser = self._scope.browser
        if not (browser and browser.tab):
            raise ToolError("The browser is closed.")
        words = [word for word in terms(tab) if word != "tab"]
        await self._consent.to_switch(tab)
        tabs = sorted(await browser.tabs(), key=lambda tab: tab.index)
        placed = _by_place(" ".join(words), tabs, browser.tab.id if browser.tab else "")
        labels = [(label, tab) for tab in tabs for label in (tab.title, f"{tab.title} {host_of(tab.url)}")]
        if not (chosen := placed or best(" ".join(words), labels)):
            raise ToolError(f"I could not find a tab called {one_line(tab, 80)}.")
        target = await browser.switch_to(chosen.id)
        page = await target.settled()
        if placed and not self._scope.may_see(page):
            return "Switched tabs."
        return self._arrive(f"Switched to {_name(page)}.", page, target)

    async def close_tab(self) -> str:
        tab = await self._scope.need_tab()
        await self._consent.to_close(_name(self._scope.need_page()))
        if await self._scope.tab() is not tab:
            raise ToolError("You have moved to another tab, so I left it open.")
        await tab.close()
        return "Closed the tab."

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

    async def _follow(self, url: str) -> str:
        """An address that a page chose may be private only if that page is."""
        here = host_of(self._scope.page.url) if self._scope.page else ""
        return await self._open(_unwrapped(url), private_ok=network.is_private_origin(here), linked_from=here)

    async def _open(self, url: str, *, private_ok: bool, linked_from: str = "", said: str = "") -> str:
        if not is_web(url):
            raise ToolError(NOT_WEB)
        if tab := await self._scope.tab():
            guard = _guard(private_ok, linked_from)
            page = await tab.open(url, guard, as_link=bool(linked_from))
            await guard(page.url)  # a script may have taken it further
        else:
            page = await load.fetch_page(url, private_ok=private_ok)
            self._behind[:] = [*self._behind, *filter(None, [self._scope.page])][-MAX_HISTORY:]
            self._ahead.clear()
        return self._arrive(said or f"Opened {_name(page)}.", page, tab)

    async def _step(self, by: int, way: str, source: list[Page], left: list[Page]) -> str:
        if tab := await self._scope.tab():
            page = await tab.step(by)
        elif page := source.pop() if source else None:
            left += filter(None, [self._scope.page])
        if not page:
            raise ToolError(f"There is no page to go {way} to.")
        if tab and not self._scope.may_see(page):
            return f"Went {way}."
        return self._arrive(f"Went {way} to {_name(page)}.", page, tab)

    def _arrive(self, said: str, page: Page, tab: "Tab | None") -> str:
        self._scope.hand_over(page, tab)
        return f"{said}\n{part(page)}"


def _guard(private_ok: bool, own_host: str) -> "Guard":
    """For each step of a navigation in the browser. A page may link to its own host, as it could go there itself."""

    async def check(url: str) -> None:
        nonlocal private_ok
        if not is_web(url):
            raise ToolError(NOT_WEB)
        if (host := host_of(url)) in allowed:
            return
        try:
            await network.public_addresses(host)
            private_ok = False
            allowed.clear()
        except AioverlayError:
            if not private_ok:
                raise
        allowed.add(host)

    allowed = {own_host}
    return check


def _by_place(place: str, tabs: list["OpenTab"], current: str) -> "OpenTab | None":
    here = next((n for n, tab in enumerate(tabs) if tab.id == current), 0)
    places = {"next": here + 1, "other": here + 1, "previous": here - 1, "last": -1}
    places |= {name: n for n, name in enumerate(("first", "second", "third", "fourth", "fifth")[: len(tabs)])}
    return next((tabs[n % len(tabs)] for name, n in places.items() if tabs and terms(name) == [place]), None)


def _unwrapped(url: str) -> str:
    """A search result's own address, in place of the search engine's page that forwards to it by script."""
    return parse_qs(urlsplit(url).query).get("uddg", [url])[0] if host_of(url) == "duckduckgo.com" else url


def _name(page: Page) -> str:
    return defused(one_line(page.title, 80)).rstrip(".") or host_of(page.url) or "the page"


def _spoken_time(position: float) -> str:
    counts = zip(divmod(round(position), 60), ("minute", "second"), strict=True)
    return " ".join(f"{count} {unit}{'s' * (count != 1)}" for count, unit in counts if count) or "the start"
