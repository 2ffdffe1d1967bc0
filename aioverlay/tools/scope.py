"""What the tools may touch: the page that the model was given, its tab, and the pages before it."""

import asyncio
from typing import TYPE_CHECKING

from aioverlay.core.errors import AioverlayError, ToolError
from aioverlay.core.events import Activity, Doing, Event, PageChanged, Reply, UserTurn
from aioverlay.core.page import Page
from aioverlay.sources.browser.follower import STALLED

if TYPE_CHECKING:
    from aioverlay.core.conversation import Conversation
    from aioverlay.sources.browser import Browser
    from aioverlay.sources.browser.tab import Tab

MAX_EARLIER = 20
ANSWER_SECONDS = 8
NO_BROWSER = "I can only do that in the browser, with --browser."


class Scope:
    """Keeps the tools to the page that the user is talking about, wherever the browser has gone since."""

    def __init__(self, conversation: "Conversation", browser: "Browser | None") -> None:
        self.conversation, self.browser = conversation, browser
        self._moved: tuple[Page | None, Page] | None = None  # from and to, during this reply
        self._visited: dict[str, Page] = {}  # by address, the latest last
        self._remember(conversation.page)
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
        """Make this the page that the tools and the conversation are on."""
        self._remember(self.page)
        self._moved = (self.conversation.shared_page, page)
        if not (tab and self.browser) or self.browser.arrived(tab, page):
            self.conversation.set_page(page)

    async def tab(self) -> "Tab | None":
        """The tab that shows the model's page, or None if that page is not from the browser."""
        browser, page = self.browser, self.page
        if not (browser and (tab := browser.tab) and page and page.url in browser.seen_urls):
            return None
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                state = await tab.state()
        except TimeoutError:
            raise ToolError(STALLED) from None
        if _document(Page(state["url"])) != _document(page):
            raise ToolError("The browser has moved to another page since you asked, so I left it alone.")
        return tab

    async def tab_if_still_there(self) -> "Tab | None":
        try:
            return await self.tab()
        except AioverlayError:
            return None

    async def need_tab(self) -> "Tab":
        if not (tab := await self.tab()):
            raise ToolError("This page is not open in the browser." if self.browser else NO_BROWSER)
        return tab

    def may_see(self, page: Page) -> bool:
        """Whether a page that the user did not name may be shown to the model."""
        known = (visit.url for visit in self.conversation.transcript.visits)
        return not self.conversation.backend.remote or page.visit.url in known

    def earlier_pages(self) -> list[Page]:
        """Those before this one, the latest first."""
        kept = self.browser.kept if self.browser else {}
        pages = {_document(page): kept.get(page.url, page) for page in self._visited.values()}
        here = _document(self.page or Page())
        return [page for address, page in reversed(pages.items()) if page.text and address != here]

    def _remember(self, page: Page | None) -> None:
        if page:
            self._visited.pop(page.url, None)
            self._visited = dict([*self._visited.items(), (page.url, page)][-MAX_EARLIER:])

    def _on_event(self, event: Event) -> None:
        if isinstance(event, PageChanged | UserTurn):
            self._remember(self.conversation.page)
        if isinstance(event, Reply):
            self._moved = None
        elif self.browser and event == Activity(Doing.HEARING):
            asyncio.get_running_loop().call_soon(self.browser.catch_up)


def _document(page: Page) -> str:
    """The address without its anchor, which pages change as they scroll. A route such as `#/inbox` counts."""
    address, _, fragment = page.url.partition("#")
    return page.url if "/" in fragment else address
