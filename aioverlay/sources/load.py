"""A URL, a file, a folder or piped bytes, as Pages. Each format's library loads only when that format is met."""

import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from aioverlay.core.errors import InputError
from aioverlay.core.page import Page
from aioverlay.core.text import read_bytes, user_path
from aioverlay.sources.formats import FORMATS, MAX_BYTES, MB, Format
from aioverlay.sources.formats.detect import detect
from aioverlay.sources.formats.file import File
from aioverlay.sources.urls import cannot_be_a_file, could_be_a_site, with_scheme

MAX_PAGE_BYTES = MAX_BYTES


def is_url(source: str) -> bool:
    """Whether the source is on the web: it has that scheme, or is a bare `example.com/path` that is no file."""
    if re.match(r"https?://", source, re.I):
        return True
    return cannot_be_a_file(source) and not os.path.exists(source.split("/")[0])  # noqa: PTH110


async def load_pages(source: str, notify: Callable[[str], None] = lambda _: None) -> list[Page]:
    """The page at a URL or path, or each readable file of a folder. `notify` is told of a file that is left out."""
    import asyncio

    if is_url(source) or not os.path.isdir(path := _path(source)):  # noqa: PTH112  (Path's own may raise)
        return [await load_page(source)]
    from aioverlay.sources.folder import readable_files

    pages, characters = [], 0
    for file in await asyncio.to_thread(readable_files, path):
        try:
            page = await asyncio.to_thread(read_page, file)
        except InputError as error:
            notify(f"Left out: {error}")
            continue
        if (characters := characters + len(page.text)) > MAX_BYTES:
            raise InputError(f"{source} has more than the limit of {MAX_BYTES:,} characters. Name a smaller folder.")
        pages.append(replace(page, title=file.relative_to(path).as_posix()))
    if not pages:
        raise InputError(f"{source} has no readable files, apart from any that are hidden or that git ignores.")
    return pages


async def load_page(source: str) -> Page:
    """The page at a URL or path. Cancelling closes any connection."""
    import asyncio

    if is_url(source):
        return await fetch_page(with_scheme(source), private_ok=True)
    return await asyncio.to_thread(read_page, _path(source))


def _path(source: str) -> Path:
    if source.lower().startswith("file:"):
        from urllib.request import url2pathname

        return Path(url2pathname(urlsplit(source).path))
    if re.match(r"\w{2,}://", source):
        raise InputError(f"Cannot open {source}: give an http or https address, or a file.")
    return user_path(source)


async def fetch_page(url: str, *, private_ok: bool) -> Page:
    import asyncio

    from aioverlay.sources.fetch import fetch

    got = await fetch(url, MAX_PAGE_BYTES, private_ok=private_ok)
    file, format = await asyncio.to_thread(_identify, got.data, got.url, got.url, got.media_type, got.charset)
    if format is FORMATS["html"]:
        from aioverlay.sources.style_sheets import fetch_sheets

        file = replace(file, style_sheets=await fetch_sheets(file))
    return await asyncio.to_thread(_read, file, format)


def read_page(path: Path) -> Page:
    path = user_path(path)
    if path.parts and not os.path.lexists(path.parts[0]) and could_be_a_site(name := path.as_posix()):
        raise InputError(f"There is no file {name}. If it is a web address, write https://{name}")
    file, format = _identify(read_bytes(path, MAX_PAGE_BYTES), str(path), path.absolute().as_uri())
    if format is FORMATS["html"]:
        from aioverlay.sources.style_sheets import read_sheets

        file = replace(file, style_sheets=read_sheets(file, path.parent))
    return _read(file, format)


def page_from_bytes(data: bytes, name: str, url: str = "", media_type: str = "", charset: str | None = None) -> Page:
    """`name` stands for the source in errors. `media_type` and `charset` are what a server said."""
    return _read(*_identify(data, name, url, media_type, charset))


def _identify(
    data: bytes, name: str, url: str, media_type: str = "", charset: str | None = None
) -> tuple[File, Format]:
    file = File(data, name, url, PurePosixPath(unquote(urlsplit(url).path) or name).name, media_type, charset)
    if data.startswith(b"\x1f\x8b"):
        file = file.gunzipped(MAX_BYTES)
    format = detect(file)
    if len(file.data) > format.max_bytes:
        raise InputError(f"{name} is larger than the limit of {format.max_bytes // MB} MB for {format.label}.")
    return file, format


def _read(file: File, format: Format) -> Page:
    read: Callable[[File], Page] = import_module(f"aioverlay.sources.formats.{format.module}").read
    try:
        page = read(file)
    except Exception as error:  # The libraries for binary formats raise errors of every kind for a damaged file.
        if isinstance(error, InputError | MemoryError | ImportError) or not format.is_binary:
            raise
        raise file.damaged(format.label) from error
    if not page.text.strip():
        raise InputError(f"{file.name} has no text.")
    text = unicodedata.normalize("NFC", page.text)  # as a question is typed
    clutter_at = page.clutter_at and len(unicodedata.normalize("NFC", page.main_text))
    title = page.title or file.file_name or urlsplit(file.url).netloc
    return replace(page, url=file.url, title=title, text=text, clutter_at=clutter_at)
