"""CSV and TSV, with whichever separator they were saved."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import islice

from aioverlay.core.errors import InputError
from aioverlay.core.page import Page
from aioverlay.sources.formats.file import File
from aioverlay.sources.formats.grid import MAX_CELLS, Grid

SEPARATORS = "\t;,|"  # Where two fit, the earlier wins: a comma may be a decimal one.
SAMPLE_CHARS = 16_384
SAMPLE_ROWS = 50
MAX_NAME = 60  # characters in a column's name

_STATED = re.compile(r'"?sep=(.)"?\n')  # Excel's own first line
_NAME = re.compile(rf"(?:[\w(%#$£€][^=;{{}}<>`]{{0,{MAX_NAME}}}(?<![!:]))?")


def read(file: File) -> Page:
    text = file.text()
    if text.startswith("```"):  # It was copied from a chat.
        text = text.partition("\n")[2].rstrip().removesuffix("```")
    stated = _STATED.match(text)
    text = text[stated.end() :] if stated else text
    separator, grid = stated[1] if stated else _separator(text), Grid(file)
    if text.count("\n") > MAX_CELLS or text.count(separator) > 2 * MAX_CELLS:  # Some may be within quotes.
        raise file.past_limit(MAX_CELLS, "cells")
    try:
        for row in _rows(text, separator):
            grid.add(dict(enumerate(row)))
    except csv.Error:
        raise InputError(
            f"{file.name} has a cell past the limit of {csv.field_size_limit():,} characters, or an unclosed quote."
        ) from None
    return Page(text=grid.take())


def is_table(start: str) -> bool:
    """Whether a text of no stated format is a header of short names, over rows of as many cells."""
    if _STATED.match(start):
        return True
    start = start[:SAMPLE_CHARS]
    separator = _separator(start)
    rows = _sample(start, separator)
    if separator == "|" or len(rows) < 2 or len({len(row) for row in rows}) > 1 or len(rows[0]) < 2:
        return False
    is_prose = separator != "\t" and f"{separator} " in start.partition("\n")[0] and (len(rows) < 3 or len(rows[0]) < 3)
    names = [name.strip() for name in rows[0]]
    has_names = all(map(_NAME.fullmatch, names)) and all(names[1:]) and not names[0][:1].isdigit()
    is_code = any(name.count("(") != name.count(")") for name in names)
    return has_names and not is_code and not is_prose and max(len(name.split()) for name in names) <= 6


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    # A cell that opens with a quote that it never closes would swallow the rows below it.
    lone = (separator == "\t" or text.count('"') % 2) and not _quotes_pair_up(text, separator)
    quoting = csv.QUOTE_NONE if lone else csv.QUOTE_MINIMAL
    return csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True, quoting=quoting)  # type: ignore[arg-type]


def _quotes_pair_up(text: str, separator: str) -> bool:
    try:
        return all(row is not None for row in csv.reader(StringIO(text), delimiter=separator, strict=True))
    except csv.Error:
        return False


def _sample(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(StringIO(text[:SAMPLE_CHARS]), delimiter=separator, skipinitialspace=True)
    rows = list(islice(filter(None, reader), SAMPLE_ROWS + 1))
    return rows[:-1] if len(rows) > 1 and len(text) > SAMPLE_CHARS // 4 else rows  # The last may be cut short.


def _separator(text: str) -> str:
    """The one that cuts the most rows into the same number of cells."""

    def fit(separator: str) -> tuple[float, int]:
        rows = _sample(text, separator)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        stray_quotes = sum('"' in cell for row in rows for cell in row)
        return max(widths.values(), default=0) / (len(rows) or 1), -stray_quotes

    return max(SEPARATORS, key=fit)
