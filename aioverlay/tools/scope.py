"""What the tools may touch: the page that the model was given, and what the user has asked for or allows."""

import asyncio
from typing import TYPE_CHECKING

from aioverlay.core.errors import ToolError
from aioverlay.core.events import Activity, Doing, Event, Reply
from aioverlay.core.page import Page

if TYPE_CHECKING:
    from aioverlay.core.conversation import Conversation
    from aioverlay.sources.browser import Browser
    from aioverlay.sources.browser.tab import Tab


class Scope:
    def __init__(self, conversation: "Conversation", browser: "Browser | None") -> None:
        self.conversation, self.browser = conversation, browser
        self._moved: tuple[Page | None, Page] | None = None  # from and to, during this reply
        conversation.subscribe(self._on_event)

    @property
    def page(self) -> Page | None:
        """The shared page changes between replies, so within one it is the page that a tool last handed over."""
        shared = self.conversation.shared_page
        return self._moved[1] if self._moved and self._moved[0] is shared else shared

    def need_page(self) -> Page:
        if not self.page:
            raise ToolError("No page is open.")
        return self.page

    def hand_over(self, page: Page, tab: "Tab | None" = None) -> None:
        self._moved = (self.conversation.shared_page, page)
        if not (tab and self.browser) or self.browser.arrived(tab, page):
            self.conversation.set_page(page)

    async def tab(self) -> "Tab | None":
        """The tab that shows the model's page, or None if that page is not from the browser."""
        browser, page = self.browser, self.page
        if not (browser and (tab := browser.tab) and page and page.url in browser.seen_urls):
            return None
        if _document(Page((await tab.run("state"))["url"])) != _document(page):
            raise ToolError("The browser has moved to another page since you asked, so I left it alone.")
        return tab

    async def need_tab(self) -> "Tab":
        if not (tab := await self.tab()):
            raise ToolError("This page is not open in the browser.")
        return tab

    def may_see(self, page: Page) -> bool:
        """Whether a page that the user did not name may be shown to the model."""
        known = (visit.url for visit in self.conversation.transcript.visits)
        return not self.conversation.backend.remote or page.url in known

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Reply):
            self._moved = None
        elif self.browser and event == Activity(Doing.HEARING):
            asyncio.get_running_loop().call_soon(self.browser.catch_up)


def _document(page: Page) -> str:
    """The address without its anchor, which pages change as they scroll. A route such as `#/inbox` counts."""
    address, _, fragment = page.url.partition("#")
    return page.url if "/" in fragment else address
