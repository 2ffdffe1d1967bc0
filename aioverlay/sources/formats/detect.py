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
    "notebook": r'\{\s*"cells":\s*\[\s*\{.*?"cell_type"',
    "subtitles": r"WEBVTT\b|\[Script Info\]|\d+ *\n\d\d:\d\d:\d\d[,.]\d+ --> ",
    "json": r"[\[{]",
    "code": r"#!/|<\?php|diff --git ",
    "mail": r"(?:[\w-]+:[^\n]*\n(?:[ \t][^\n]*\n)*)+?(?i:mime-version|message-id|content-type|received):",
}
_NOT_TEXT = re.compile("[\0-\x06\ufffd]")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def detect(file: File) -> Format:
    if file.data.startswith(b"PK\x03\x04"):
        return _by_parts(file)
    if file.data.startswith(_OLD_OFFICE):
        raise InputError(
            f"{file.name} is in an old Office format, or is locked with a password. "
            "Save it as .docx, .xlsx or .pptx, without one."
        )
    for format in FORMATS.values():
        if format.signature and re.match(format.signature, file.data[:1024], re.S):
            return format
    stated = _stated(file)
    if stated and stated.module == "pdf" and b"%PDF-" in file.data[:1024]:
        return stated
    start = webencodings.decode(file.data[:SAMPLE_BYTES], webencodings.lookup(file.charset or "") or "utf-8")[0]
    if "\0" in start and len(_NOT_TEXT.findall(start)) > 1 + len(start) // 1000:  # A log may hold a stray NUL.
        if stated and stated.is_binary:
            raise file.damaged(stated.label)
        raise InputError(f"{file.name} is a binary file of a kind that cannot be read. Save it as PDF or UTF-8 text.")
    start = re.sub(r"\r\n?", "\n", start)
    if stated is FORMATS["json"] and _by_opening(start) == "notebook":
        return FORMATS["notebook"]
    return stated if stated and not stated.is_binary else FORMATS[_by_opening(start)]


def _by_parts(file: File) -> Format:
    from aioverlay.sources.formats.archive import open_archive

    names = open_archive(file).namelist()
    for format in FORMATS.values():
        if format.part and any(re.fullmatch(format.part, name) for name in names):
            return format
    raise InputError(f"{file.name} is a ZIP archive, and no document that can be read. Unpack it, and name the folder.")


def _stated(file: File) -> Format | None:
    served, named = by_media_type(file.media_type), by_name(file.file_name)
    if file.media_type == "text/plain" and (not named or named.module == "html"):
        return FORMATS["code" if named else "markdown"]  # as a browser would show it
    return served or named


def _by_opening(text: str) -> str:
    from aioverlay.sources.formats.csv import is_table

    start = _PROLOGUE.sub("", text, count=1)
    if _DOCUMENT.match(start) or (_FRAGMENT.match(start) and not _NOT_HTML.search(_VERBATIM.sub("<>", start))):
        return "html"
    known = (module for module, opening in _OPENINGS.items() if re.match(opening, start, re.S))
    return next(known, None) or ("csv" if is_table(text) else "markdown")
