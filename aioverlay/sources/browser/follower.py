"""Keeps track of the tab that the user is looking at."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from aioverlay.core.page import Page
from aioverlay.sources.browser.devtools import CLOSED, BrowserError, DevTools
from aioverlay.sources.browser.discovery import HOW_TO_ENABLE, find_endpoint
from aioverlay.sources.browser.pacing import Pacer
from aioverlay.sources.browser.tab import Tab

POLL_SECONDS = 0.1  # the protocol has no event for a tab switch
PATIENCE_SECONDS = 0.08  # a page that takes longer to read is first announced by its title
PROBE_SECONDS = 0.25
FIRST_PAGE_SECONDS = 5
STALL_SECONDS = 4
STALLED = "The tab is not answering. If it is showing a message, close that."
MAX_KEPT_PAGES = 20
REST = 10  # a page that keeps changing is read again after this many times as long as reading it took


@dataclass(frozen=True)
class OpenTab:
    id: str
    url: str
    title: str
    index: int
    active: bool | None  # in its own window; browsers before Chrome 150 do not say


class Browser:
    """Use it with `async with`. `on_page` gets each page that the user comes to, and its later changes."""

    def __init__(self, url: str | None, on_page: Callable[[Page | None], None], notify: Callable[[str], None]) -> None:
        self.page: Page | None = None
        self.tab: Tab | None = None  # the one that `page` is from
        self.seen_urls: set[str] = set()
        self.kept: dict[str, Page] = {}  # the last reading of the latest pages, by address
        self.left: str | None = None  # the id of the tab that the user was on before this one
        self._url, self._on_page, self._notify = url, on_page, notify
        self._tabs: dict[str, Tab] = {}
        self._pacer = Pacer()
        self._ready = asyncio.Event()
        self._signs: set[tuple[str, str]] = set()  # of the user's attention, by tab, at the last look
        self._searched_at = 0.0

    async def __aenter__(self) -> Self:
        address = self._url or await asyncio.to_thread(find_endpoint)
        if not address:
            raise BrowserError(f"No browser with debugging switched on was found. {HOW_TO_ENABLE}")
        hint = asyncio.get_running_loop().call_later(2, self._notify, "If the browser asks, allow remote debugging.")
        try:
            self._devtools = await DevTools.connect(address)
        finally:
            hint.cancel()
        self._following = asyncio.create_task(self._follow())
        try:
            await self.tabs()
            with suppress(TimeoutError):
                async with asyncio.timeout(FIRST_PAGE_SECONDS):
                    await self._ready.wait()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self._following.cancel()
        await asyncio.wait([self._following])
        await self._devtools.close()

    async def tabs(self) -> list[OpenTab]:
        found = await self._devtools.call("Target.getTargets", filter=[{"type": "tab"}])
        return [
            OpenTab(info["targetId"], info["url"], info["title"], data.get("tabStripIndex", 0), data.get("tabActive"))
            for info in found["targetInfos"]
            for data in [info.get("embedderData", {})]
            if not info["url"].startswith("devtools:")
        ]

    def tab_for(self, target: str) -> Tab:
        if target not in self._tabs:
            self._tabs[target] = Tab(self._devtools, target, self._notify)
        return self._tabs[target]

    def catch_up(self) -> None:
        """Pass on whatever was held back as a mere tick of the page. Call it as the user begins a turn."""
        if self._pacer.latest != self.page:
            self.page = self._pacer.give(time.monotonic())
            self.seen_urls.add(self.page.url if self.page else "")
            if self.page and self.page.text:
                self.kept.pop(self.page.url, None)
                self.kept = dict([*self.kept.items(), (self.page.url, self.page)][-MAX_KEPT_PAGES:])
            self._on_page(self.page)

    def arrived(self, tab: Tab, page: Page) -> bool:
        """Take a fresh reading as the current page, if the user is still on that tab."""
        if tab is self.tab:
            self._see(page)
            self.catch_up()
        return tab is self.tab

    async def switch_to(self, target: str) -> Tab:
        tab = self.tab_for(target)
        await tab.activate()
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                while self.tab is not tab:
                    await asyncio.sleep(POLL_SECONDS / 4)
        return tab

    def _see(self, page: Page | None) -> None:
        self._pacer.see(page, time.monotonic())
        if self._pacer.due(time.monotonic()):
            self.catch_up()

    async def _follow(self) -> None:
        watching: list[asyncio.Task[None]] = []
        try:
            while not self._devtools.closed:
                with suppress(BrowserError):
                    active = await self._active(await self.tabs())
                    if (active and active.id) != (self.tab and self.tab.id):
                        await _cancel(watching)
                        self.left = self.tab.id if self.tab else self.left
                        self.tab = self.tab_for(active.id) if active else None
                        watching = [asyncio.create_task(self._watch(active))] if active else []
                    if not active:
                        self._see(None)
                        self._ready.set()
                await asyncio.sleep(POLL_SECONDS)
            self._notify(f"{CLOSED} The conversation goes on without it.")
        finally:
            self.tab = None
            self._ready.set()
            await _cancel(watching)

    async def _active(self, tabs: list[OpenTab]) -> OpenTab | None:
        """Each window has an active tab. The user is on the one that last showed a new sign of their attention."""
        for target in self._tabs.keys() - {tab.id for tab in tabs}:
            await self._tabs.pop(target).detach()
        told = [tab for tab in tabs if tab.active]
        current = next((tab for tab in told or tabs if self.tab and tab.id == self.tab.id), None)
        if current and not told:  # asking every tab wakes them, so it is done sparingly
            if (current.id, "visible") in await self._probe(current) or time.monotonic() < self._searched_at + 1:
                return current
            self._signs.clear()
        signs = {(tab.id, "active") for tab in told}
        if len(told) != 1:
            signs = signs.union(*await asyncio.gather(*map(self._probe, told or tabs)))
            self._searched_at = 0 if signs else time.monotonic()
        fresh, self._signs = signs - self._signs, signs
        order = ("focused", "active") if told else ("focused", "visible")
        return max(
            told or tabs,
            key=lambda tab: (
                [(tab.id, sign) in fresh and tab is not current for sign in order],
                tab is current,
                (tab.id, "visible") in signs,
            ),
            default=None,
        )

    async def _probe(self, tab: OpenTab) -> set[tuple[str, str]]:
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                state = await self.tab_for(tab.id).state()
        except (BrowserError, TimeoutError):
            return {sign for sign in self._signs if sign[0] == tab.id}
        return {(tab.id, sign) for sign in ("focused", "visible") if state[sign]}

    async def _watch(self, listed: OpenTab) -> None:
        tab = self.tab_for(listed.id)
        await self._first_reading(tab, listed)
        version, rested_at, selection = None, 0.0, ""
        while True:
            with suppress(BrowserError):
                state, latest = await tab.state(), self._pacer.latest or Page()
                heading = Page(state["url"], state["title"], loaded=False)
                moved = heading.url != latest.url
                changed = state["version"] != version and time.monotonic() >= rested_at
                if moved or changed or state["loaded"] != latest.loaded:
                    version, began = state["version"], time.monotonic()
                    await self._read(tab, heading if moved else None)
                    rested_at = time.monotonic() + min((time.monotonic() - began) * REST, 3)
                elif latest.text and selection == (selection := state["selection"]):  # the mouse has come to rest
                    self._see(replace(latest, selection=selection))
                if state["loaded"]:
                    self._ready.set()
            self._see(self._pacer.latest)
            await asyncio.sleep(POLL_SECONDS)

    async def _first_reading(self, tab: Tab, listed: OpenTab) -> None:
        """The browser tells of no dialog that opened before we attached, so silence is the only sign of one."""

        def warn() -> None:
            if not tab.answered:
                self._notify(STALLED)

        warning = asyncio.get_running_loop().call_later(STALL_SECONDS, warn)
        try:
            with suppress(BrowserError):
                await self._read(tab, Page(listed.url, listed.title, loaded=False))
        finally:
            warning.cancel()

    async def _read(self, tab: Tab, meanwhile: Page | None) -> None:
        def announce() -> None:
            if meanwhile:
                self._see(meanwhile)

        timer = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, announce)
        try:
            page = await tab.read()
        except BrowserError:
            announce()  # or else the last tab's text would stand for this one
            raise
        finally:
            timer.cancel()
        self._see(page)


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
