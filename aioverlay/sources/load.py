"""A URL, a file or piped bytes, as a Page. Each format's library loads only when that format is met."""

import os
import re
import unicodedata
from dataclasses import replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from aioverlay.core.errors import InputError
from aioverlay.core.page import Link, Page
from aioverlay.core.text import decode, read_bytes, user_path
from aioverlay.sources.urls import BARE_ADDRESS, absolute, with_scheme

MAX_PAGE_BYTES = 64 * 2**20

_FORMATS = {
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
    **dict.fromkeys(("xml", "rss", "atom"), "xml"),
    **dict.fromkeys(("md", "markdown", "txt", "plain"), "text"),
    "json": "json",
}
_OPENINGS = {
    "html": r"<(!doctype\s+html|html|head|body|meta|title|div|p|h[1-6]|table|ul|main|article|section)[\s>]",
    "xml": r"<(\?xml|rss|feed)\s",
    "json": r"[\[{]",
}
_PROLOGUE = re.compile(r"\s*(?:(?:<!--.*?-->|<\?xml[^>]*>(?=\s*<(?:!doctype\s+)?html))\s*)*", re.I | re.S)
_META_CHARSET = re.compile(rb"<meta[^<>]+charset\s*=\s*[\"']?(?!utf-16)([\w-]+)", re.I)
_HEADING = re.compile(r"^(?:#{1,6} +(\S.*)|(\S.*)\n={3,})$", re.M)
_LINK = re.compile(r"(?<!!)\[([^\[\]]{1,300})\]\(<?([^\s<>()]{1,2000}(?:\([^\s()]{0,99}\))?)|(https?://[^\s<>()\"]+)")


def is_url(source: str) -> bool:
    """Whether the source is on the web: it has that scheme, or is a bare `example.com/path` that is no file."""
    if re.match(r"https?://", source, re.I):
        return True
    return bool(BARE_ADDRESS.fullmatch(source)) and not os.path.exists(source.split("/")[0])  # noqa: PTH110


async def load_page(source: str) -> Page:
    """The page at a URL or path. Cancelling closes any connection."""
    import asyncio

    if is_url(source):
        return await fetch_page(with_scheme(source), private_ok=True)
    if source.lower().startswith("file:"):
        from urllib.request import url2pathname

        source = url2pathname(urlsplit(source).path)
    elif re.match(r"\w{2,}://", source):
        raise InputError(f"Cannot open {source}: give an http or https address, or a file.")
    return await asyncio.to_thread(read_page, Path(source))


async def fetch_page(url: str, *, private_ok: bool) -> Page:
    import asyncio

    from aioverlay.sources.fetch import fetch

    got = await fetch(url, MAX_PAGE_BYTES, private_ok=private_ok)
    return await asyncio.to_thread(page_from_bytes, got.data, got.url, got.url, got.media_type, got.charset)


def read_page(path: Path) -> Page:
    path = user_path(path)
    return page_from_bytes(read_bytes(path, MAX_PAGE_BYTES), str(path), path.absolute().as_uri())


def page_from_bytes(data: bytes, name: str, url: str = "", media_type: str = "", charset: str | None = None) -> Page:
    """`name` stands for the source in errors. `media_type` and `charset` are what a server said."""
    file_name = PurePosixPath(unquote(urlsplit(url).path) or name)
    page = _parse(data, name, url, _format(data, name, media_type, file_name.suffix, charset), charset)
    if not page.text.strip():
        raise InputError(f"{name} has no text.")
    text = unicodedata.normalize("NFC", page.text)  # as a question is typed
    clutter_at = page.clutter_at and len(unicodedata.normalize("NFC", page.main_text))
    title = page.title or file_name.name or urlsplit(url).netloc
    return replace(page, url=url, title=title, text=text, clutter_at=clutter_at)


def _format(data: bytes, name: str, media_type: str, suffix: str, charset: str | None) -> str:
    import webencodings

    if data[:1024].lstrip().startswith(b"%PDF-") or media_type == "application/pdf":
        return "pdf"
    start = webencodings.decode(data[:4096], webencodings.lookup(charset or "") or "utf-8")[0]
    if "\0" in start:
        raise InputError(f"{name} is a binary file. Pages can be HTML, Markdown, text, JSON, XML or PDF.")
    if stated := _FORMATS.get(re.split("[/+]", media_type)[-1]) or _FORMATS.get(suffix[1:].lower()):
        return stated
    start = _PROLOGUE.sub("", start, count=1)
    return next((kind for kind, opening in _OPENINGS.items() if re.match(opening, start, re.I)), "text")


def _parse(data: bytes, name: str, url: str, kind: str, charset: str | None) -> Page:
    if kind == "pdf":
        from aioverlay.sources.pdf import read_pdf

        return read_pdf(data, name)
    if kind == "html":
        from aioverlay.sources.html import read_html

        meta = _META_CHARSET.search(data, 0, 8192)
        return read_html(_transcoded(data, charset, meta and meta[1].decode(), "utf-8") or "", name, url)
    text = _transcoded(data, charset)
    if kind == "xml":
        from aioverlay.sources.structured import read_xml

        if page := read_xml(text or data, url):
            return page
    text = text.replace("\r\n", "\n") if text else decode(data, name)
    if kind == "json":
        from aioverlay.sources.structured import read_json

        if page := read_json(text):
            return page
    return _read_markdown(text, url)


def _transcoded(data: bytes, *charsets: str | None) -> str | None:
    """The text by its byte order mark or the first charset that is known, if one is."""
    import webencodings

    encoding = next(filter(None, map(webencodings.lookup, filter(None, charsets))), None)
    return webencodings.decode(data, encoding)[0] if encoding else None


def _read_markdown(text: str, url: str) -> Page:
    text = text.replace("\xa0", " ")
    heading = _HEADING.search("".join(text[:20_000].split("```")[::2]))
    found = ((label or bare, target or bare.rstrip(".,;:")) for label, target, bare in _LINK.findall(text))
    links = (Link(label, address) for label, target in found if (address := absolute(target, url)))
    return Page(url, (heading[1] or heading[2]).rstrip("# ") if heading else "", text, tuple(dict.fromkeys(links)))
