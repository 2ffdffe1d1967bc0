"""A page's Markdown as a flat series of blocks."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from aioverlay.language.markdown import parser

WRAPPED_LINE = 55  # A line shorter than this was ended on purpose.

_PARSER = parser().disable(["code", "lheading", "inline"])  # In plain text, indented and underlined lines are prose.
_RULE = re.compile(r"[\s|:=~-]*")
_LINK = re.compile(r"!?\[([^\[\]]{0,300})\]\([^()\s]{0,2000}\)")
_BOLD = re.compile(r"(?<![A-Za-z\d*])\*\*([^\s*][^*]{0,2000})(?<!\s)\*\*")


def blocks(markdown: str) -> Iterator[tuple[str, str]]:
    """The kind and text of each heading, paragraph, list item, table row (with its header) and piece of code."""
    kind = marker = ""
    header: list[str] | None = None
    cells: list[str] = []
    for token in _PARSER.parse(markdown):
        match token.type:
            case "heading_open":
                kind, marker = "heading", f"{token.markup} "
            case "list_item_open":
                kind, marker = "item", f"{marker}{token.info}{token.markup} "
            case "list_item_close":
                if any(map(str.isdigit, marker)):  # A number alone, such as "1868.", is parsed as an empty item.
                    yield "paragraph", marker.strip()
                kind = marker = ""
            case "table_open":
                kind, header = "row", None
            case "table_close":
                kind = marker = ""
            case "inline" if kind == "row":
                cells.append(_plain(token.content))
            case "tr_close":
                if header is None:
                    header = cells
                elif any(cells):
                    yield "row", _row(header, cells)
                cells = []
            case "inline":
                if text := _unwrapped(_plain(token.content)):
                    yield kind or "paragraph", marker + text
                kind = marker = ""
            case "fence" if token.content.strip():
                yield "code", token.content.strip()


def _plain(text: str) -> str:
    return _BOLD.sub(r"\1", _LINK.sub(r"\1", text))


def _unwrapped(text: str) -> str:
    lines = [line.strip() for line in text.split("\n") if not _RULE.fullmatch(line)]
    return "".join(line + (" " if len(line) > WRAPPED_LINE else "\n") for line in lines).strip()


def _row(header: list[str], cells: list[str]) -> str:
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip_longest(header, cells) if cell)
