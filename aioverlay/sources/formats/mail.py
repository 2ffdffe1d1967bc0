"""An email, or a web page that a browser saved as one file (MHTML), which has the same form."""

import re
from dataclasses import replace
from email import message_from_bytes, policy
from email.message import MIMEPart
from urllib.parse import urljoin

from aioverlay.core.page import Page
from aioverlay.sources.formats import html
from aioverlay.sources.formats.file import File, decode
from aioverlay.sources.formats.markdown import markdown_page

MAX_LINES = 1_000_000
MAX_PARTS = 2000
MAX_HEADER_BYTES = 2**16  # Parsing one takes time in the square of its length.
MAX_DEPTH = 20
HEADERS = ("From", "To", "Cc", "Date")

_LONG_HEADER = re.compile(rb"^(?:subject|from|to|cc|date|content-[\w-]+):.*+(?:\n[ \t].*+)*+", re.I | re.M)


def read(file: File) -> Page:
    data = file.text().encode() if file.data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")) else file.data
    if max(map(data.count, (b"\n", b"\r"))) > MAX_LINES:
        raise file.past_limit(MAX_LINES, "lines")
    # The library takes spaces after a header's value as part of it.
    data = b"\n".join(line.rstrip(b" \t") for line in data.splitlines())
    if len(re.findall(rb"^--\S", data, re.M)) > 10 * MAX_PARTS or data.lower().count(b"\ncontent-type:") > MAX_PARTS:
        raise file.past_limit(MAX_PARTS, "parts")
    if any(len(header) > MAX_HEADER_BYTES for header in _LONG_HEADER.findall(data)):
        raise file.past_limit(MAX_HEADER_BYTES, "bytes in one header")
    try:
        message = message_from_bytes(data.lstrip(), policy=policy.default)
    except RecursionError:
        raise file.past_limit(MAX_DEPTH, "messages within one another") from None
    is_saved_page = file.extension in ("mht", "mhtml") or "Saved by" in _header(message, "From")
    if is_saved_page and (body := message.get_body(("html",))):
        return _saved_page(message, body, file)
    return _letter(message, file, 1)


def _saved_page(message: MIMEPart, body: MIMEPart, file: File) -> Page:
    url = _header(body, "Content-Location") or file.url
    sheets = {
        _header(part, "Content-Location"): part for part in message.walk() if part.get_content_type() == "text/css"
    }

    def sheet(href: str) -> str:
        part = sheets.get(href) or sheets.get(urljoin(url, href))
        return _text(part) if part else ""

    page = html.html_page(html.with_style_sheets(_text(body), sheet), url, name=file.name)
    return replace(page, title=page.title or _header(message, "Subject"))


def _letter(message: MIMEPart, file: File, depth: int) -> Page:
    """Its HTML is preferred to its plain text, since that is what a mail program shows."""
    if depth > MAX_DEPTH:
        raise file.past_limit(MAX_DEPTH, "messages within one another")
    subject, pages, attached = _header(message, "Subject"), [], []
    for part in _shown_parts(message):
        if part.get_content_type() == "message/rfc822":
            pages.append(_letter(part.get_content(), file, depth + 1))
        elif part.is_attachment() or part.get_content_type() not in ("text/plain", "text/html"):
            attached.append(" ".join((part.get_filename() or part.get_content_type()).split()))
        elif part.get_content_subtype() == "html":
            pages.append(html.html_page(_text(part), "", name=file.name, whole=True))
        else:
            pages.append(markdown_page(_text(part).strip(), ""))
    fields = [f"- {name}: {text}" for name in HEADERS if (text := _header(message, name))]
    fields += [f"- Attachments, which were not read: {', '.join(attached)}"] if attached else []
    blocks = [subject and f"{'#' * min(depth, 2)} {subject}", "\n".join(fields), *(page.text for page in pages)]
    links = dict.fromkeys(link for page in pages for link in page.links)
    return Page(title=subject, text="\n\n".join(filter(None, blocks)), links=tuple(links))


def _shown_parts(message: MIMEPart) -> list[MIMEPart]:
    shown, pending = [], [message]
    while pending:
        part = pending.pop()
        if part.get_content_maintype() != "multipart":
            shown.append(part)
        elif part.get_content_subtype() in ("alternative", "related") and (body := part.get_body(("html", "plain"))):
            shown.append(body)
            pending += [other for other in part.walk() if other.is_attachment()]
        else:
            pending += reversed(list(part.iter_parts()))
    return shown


def _text(part: MIMEPart) -> str:
    data = part.get_payload(decode=True)
    charset = part.get_content_charset()
    text = decode(data if isinstance(data, bytes) else b"", None if charset == "us-ascii" else charset)
    return re.sub(r"\r\n?", "\n", text)


def _header(message: MIMEPart, name: str) -> str:
    try:
        return " ".join(str(message.get(name, "")).split())
    except (
        ValueError,
        LookupError,
        AttributeError,
        TypeError,
        RecursionError,
    ):  # The parser's own, on a malformed one.
        return next(ascii(text)[1:-1] for key, text in message.raw_items() if key.lower() == name.lower())
