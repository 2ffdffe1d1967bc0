"""The cells of a sheet or a CSV file, as titles, notes and tables."""

import re
from collections.abc import Iterator

from aioverlay.sources.formats.file import File
from aioverlay.sources.formats.markdown import pipe_table

MAX_CELLS = 1_000_000  # in all the sheets of a file, with the empty cells that lie among the others
MAX_CHARS = 64_000_000  # One long text may be shown in any number of cells.
MAX_TITLE_ROWS = 10
MAX_GROUP_NAME = 100

_NUMBER = re.compile(r"[^\w\s]{0,3} ?\d[\d.,:/' -]*\W{0,2}")
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d?(?:[-/]\d\d)?)?")

Row = dict[int, str]  # the cells that are not empty, by column
Widths = dict[int, int]  # of the cells that are merged across columns, by their first


class Grid:
    """Collects a file's rows, within the limits."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._cells = self._characters = 0
        self._rows: list[Row] = []
        self._widths: dict[int, Widths] = {}  # by the `id` of the row

    def add(self, cells: Row, times: int = 1, widths: Widths | None = None) -> None:
        row = {column: text for column, cell in cells.items() if (text := " ".join(cell.split()))}
        if not row:
            self._rows += [row] if self._rows and self._rows[-1] else []
            return
        self._count(len(row) * times)
        self._characters += sum(map(len, row.values())) * times
        if self._characters > MAX_CHARS:
            raise self._file.past_limit(MAX_CHARS, "characters")
        self._rows += [row] * times
        if widths:
            self._widths[id(row)] = widths

    def take(self, heading: str = "") -> str:
        """The rows since the last call, as Markdown."""
        rows, self._rows = self._rows, []
        blocks = [block for section in _sections(rows) for block in self._blocks(section)]
        self._widths.clear()
        return "\n\n".join([f"# {heading}", *blocks] if heading and blocks else blocks)

    def _count(self, cells: int) -> None:
        self._cells += cells
        if self._cells > MAX_CELLS:
            raise self._file.past_limit(MAX_CELLS, "cells")

    def _blocks(self, rows: list[Row]) -> Iterator[str]:
        start = _header_at(rows)
        titles, rows = rows[:start], rows[start:]
        columns = sorted({column for row in rows for column in row})
        self._count(len(rows) * len(columns) - sum(map(len, rows)))
        # A header may have two rows, where the upper one names groups of columns.
        if titles and (groups := self._groups(titles[-1], columns)):
            titles.pop()
        elif len(rows) > 2 and (groups := self._groups(rows[0], columns)) and not _is_data(rows[1], rows[2]):
            rows = rows[1:]
        else:
            groups = {}
        yield from (" ".join(row.values()) for row in titles)
        if len(rows) == 1 and not groups:
            yield ", ".join(rows[0].values())
            return
        if not groups and _is_data(rows[0], rows[1]):
            rows = [{column: f"Column {n}" for n, column in enumerate(columns, 1)}, *rows]
        header = [" ".join(dict.fromkeys(filter(None, (groups.get(n), rows[0].get(n))))) for n in columns]
        yield pipe_table([header, *([row.get(column, "") for column in columns] for row in rows[1:])])

    def _groups(self, row: Row, columns: list[int]) -> Row:
        """The row with its merged cells repeated across their columns. Nothing if it has none, or is a title."""
        widths = self._widths.get(id(row))
        if not widths or (len(row) == 1 and min(row) <= columns[0]):
            return {}
        groups, text, end = Row(), "", 0
        for column in sorted({*columns, *row}):
            if column in row:
                text, end = row[column][:MAX_GROUP_NAME], column + widths.get(column, 1)
            groups[column] = text if column < end else ""
        return groups


def _is_data(row: Row, below: Row) -> bool:
    """A row is no header if it has numbers where the next has. Years and dates may be the names of columns."""
    return _numbers(row) == _numbers(below) and not all(_YEAR.fullmatch(row[n]) for n in _numbers(row))


def _header_at(rows: list[Row]) -> int:
    """The header is the first full row if that has words over numbers, or else the first that is half full."""
    usual, top = sorted(map(len, rows))[len(rows) * 3 // 4], rows[: MAX_TITLE_ROWS + 1]
    full = next((n for n, row in enumerate(top) if len(row) >= usual), 0)
    if full + 1 < len(rows) and not _numbers(rows[full]) and _numbers(rows[full + 1]):
        return full
    return next((n for n, row in enumerate(top) if len(row) * 2 >= usual + (usual < 4)), 0)


def _numbers(row: Row) -> set[int]:
    return {column for column, text in row.items() if _NUMBER.fullmatch(text)}


def _sections(rows: list[Row]) -> Iterator[list[Row]]:
    """After an empty row, another table begins if there are words where the last one had numbers."""
    section: list[Row] = []
    for n, row in enumerate(rows):
        if section and row and not rows[n - 1]:
            header = next((other for other in rows[n : n + 4] if len(other) > 1), {})
            if len(section) > 1 and not _numbers(header) and _numbers(section[-1]) & header.keys():
                yield section
                section = []
        section += [row] if row else []
    if section:
        yield section
