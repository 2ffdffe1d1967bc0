"""An OpenDocument spreadsheet: each sheet, with its values as they are shown."""

from odfdo import Document, Element

from aioverlay.core.errors import InputError
from aioverlay.core.page import Page
from aioverlay.sources.formats.archive import repack, unpack
from aioverlay.sources.formats.file import File
from aioverlay.sources.formats.grid import MAX_CELLS, Grid, Row, Widths

MAX_TAGS = 2_000_000


def read(file: File) -> Page:
    parts = unpack(file, MAX_TAGS)
    if b"spreadsheet" not in parts["mimetype"]:
        raise InputError(f"{file.name} is an OpenDocument file but no spreadsheet. Save it as .docx, .pptx or PDF.")
    if b"encryption-data" in parts.get("META-INF/manifest.xml", b""):
        raise InputError(f"{file.name} is locked with a password. Save a copy without one.")
    body = Document(repack(parts)).body
    hidden = body.xpath("//style:style[style:table-properties/@table:display='false']/@style:name")
    grid, sheets = Grid(file), []
    for table in body.get_elements("table:table"):
        if table.get_attribute("table:style-name") in hidden:
            continue
        spans: dict[int, tuple[int, str]] = {}  # by column: how many more rows a merged cell covers, and its text
        for row in Element.get_elements(table, "descendant::table:table-row"):
            times = _count(row, "number-rows-repeated")
            covered = {column: text for column, (_, text) in spans.items()}
            spans = {column: (left - times, text) for column, (left, text) in spans.items() if left > times}
            cells, widths = _cells(row, spans, file)
            grid.add(covered | cells, times, widths)
        sheets.append(grid.take(str(table.get_attribute("table:name") or "")))
    return Page(text="\n\n".join(filter(None, sheets)))


def _cells(row: Element, spans: dict[int, tuple[int, str]], file: File) -> tuple[Row, Widths]:
    """Notes in `spans` each cell that reaches into the rows below."""
    cells, widths, column = Row(), Widths(), 0
    for cell in row.children:
        times = _count(cell, "number-columns-repeated")
        if cell.tag == "table:table-cell" and (text := _text(cell)):
            if column + times > MAX_CELLS:
                raise file.past_limit(MAX_CELLS, "cells")
            cells |= dict.fromkeys(range(column, column + times), text)
            if (height := _count(cell, "number-rows-spanned")) > 1:
                spans[column] = (height - 1, text)
            if (width := _count(cell, "number-columns-spanned")) > 1:
                widths[column] = width
        column += times
    return cells, widths


def _text(cell: Element) -> str:
    """A date is given in ISO order, since 01/02 differs by country."""
    if date := cell.get_attribute("office:date-value"):
        return str(date).removesuffix("T00:00:00").replace("T", " ")
    shown = " ".join(child.inner_text for child in cell.children if child.tag == "text:p")
    return shown if shown.strip("#") else str(cell.get_attribute("office:value") or shown)


def _count(element: Element, attribute: str) -> int:
    return max(1, int(element.get_attribute(f"table:{attribute}") or 1))
