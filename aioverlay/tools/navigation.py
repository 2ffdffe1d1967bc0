"""The tools that go to another page: in the browser's tab if the page is from there, and by fetching if not."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, quote_plus, urlsplit

from aioverlay.core.errors import AioverlayError, ToolError
from aioverlay.core.page import Page
from aioverlay.core.redaction import clean_url
from aioverlay.sources import load, network
from aioverlay.sources.urls import host_of, is_web, with_scheme, written
from aioverlay.tools import wording
from aioverlay.tools.consent import Consent
from aioverlay.tools.matching import terms, words
from aioverlay.tools.results import contents, name_of, short
from aioverlay.tools.scope import Scope

if TYPE_CHECKING:
    from aioverlay.sources.browser.tab import Guard, Outcome, Tab

MAX_HISTORY = 20
NOT_WEB = "I can only open web addresses."


class Navigation:
    """Moves between pages, and keeps a public page from leading to a private one."""

    def __init__(self, scope: Scope, consent: Consent, search_url: str) -> None:
        self._scope, self._consent, self._search_url = scope, consent, search_url
        self._behind: list[Page] = []  # the history of fetched pages
        self._ahead: list[Page] = []

    async def open_url(self, url: str) -> str:
        url, page = with_scheme(written(url.strip())), self._scope.page
        link = next((link for link in (page.links if page else ()) if url in (link.url, clean_url(link.url))), None)
        if not is_web(whole := link.url if link else url):
            raise ToolError(NOT_WEB)
        if self._consent.gave_address(url):
            return await self._opened(*await self._load(whole, private_ok=True))
        if link and terms(link.label):
            await self._consent.to_follow(link.label, link.label)
        else:
            await self._consent.to_open(url)
        return await self.follow(whole)

    async def search_web(self, query: str) -> str:
        if not terms(query):
            raise ToolError("There is nothing to search for.")
        await self._consent.to_search(query)
        page, tab = await self._load(self._search_url + quote_plus(query), private_ok=True)
        if _is_challenge(page, query):
            cure = "Answer it in the browser." if tab else "Try again later, or use --browser."
            raise ToolError(f"The search engine gave no results, and wants proof that you are a person. {cure}")
        return await self._opened(page, tab, f"Searched for {short(query)}.")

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
        return await self.arrive("Reloaded the page.", page, tab)

    async def follow(self, url: str) -> str:
        """An address that a page chose may be private only if that page is."""
        here = host_of(self._scope.page.url) if self._scope.page else ""
        private_ok = network.is_private_origin(here)
        return await self._opened(*await self._load(_unwrapped(url), private_ok=private_ok, linked_from=here))

    async def act(self, tab: "Tab", action: Callable[[], Awaitable[object]]) -> "Outcome":
        """Work a control, which may lead wherever a link of its page may."""
        before = self._scope.need_page()
        guard = _guard(network.is_private_origin(host_of(before.url)), host_of(before.url))

        async def check(url: str) -> None:
            if not (url.startswith("file:") and before.url.startswith("file:")):
                await guard(url)

        outcome = await tab.act(action, check)
        if outcome.page.url != before.url:
            await check(outcome.page.url)  # a script may have taken it further
        return outcome

    async def arrive(self, said: str, page: Page, tab: "Tab | None") -> str:
        """Hand the page over, and give the tool's result."""
        self._scope.hand_over(page, tab)
        return f"{said}\n{await contents(page, tab)}"

    async def _load(self, url: str, *, private_ok: bool, linked_from: str = "") -> "tuple[Page, Tab | None]":
        if not is_web(url):
            raise ToolError(NOT_WEB)
        if not (tab := await self._scope.tab()):
            return await load.fetch_page(url, private_ok=private_ok), None
        guard = _guard(private_ok, linked_from)
        page = await tab.open(url, guard, as_link=bool(linked_from))
        await guard(page.url)  # a script may have taken it further
        return page, tab

    async def _opened(self, page: Page, tab: "Tab | None", said: str = "") -> str:
        if not tab:
            self._behind[:] = [*self._behind, *filter(None, [self._scope.page])][-MAX_HISTORY:]
            self._ahead.clear()
        return await self.arrive(said or f"Opened {name_of(page)}.", page, tab)

    async def _step(self, by: int, way: str, source: list[Page], left: list[Page]) -> str:
        if tab := await self._scope.tab():
            page = await tab.step(by)
        elif page := source.pop() if source else None:
            left += filter(None, [self._scope.page])
        if not page:
            raise ToolError(f"There is no page to go {way} to.")
        if tab and not self._scope.may_see(page):
            return f"Went {way}."
        return await self.arrive(f"Went {way} to {name_of(page)}.", page, tab)


def _guard(private_ok: bool, own_host: str) -> "Guard":
    """For each step of a navigation in the browser. A page may link to its own host, as it could go there itself."""

    async def check(url: str) -> None:
        nonlocal private_ok
        if not is_web(url):
            raise ToolError(NOT_WEB)
        if (host := host_of(url)) in allowed:
            return
        try:
            await network.check(url)
            private_ok = False
            allowed.clear()
        except AioverlayError:
            if not private_ok:
                raise
        allowed.add(host)

    allowed = {own_host}
    return check


def _is_challenge(page: Page, query: str) -> bool:
    """Whether a search engine's answer speaks of robots and has no results, which are links that leave its site."""
    site = host_of(page.url).split(".")[-2:]
    hosts = filter(None, (host_of(_unwrapped(link.url)) for link in page.links))
    has_results = any(host.split(".")[-2:] != site for host in hosts)
    return not has_results and bool(wording.CHALLENGING & set(words(page.text)) - set(words(query)))


def _unwrapped(url: str) -> str:
    """A search result's own address, in place of the search engine's page that forwards to it by script."""
    return parse_qs(urlsplit(url).query).get("uddg", [url])[0] if host_of(url) == "duckduckgo.com" else url
