"""One tab: reading it, and moving it."""

import asyncio
import base64
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.page import Page
from aioverlay.sources import load
from aioverlay.sources.browser.devtools import BrowserError, DevTools

NAVIGATION_SECONDS = 20
LOAD_SECONDS = 4  # after that, a page is read as far as it has come

Guard = Callable[[str], Awaitable[None]]  # raises if the tab may not go to this address


class Tab:
    def __init__(self, devtools: DevTools, target: str, notify: Callable[[str], None]) -> None:
        self.id = target
        self._devtools, self._notify = devtools, notify
        self._attaching = asyncio.Lock()
        self._tab_session = self._session = self._frame = self._reader = ""
        self._pdf: Page | None = None

    async def run(self, function: str, *args: Any, gesture: bool = False) -> Any:
        """Call a function of reader.js. The arguments travel as data."""
        kept = self._reader
        try:
            return await self._run(kept or await self._install(), function, args, gesture)
        except BrowserError:
            self._reader = ""
            if not kept:
                raise
        return await self._run(await self._install(), function, args, gesture)  # the document was a new one

    async def read(self) -> Page:
        seen = await self.run("read")
        url, kind = seen["url"], seen["kind"]
        if not url.startswith(
            ("http:", "https:", "file:")
        ):  # the browser's own pages, which list passwords and history
            page = Page()
        elif kind == "application/pdf":
            page = await self._read_pdf(url)
        elif kind in ("text/plain", "text/markdown", "application/json"):
            page = Page(text=await self.run("plainText"))
        else:
            from aioverlay.sources.formats.html import html_page

            page = await asyncio.to_thread(html_page, seen["markup"], url)
            page = replace(page, selection=seen["selection"])
        return replace(page, url=url, title=seen["title"] or page.title, loaded=seen["loaded"])

    async def open(self, url: str, guard: Guard, *, as_link: bool) -> Page:
        """A link is followed from within the page, so that the server can tell it from an address the user typed."""
        await guard(url)
        if as_link:
            return await self._move(lambda: self.run("follow", url, gesture=True), guard)
        return await self._move(lambda: self._call("Page.navigate", url=url), guard)

    async def step(self, by: int) -> Page | None:
        """Go through the tab's history, if it reaches that far."""
        history = await self._call("Page.getNavigationHistory")
        if not 0 <= (index := history["currentIndex"] + by) < len(history["entries"]):
            return None
        return await self._move(
            lambda: self._call("Page.navigateToHistoryEntry", entryId=history["entries"][index]["id"])
        )

    async def reload(self) -> Page:
        self._pdf = None
        return await self._move(lambda: self._call("Page.reload"))

    async def activate(self) -> None:
        await self._call("Page.bringToFront")

    async def close(self) -> None:
        await self._call("Page.close")  # as the user would: a page with unsaved work may still object

    async def detach(self) -> None:
        session, self._tab_session, self._session, self._reader = self._tab_session, "", "", ""
        if session:
            with suppress(BrowserError):
                await self._devtools.call("Target.detachFromTarget", sessionId=session)

    async def settled(self) -> Page:
        """The page once it has loaded and stopped changing, or as it is when patience runs out."""
        last = None
        with suppress(TimeoutError):
            async with asyncio.timeout(LOAD_SECONDS):
                for _ in range(8):
                    while not (state := await self.run("state"))["loaded"]:
                        await asyncio.sleep(0.05)
                    if last == (last := state["version"]):
                        break
                    await asyncio.sleep(0.1)
        return await self.read()

    async def _call(self, method: str, **params: Any) -> dict[str, Any]:
        async with self._attaching:
            if not self._session:
                await self._attach()
        return await self._devtools.call(method, self._session, **params)

    async def _attach(self) -> None:
        def on_event(method: str, params: dict[str, Any]) -> None:
            if method == "Target.attachedToTarget" and not params["targetInfo"].get("subtype"):  # not a prerendering
                self._session, self._frame = params["sessionId"], params["targetInfo"]["targetId"]

        call = self._devtools.call
        self._tab_session = (await call("Target.attachToTarget", targetId=self.id, flatten=True))["sessionId"]
        with self._devtools.listening(self._tab_session, on_event):
            options = {"autoAttach": True, "waitForDebuggerOnStart": False, "flatten": True}
            await call("Target.setAutoAttach", self._tab_session, **options)
        if not self._session:
            await self.detach()
            raise BrowserError("That tab cannot be read.")

    async def _install(self) -> str:
        try:
            self._frame = (await self._call("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        except BrowserError:  # a prerendered page has taken the old one's place
            await self.detach()
            self._frame = (await self._call("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        world = await self._call("Page.createIsolatedWorld", frameId=self._frame, worldName="aioverlay")
        script = Path(__file__).with_name("reader.js").read_text("utf-8")
        made = await self._call("Runtime.evaluate", expression=script, contextId=world["executionContextId"])
        self._reader = str(_result(made)["objectId"])
        return self._reader

    async def _run(self, reader: str, function: str, args: tuple[Any, ...], gesture: bool) -> Any:
        answer = await self._call(
            "Runtime.callFunctionOn",
            objectId=reader,
            functionDeclaration="function (name, ...args) { return this[name](...args) }",
            arguments=[{"value": value} for value in (function, *args)],
            returnByValue=True,
            awaitPromise=True,
            userGesture=gesture,
        )
        return _result(answer).get("value")

    async def _read_pdf(self, url: str) -> Page:
        """The viewer shows no text to read, so the file is taken from the browser's cache."""
        url = url.partition("#")[0]
        if not self._pdf or self._pdf.url != Page(url).url:
            try:
                if url.startswith("file:"):
                    page = await load.load_page(url)
                elif data := base64.b64decode(await self.run("download", load.MAX_PAGE_BYTES)):
                    page = await asyncio.to_thread(load.page_from_bytes, data, url, url)
                else:
                    raise InputError(f"{url} is larger than the limit of {load.MAX_PAGE_BYTES // 2**20} MB.")
            except InputError as error:
                self._notify(str(error))
                page = Page()
            self._pdf = replace(page, url=url)
        return self._pdf

    async def _move(self, start: Callable[[], Awaitable[Any]], guard: Guard | None = None) -> Page:
        events: asyncio.Queue[tuple[str, dict[str, Any]]] = asyncio.Queue()
        await self._call("Page.enable")
        with (
            self._devtools.listening(self._session, lambda *event: events.put_nowait(event)),
            self._devtools.listening(self._tab_session, lambda *event: events.put_nowait(event)),
        ):
            if guard:
                await self._call("Fetch.enable", patterns=[{"resourceType": "Document"}])
            starting = asyncio.ensure_future(start())  # it may not return until the guard has had its say
            try:
                async with asyncio.timeout(NAVIGATION_SECONDS):
                    await self._arrival(events, self._session, guard)
            except TimeoutError:
                raise BrowserError("The page is taking too long to open.") from None
            finally:
                starting.cancel()
                await asyncio.gather(
                    starting, self._call("Fetch.disable"), self._call("Page.disable"), return_exceptions=True
                )
        return await self.settled()

    async def _arrival(
        self, events: asyncio.Queue[tuple[str, dict[str, Any]]], session: str, guard: Guard | None
    ) -> None:
        stopped = False
        while True:
            try:
                async with asyncio.timeout(1 if stopped else None):
                    method, params = await events.get()
            except TimeoutError:
                raise BrowserError("That did not open a page. It may be a download.") from None
            ours = params.get("frameId") == self._frame
            if method == "Fetch.requestPaused":
                stopped = False
                await self._vet(params, guard if ours else None)
            elif method == "Page.frameNavigated" and "parentId" not in params["frame"]:
                if "unreachableUrl" in params["frame"]:
                    raise BrowserError("The browser could not open that page.")
                return
            elif ours and method == "Page.navigatedWithinDocument":
                return
            elif method == "Target.detachedFromTarget" and params["sessionId"] == session:
                return  # a prerendered page has taken this one's place
            elif ours and method in ("Page.frameStartedLoading", "Page.frameStoppedLoading"):
                stopped = method == "Page.frameStoppedLoading"

    async def _vet(self, paused: dict[str, Any], guard: Guard | None) -> None:
        """Lets a request go, or a redirect, unless the guard objects. An aborted one leaves the tab where it was."""
        try:
            if guard:
                await guard(paused["request"]["url"])
        except (AioverlayError, asyncio.CancelledError):
            await self._call("Fetch.failRequest", requestId=paused["requestId"], errorReason="Aborted")
            raise
        with suppress(BrowserError):
            await self._call("Fetch.continueRequest", requestId=paused["requestId"])


def _result(answer: dict[str, Any]) -> dict[str, Any]:
    if "exceptionDetails" in answer:
        raise BrowserError("The page would not allow that.")
    return dict(answer["result"])
