"""The style sheets that a page links to, since they decide what a reader sees. Only its own site's or folder's."""

import asyncio
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from aioverlay.core.errors import AioverlayError
from aioverlay.core.text import read_bytes
from aioverlay.sources import network
from aioverlay.sources.formats.file import File, decode
from aioverlay.sources.formats.html import linked_style_sheets
from aioverlay.sources.urls import absolute, host_of

MAX_SHEETS = 8
MAX_SHEET_BYTES = 2**20
MAX_SECONDS = 2


async def fetch_sheets(page: File) -> dict[str, str]:
    """Each one's text by its link's `href`. One that is missing, slow or too large is done without."""
    from aioverlay.sources.fetch import fetch

    sheets = {}

    async def add(href: str, url: str) -> None:
        with suppress(AioverlayError, TimeoutError):
            async with asyncio.timeout(MAX_SECONDS):
                got = await fetch(url, MAX_SHEET_BYTES, private_ok=network.is_private_origin(host_of(page.url)))
            if got.media_type == "text/css":
                sheets[href] = decode(got.data, got.charset)

    links = ((href, absolute(href, page.url)) for href in await asyncio.to_thread(linked_style_sheets, page))
    own = [(href, url) for href, url in links if urlsplit(url)[:2] == urlsplit(page.url)[:2]]
    await asyncio.gather(*(add(href, url) for href, url in own[:MAX_SHEETS]))
    return sheets


def read_sheets(page: File, folder: Path) -> dict[str, str]:
    """Those that a browser saved beside the page."""
    sheets: dict[str, str] = {}
    for href in linked_style_sheets(page):
        with suppress(AioverlayError, OSError, ValueError, RuntimeError):
            path = (folder / unquote(href.partition("?")[0]).lstrip("/\\")).resolve()
            is_own = path.is_relative_to(folder.resolve()) and path.suffix == ".css"
            if is_own and len(sheets) < MAX_SHEETS and path.is_file():
                sheets[href] = decode(read_bytes(path, MAX_SHEET_BYTES))
    return sheets
