"""The tools that reach beyond the open page: to other tabs, and to the pages before it."""

from aioverlay.core.errors import ToolError
from aioverlay.core.page import Page
from aioverlay.sources.browser.follower import OpenTab
from aioverlay.sources.urls import host_of
from aioverlay.tools import wording
from aioverlay.tools.consent import Consent
from aioverlay.tools.matching import best, terms
from aioverlay.tools.navigation import Navigation
from aioverlay.tools.results import name_of, part, short
from aioverlay.tools.scope import Scope


class Tabs:
    """Tabs are matched here, so that the model never gets their list."""

    def __init__(self, scope: Scope, consent: Consent, navigation: Navigation) -> None:
        self._scope, self._consent, self._navigation = scope, consent, navigation

    async def switch_tab(self, tab: str) -> str:
        browser = self._scope.browser
        if not (browser and browser.tab):
            raise ToolError("The browser is closed.")
        name = " ".join(word for word in terms(tab) if word != "tab")
        await self._consent.to_switch(tab)
        tabs = sorted(await browser.tabs(), key=lambda tab: tab.index)
        placed = _by_place(name, tabs, browser.tab.id if browser.tab else "")
        if not (chosen := placed or best(name, [(label, tab) for tab in tabs for label in _labels(tab)])):
            raise ToolError(f"I could not find a tab called {short(tab)}.")
        target = await browser.switch_to(chosen.id)
        page = await target.settled()
        if placed and not self._scope.may_see(page):
            return "Switched tabs."
        return await self._navigation.arrive(f"Switched to {name_of(page)}.", page, target)

    async def close_tab(self) -> str:
        tab = await self._scope.need_tab()
        await self._consent.to_close(name_of(self._scope.need_page()))
        if await self._scope.tab() is not tab:
            raise ToolError("You have moved to another tab, so I left it open.")
        await tab.close()
        return "Closed the tab."

    async def add_document(self, which: str) -> str:
        name = {word for word in terms(which) if word not in ("tab", "page", "one")}
        if name in _each(wording.LAST_PAGE):
            await self._consent.to_add("Send the last page to the model?", _each(wording.LAST_PAGE))
            page = self._last_page()
        elif name <= wording.OTHER_TAB:
            await self._consent.to_add("Send the other tab to the model?", _each(wording.OTHER_TAB))
            page = await self._other_tab()
        else:
            await self._consent.to_add(f'Send the tab or page "{which}" to the model?', [name])
            page = await self._named(" ".join(word for word in terms(which) if word in name), which)
        if not page.text:
            raise ToolError("That page has no text that I can read.")
        page = self._scope.conversation.add_document(page)
        return f"Added {name_of(page)}.\n{part(page)}"

    def _last_page(self) -> Page:
        if not (earlier := self._scope.earlier_pages()):
            raise ToolError("There is no earlier page in this conversation.")
        return earlier[0]

    async def _other_tab(self) -> Page:
        """The only other one, or else the one that the user has just left."""
        browser, tabs = self._scope.browser, await self._other_tabs()
        if not (browser and tabs):
            if earlier := self._scope.earlier_pages():
                return earlier[0]
            raise ToolError("There is no other tab or page to add.")
        if not (chosen := tabs[0] if len(tabs) == 1 else next((tab for tab in tabs if tab.id == browser.left), None)):
            raise ToolError(f"There are {len(tabs)} other tabs. Which one do you mean?")
        return await browser.tab_for(chosen.id).read()

    async def _named(self, name: str, as_given: str) -> Page:
        browser = self._scope.browser
        sources: list[OpenTab | Page] = [*await self._other_tabs(), *self._scope.earlier_pages()]
        chosen = best(name, [(label, source) for source in sources for label in _labels(source)])
        if isinstance(chosen, Page):
            return chosen
        if not (chosen and browser):
            raise ToolError(f"I could not find another tab or an earlier page called {short(as_given)}.")
        return await browser.tab_for(chosen.id).read()

    async def _other_tabs(self) -> list[OpenTab]:
        browser, here = self._scope.browser, self._scope.page
        tabs = await browser.tabs() if browser and browser.tab else []
        return [tab for tab in tabs if tab.url.startswith(("http", "file:")) and not (here and tab.url == here.url)]


def _each(names: frozenset[str]) -> list[set[str]]:
    return [set(terms(name)) for name in names]


def _labels(source: OpenTab | Page) -> tuple[str, str]:
    return source.title, f"{source.title} {host_of(source.url)}"


def _by_place(place: str, tabs: list[OpenTab], current: str) -> OpenTab | None:
    here = next((n for n, tab in enumerate(tabs) if tab.id == current), 0)
    places = {"next": here + 1, "other": here + 1, "previous": here - 1, "last": -1}
    places |= {name: n for n, name in enumerate(wording.ORDINALS[: len(tabs)])}
    return next((tabs[n % len(tabs)] for name, n in places.items() if tabs and terms(name) == [place]), None)
