"""The format of a text that states none, such as a piped one, by how it begins."""

import re

from aioverlay.sources.formats.csv import is_table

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


def by_opening(text: str) -> str:
    """The name of the format's module."""
    start = _PROLOGUE.sub("", text, count=1)
    if _DOCUMENT.match(start) or (_FRAGMENT.match(start) and not _NOT_HTML.search(_VERBATIM.sub("<>", start))):
        return "html"
    known = (module for module, opening in _OPENINGS.items() if re.match(opening, start, re.S))
    return next(known, None) or ("csv" if is_table(text) else "markdown")
