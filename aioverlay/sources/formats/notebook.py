"""A Jupyter notebook: its prose, its code, and the text of what the code gave."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from aioverlay.core.page import Page
from aioverlay.sources.formats.file import File
from aioverlay.sources.formats.html import html_page
from aioverlay.sources.formats.markdown import code_block, markdown_page

_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_EMBEDDED = re.compile(r"data:[\w/+.-]{1,50};base64,[\w+/=]+")


def read(file: File) -> Page:
    try:
        book = json.loads(file.text())
        cells = book["cells"] if "cells" in book else [cell for sheet in book["worksheets"] for cell in sheet["cells"]]
        language = re.sub(r"\W", "", book.get("metadata", {}).get("language_info", {}).get("name", ""))
        text = "\n\n".join(block for cell in cells for block in _blocks(cell, language, file.name) if block)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise file.damaged("notebook") from None
    return replace(markdown_page(text, file.url), text=text)


def _blocks(cell: dict[str, Any], language: str, name: str) -> Iterator[str]:
    source = _joined(cell.get("source") or cell.get("input"))
    if cell["cell_type"] != "code":
        yield "#" * min(cell.get("level", 0), 6) + " " * ("level" in cell) + _EMBEDDED.sub("", source)
        return
    yield source and code_block(source, language)
    for output in cell.get("outputs", ()):
        data = output.get("data", output)
        if "<table" in (markup := _joined(data.get("text/html"))):
            yield "Output:\n\n" + html_page(markup, "", name=name, whole=True).text
        elif "text/markdown" in data:
            yield "Output:\n\n" + _joined(data["text/markdown"])
        elif any(kind.startswith("image/") for kind in data):
            yield "Output: (an image)"
        elif "ename" in output:
            yield "Error:\n\n" + code_block(_joined(f"{output['ename']}: {output.get('evalue', '')}"))
        elif text := _joined(data.get("text/plain") or data.get("text")):
            yield "Output:\n\n" + code_block(text)


def _joined(lines: list[str] | str | None) -> str:
    """Of a line that was drawn again and again, as a progress bar is, only the last state is kept."""
    text = _COLOUR.sub("", "".join(lines or ""))
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")).strip("\n").rstrip()
