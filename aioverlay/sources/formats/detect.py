"""Which format a file has: by its signature, else by what its server and its name say, else by how it begins."""

import re

import webencodings

from aioverlay.core.errors import InputError
from aioverlay.sources.formats import FORMATS, Format, by_media_type, by_name
from aioverlay.sources.formats.file import File

SAMPLE_BYTES = 16_384

_PROLOGUE = re.compile(r"\s*(?:(?:<!--.*?-->|<\?xml[^>]*>(?=\s*<(?:!doctype\s+)?html))\s*)*", re.I | re.S)
_DOCUMENT = re.compile(r"<(?:!doctype\s+html|html|head|body|meta|title)[\s>]", re.I)
_FRAGMENT = re.compile(r"<(?:div|p|h[1-6]|table|ul|main|article|section)[\s>]", re.I)
_VERBATIM = re.compile(r"<(pre|script|style|textarea)\b.*?(?:</\1>|\Z)", re.I | re.S)
# Markdown may begin with tags, but then has headings, fences, links or bare paragraphs. A template has its own marks.
_NOT_HTML = re.compile(r"^(?:#{1,6} |```)|\]\(\S|\n\n[^\s<]|\{[{%#]|<\?php|<%|className=", re.M)
_OPENINGS = {
    "xml": r"<(?:\?xml|rss|feed)\s",
    "json": r"[\[{]",
    "code": r"#!/|<\?php|diff --git ",
}


def detect(file: File) -> Format:
    for format in FORMATS.values():
        if format.signature and re.match(format.signature, file.data[:1024], re.S):
            return format
    stated = _stated(file)
    if stated and stated.module == "pdf" and b"%PDF-" in file.data[:1024]:
        return stated
    start = webencodings.decode(file.data[:SAMPLE_BYTES], webencodings.lookup(file.charset or "") or "utf-8")[0]
    if "\0" in start:
        if stated and stated.signature:
            raise InputError(f"{file.name} is a damaged {stated.label} file, or none at all.")
        raise InputError(f"{file.name} is a binary file of a kind that cannot be read. Save it as PDF or as text.")
    if stated and not stated.signature:
        return stated
    return FORMATS[_by_opening(re.sub(r"\r\n?", "\n", start))]


def _stated(file: File) -> Format | None:
    served, named = by_media_type(file.media_type), by_name(file.file_name)
    if file.media_type == "text/plain" and (not named or named.module == "html"):
        return FORMATS["code" if named else "markdown"]  # as a browser would show it
    return served or named


def _by_opening(text: str) -> str:
    start = _PROLOGUE.sub("", text, count=1)
    if _DOCUMENT.match(start) or (_FRAGMENT.match(start) and not _NOT_HTML.search(_VERBATIM.sub("<>", start))):
        return "html"
    return next((module for module, opening in _OPENINGS.items() if re.match(opening, start)), "markdown")
