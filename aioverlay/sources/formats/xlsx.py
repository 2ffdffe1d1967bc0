"""An Excel workbook: each visible sheet, with its values as they are shown."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from aioverlay.core.page import Page
from aioverlay.sources.formats.archive import repack, unpack
from aioverlay.sources.formats.file import File
from aioverlay.sources.formats.grid import MAX_CELLS, Grid, Row, Widths

MAX_TAGS = 5_000_000
MAX_ROWS = 2**20  # as in Excel
MAX_SPREAD = 20_000_000  # cells from the left edge to each row's last, empty ones too

_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_UNCOMPUTED = re.compile(rb"<c ([^<>]*)><f\b[^<>/]*>([^<>]+)</f>(?:<v ?/>|<v></v>)?</c>")
# In a number format: a currency, quoted text, an escaped letter, what only affects the look, digits, or a symbol.
_TOKEN = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].|([#0?][#0?,]*(?:\.[#0?]*)?)|(.)')

warnings.filterwarnings("ignore", module="openpyxl")  # They tell of features that saving would lose.


def read(file: File) -> Page:
    parts = {name: _with_formulas(data) for name, data in unpack(file, MAX_TAGS).items()}
    book = openpyxl.load_workbook(repack(parts), read_only=True, data_only=True, keep_links=False)
    grid, sheets, spread = Grid(file), [], 0
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # Many programs state them wrongly.
        (merged, widths), above = _merged(parts[sheet._worksheet_path], file), Row()
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > MAX_ROWS or (spread := spread + len(cells) + 1) > MAX_SPREAD:
                raise file.past_limit(MAX_SPREAD, "cells, counting the empty ones")
            row = {n: shown(cell.value, cell.number_format) for n, cell in enumerate(cells) if cell.value is not None}
            above = {n: above[n] for n in merged.get(number, ()) if n in above} | row
            grid.add(above, widths=widths.get(number))
        sheets.append(grid.take(sheet.title))
    return Page(text="\n\n".join(filter(None, sheets)))


def _with_formulas(part: bytes) -> bytes:
    """A workbook that a program wrote may hold no results. Such a cell shows its formula, so as not to seem empty."""

    def as_text(cell: re.Match[bytes]) -> bytes:
        if b't="str"' in cell[1]:  # Its result is the empty text.
            return cell[0]
        return b'<c %s t="str"><v>(not computed: =%s)</v></c>' % (re.sub(rb'\bt="\w+"', b"", cell[1]), cell[2])

    return _UNCOMPUTED.sub(as_text, part) if b"</f>" in part else part


def _merged(sheet: bytes, file: File) -> tuple[dict[int, list[int]], dict[int, Widths]]:
    """By row, the columns whose cells are merged with the one above, and the widths of those merged across."""
    columns, count = defaultdict(list), 0
    widths: dict[int, Widths] = defaultdict(dict)
    for span in _MERGE.findall(sheet):
        left, top, right, bottom = range_boundaries(span.decode())
        if right > left:
            widths[top][left - 1] = right - left + 1
        if (count := count + abs(bottom - top)) > MAX_CELLS:
            raise file.past_limit(MAX_CELLS, "cells")
        for row in range(top + 1, bottom + 1):
            columns[row].append(left - 1)
    return columns, widths


def shown(value: Any, number_format: str | None) -> str:
    """As the sheet shows it, but with dates in ISO order and no separator of thousands, which differ by country."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, number_format or "General")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, datetime):
        return f"{value.date()} {shown(value.time(), None)}" if value.time() != time() else str(value.date())
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    return value.isoformat() if isinstance(value, date) else str(value)


def _number(value: float, number_format: str) -> str:
    plain = f"{value:.15g}"
    if not (pattern := _pattern(number_format)):
        return plain
    before, digits, after, is_percent = pattern
    whole, _, fraction = digits.partition(".")
    number = Decimal(plain).scaleb(2 * is_percent).quantize(Decimal(1).scaleb(-len(fraction)), context=_ROUNDING)
    integer, _, decimals = f"{abs(number):f}".partition(".")
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    return f"{'-' * (number < 0)}{before}{integer.zfill(whole.count('0'))}{'.' * bool(decimals)}{decimals}{after}"


@lru_cache
def _pattern(number_format: str) -> tuple[str, str, str, bool] | None:
    """The text before the digits, their pattern, the text after, and whether it is a percentage.

    None for a format that does more, such as a fraction or one that counts in thousands.
    """
    tokens = list(_first_section(number_format))
    places = [n for n, token in enumerate(tokens) if token[3]]
    if len(places) != 1 or tokens[places[0]][3].endswith(",") or any(token[4] == "," for token in tokens):
        return None
    texts = ["".join(token) for token in tokens]
    n = places[0]
    return "".join(texts[:n]), texts[n][:40], "".join(texts[n + 1 :]), any(token[4] == "%" for token in tokens)


def _first_section(number_format: str) -> Iterator[tuple[str, ...]]:
    for token in _TOKEN.findall(number_format):
        if token[4] == ";":
            return
        yield token
