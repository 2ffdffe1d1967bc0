"""Markdown and plain text, as they are."""

import re

from aioverlay.core.page import Link, Page
from aioverlay.sources.formats.file import File
from aioverlay.sources.urls import absolute

_HEADING = re.compile(r"^(?:#{1,6} +(\S.*)|(\S.*)\n={3,})$", re.M)
_FRONT_MATTER_TITLE = re.compile(r"(---|\+\+\+)\n(?:(?!\1).*\n)*?title(?:: +| *= *)([^\s>|].*)")
_LINK = re.compile(r"(?<!!)\[([^\[\]]{1,300})\]\(<?([^\s<>()]{1,2000}(?:\([^\s()]{0,99}\))?)|(https?://[^\s<>()\"]+)")


def read(file: File) -> Page:
    return markdown_page(file.text(), file.url)


def markdown_page(text: str, url: str) -> Page:
    text = text.replace("\xa0", " ")
    found = ((label or bare, target or bare.rstrip(".,;:")) for label, target, bare in _LINK.findall(text))
    links = (Link(label, address) for label, target in found if (address := absolute(target, url)))
    return Page(url, _title(text[:20_000]), text, tuple(dict.fromkeys(links)))


def _title(start: str) -> str:
    """The one in the front matter, or else the first heading."""
    if stated := _FRONT_MATTER_TITLE.match(start):
        return stated[2].strip(" \"'")
    heading = _HEADING.search("".join(start.split("```")[::2]))
    return (heading[1] or heading[2]).rstrip("# ") if heading else ""


def code_block(code: str, language: str = "") -> str:
    """Between fences that are longer than any in the code."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def pipe_table(rows: list[list[str]]) -> str:
    """The first row is the header. A cell's own `|` becomes `¦`, so that every `|` parts two cells."""
    lines = (rows[0], ["---"] * len(rows[0]), *rows[1:])
    return "\n".join("|" + "".join(f" {cell.replace('|', '¦')} |" if cell else " |" for cell in line) for line in lines)
