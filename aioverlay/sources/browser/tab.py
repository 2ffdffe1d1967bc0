"""One tab: reading it, and moving it."""

import asyncio
import base64
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.page import Image, Page
from aioverlay.sources import load
from aioverlay.sources.browser.devtools import BrowserError, DevTools
from aioverlay.sources.browser.dialogs import DialogError, Dialogs

NAVIGATION_SECONDS = 20
LOAD_SECONDS = 4  # after that, a page is read as far as it has come
REACTION_SECONDS = 0.4  # how long a page has to start a navigation, after a click
_ACTED = "acted"  # an event of our own, which follows the last input event of an action

Guard = Callable[[str], Awaitable[None]]  # raises if the tab may not go to this address
Events = asyncio.Queue[tuple[str, dict[str, Any]]]


@dataclass(frozen=True)
class Outcome:
    """What came of working a control."""

    before: Page
    page: Page
    value: Any = None  # what the action returned, if it ran to its end
    navigated: bool = False
    opened_tab: bool = False
    dialog: str = ""  # the sentence for the one that is now showing


class Tab:
    """Reads and drives one tab, attaching to it when first needed."""

    def __init__(self, devtools: DevTools, target: str, notify: Callable[[str], None]) -> None:
        self.id = target
        self.dialogs = Dialogs()
        self._devtools, self._notify = devtools, notify
        self._attaching = asyncio.Lock()
        self._listening = ExitStack()
        self._tab_session = self._session = self._frame = ""
        self._scripts: dict[str, str] = {}  # the object that each script gave in this document, by its file's name
        self._pdf: Page | None = None
        self._last_read = Page()

    @property
    def answered(self) -> bool:
        """Whether the page has ever run a script of ours."""
        return bool(self._scripts)

    async def run(self, function: str, *args: Any, gesture: bool = False, script: str = "reader.js") -> Any:
        """Call a function of one of the scripts in this folder. The arguments travel as data."""

        async def attempt() -> Any:
            if kept := self._scripts.get(script):
                with suppress(BrowserError):  # the object is gone if the document is a new one
                    return await self._run(kept, function, args, gesture)
                self._scripts.pop(script, None)
            return await self._run(await self._install(script), function, args, gesture)

        return await self.dialogs.unless_open(attempt())

    async def input(self, command: str, **params: Any) -> None:
        """Send an event of the mouse or keyboard, which the page takes for the user's own."""
        await self.dialogs.unless_open(self._call(f"Input.{command}", **params))

    async def state(self) -> dict[str, Any]:
        """What is cheap to know of the page. Its `version` changes whenever the page may have."""
        try:
            return dict(await self.run("state"))
        except DialogError as dialog:
            history = await self._call("Page.getNavigationHistory")
            entry = history["entries"][history["currentIndex"]]
            known = {"url": entry["url"], "title": entry["title"], "version": str(dialog)}
            return known | {"loaded": True, "selection": "", "focused": False, "visible": True}

    async def read(self) -> Page:
        """Behind a dialog the page cannot be read, so its last reading stands."""
        try:
            self._last_read = await self._read()
        except DialogError:
            state = await self.state()
            behind = self._last_read if self._last_read.url == state["url"] else Page(state["url"], state["title"])
            return self.dialogs.over(replace(behind, loaded=True))
        return self._last_read

    async def screenshot(self) -> Image:
        """The part of the page that is in view."""
        shot = await self.dialogs.unless_open(self._call("Page.captureScreenshot", format="jpeg", quality=80))
        return Image("image/jpeg", base64.b64decode(shot["data"]))

    async def answer_dialog(self, *, accept: bool) -> None:
        await self._call("Page.handleJavaScriptDialog", accept=accept)

    async def _read(self) -> Page:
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

    async def act(self, action: Callable[[], Awaitable[Any]], guard: Guard) -> Outcome:
        """Do something that may or may not lead to another page."""
        before, value, navigated, seen = await self.read(), None, False, set[str]()
        with suppress(DialogError), self._devtools.listening(self._session, lambda method, _: seen.add(method)):
            async with self._watching(action, guard) as (events, acting):
                acting.add_done_callback(lambda _: events.put_nowait((_ACTED, {})))
                if not (navigated := await self._arrival(events, guard, patience=REACTION_SECONDS)):
                    value = await acting
        page = await self.settled()
        return Outcome(before, page, value, navigated, "Page.windowOpen" in seen, self.dialogs.sentence)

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
        session, self._tab_session, self._session = self._tab_session, "", ""
        self._scripts.clear()
        self._listening.close()
        self.dialogs.clear()
        if session:
            with suppress(BrowserError):
                await self._devtools.call("Target.detachFromTarget", sessionId=session)

    async def settled(self) -> Page:
        """The page once it has loaded and stopped changing, or as it is when patience runs out."""
        last = None
        with suppress(TimeoutError):
            async with asyncio.timeout(LOAD_SECONDS):
                for _ in range(8):
                    while not (state := await self.state())["loaded"]:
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
        self._listening.enter_context(self._devtools.listening(self._session, self.dialogs.on_event))

    async def _install(self, script: str) -> str:
        try:
            await self._call("Page.enable")
        except BrowserError:  # a prerendered page has taken the old one's place
            await self.detach()
            await self._call("Page.enable")
        self._frame = (await self._call("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        world = await self._call("Page.createIsolatedWorld", frameId=self._frame, worldName="aioverlay")
        source = Path(__file__).with_name(script).read_text("utf-8")
        made = await self._call("Runtime.evaluate", expression=source, contextId=world["executionContextId"])
        self._scripts[script] = str(_result(made)["objectId"])
        return self._scripts[script]

    async def _run(self, owner: str, function: str, args: tuple[Any, ...], gesture: bool) -> Any:
        answer = await self._call(
            "Runtime.callFunctionOn",
            objectId=owner,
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
        async with self._watching(start, guard) as (events, _):
            if not await self._arrival(events, guard, patience=None):
                raise BrowserError("That did not open a page. It may be a download.")
        return await self.settled()

    @asynccontextmanager
    async def _watching(
        self, start: Callable[[], Awaitable[Any]], guard: Guard | None
    ) -> AsyncIterator[tuple[Events, asyncio.Future[Any]]]:
        """Begins an action and gives the tab's events. With a guard, each request for a document waits to be vetted."""
        events: Events = asyncio.Queue()
        await self.state()  # attaches, and switches the page's events on
        with (
            self._devtools.listening(self._session, lambda *event: events.put_nowait(event)),
            self._devtools.listening(self._tab_session, lambda *event: events.put_nowait(event)),
        ):
            if guard:
                await self._call("Fetch.enable", patterns=[{"resourceType": "Document"}])
            starting = asyncio.ensure_future(start())  # it may not return until the guard has had its say
            try:
                async with asyncio.timeout(NAVIGATION_SECONDS):
                    yield events, starting
            except TimeoutError:
                raise BrowserError("The page is taking too long to open.") from None
            finally:
                starting.cancel()
                await asyncio.gather(starting, self._call("Fetch.disable"), return_exceptions=True)

    async def _arrival(self, events: Events, guard: Guard | None, *, patience: float | None) -> bool:
        """Whether the tab came to a page. It has `patience` seconds to set off, from the end of the action."""
        session, loop, loading = self._session, asyncio.get_running_loop(), False
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as idle:
                while True:
                    method, params = await events.get()
                    ours = params.get("frameId") == self._frame
                    if method == "Fetch.requestPaused":
                        if ours:
                            loading = True
                            idle.reschedule(None)
                        await self._vet(params, guard if ours else None)
                    elif method == "Page.javascriptDialogOpening":
                        raise DialogError(self.dialogs.sentence)
                    elif method == "Page.frameNavigated" and "parentId" not in params["frame"]:
                        if "unreachableUrl" in params["frame"]:
                            raise BrowserError("The browser could not open that page.")
                        return True
                    elif ours and method == "Page.navigatedWithinDocument":
                        return True
                    elif method == "Target.detachedFromTarget" and params["sessionId"] == session:
                        return True  # a prerendered page has taken this one's place
                    elif ours and method in ("Page.frameStartedLoading", "Page.frameStoppedLoading"):
                        loading = method == "Page.frameStartedLoading"
                        idle.reschedule(None if loading else loop.time() + 1)
                    elif method == _ACTED and patience and not loading:
                        idle.reschedule(loop.time() + patience)
        return False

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
