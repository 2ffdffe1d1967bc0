"""Opens the documents that the user names, and those that a saved conversation had open."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from urllib.parse import unquote

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.page import Page, Visit
from aioverlay.core.redaction import holds_secret
from aioverlay.core.transcript import Transcript

Notify = Callable[[str], None]
Origin = str | Callable[[], Awaitable[list[Page]]]  # An address, a file or a folder, or else a reader of a pipe.


async def open_documents(origins: Sequence[Origin], notify: Notify) -> list[Page]:
    """They are read side by side, and returned in order."""

    async def load(origin: Origin) -> list[Page]:
        if not isinstance(origin, str):
            return await origin()
        from aioverlay.sources.load import load_pages

        return await load_pages(origin, notify)

    return [page for pages in await asyncio.gather(*map(load, origins)) for page in pages]


async def reopen_documents(transcript: Transcript, notify: Notify) -> list[Page]:
    """Those that were open at the last turn, and can still be read."""

    async def reopen(visit: Visit) -> Page | None:
        try:
            return await _reopen(visit)
        except AioverlayError as error:
            notify(f"Going on without the page “{visit.title}”. {error}")
            return None

    visits = [visit for turn in transcript.turns[-1:] for visit in turn.documents]
    return list(filter(None, await asyncio.gather(*map(reopen, visits))))


async def _reopen(visit: Visit) -> Page:
    from aioverlay.sources.load import load_page

    if not visit.url:
        raise InputError("It was piped in, so pipe it in again to keep it.")
    if holds_secret(visit.url):
        raise InputError("Its address holds a secret, so it is not requested again. Give it with --page.")
    page = await load_page(visit.url)
    named_by_path = visit.url.startswith("file:") and unquote(visit.url).endswith(f"/{visit.title}")
    return replace(page, title=visit.title) if named_by_path else page  # A folder's files keep their names.
