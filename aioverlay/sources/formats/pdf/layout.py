"""Puts a page's runs into lines to read: tables stay rows, and columns are read one after the other."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

from aioverlay.sources.formats.markdown import pipe_table
from aioverlay.sources.formats.pdf.runs import BROKEN, Run

MAX_CELL_LINES = 8
MAX_COLUMNS = 100
MAX_ROW_GAP = 2.5  # in heights of the text
PARAGRAPH_GAP = 0.75
MIN_COLUMN_CHARS = 22  # in a line of prose, on average

_LEADER = re.compile(r"(?: ?\.){5,}")

Row = list[Run]  # side by side
Columns = list[tuple[float, float]]  # the left and right edges of each


@dataclass(slots=True)
class Line:
    text: str
    alone: bool = False  # whether it is a block that nothing runs into
    after_gap: bool = False


def lines(runs: list[Run]) -> list[Line]:
    rows, result, start = _rows(runs), list[Line](), 0
    while start < len(rows):
        end, columns = _band(rows, start)
        band = rows[start:end]
        if sum(len(row) > 1 for row in band) < 2:
            band = band[:1]
            result += _plain(band[0], rows[start - 1][-1] if start else None)
        elif _is_prose(stacks := _by_column([run for row in band for run in row], columns)):
            for stack in stacks:
                result += [line for above, run in pairwise([None, *stack]) if run for line in _plain([run], above)]
        else:
            while len(band[-1]) == 1 and band[-1][0].left < columns[0][1]:  # The text goes on below the table.
                band.pop()
            result.append(Line(_table(band, columns), alone=True))
        start += len(band)
    return result


def _rows(runs: list[Run]) -> list[Row]:
    """A run that starts higher up and further right than the last few lines makes one row of cells with them."""
    rows: list[Row] = []
    for run in runs:
        start = len(rows)
        while start and len(rows) - start <= MAX_CELL_LINES and _is_beside(rows[start - 1], run):
            start -= 1
        if start < len(rows) <= start + MAX_CELL_LINES and rows[start][0].top > run.bottom - run.height:
            rows[start:] = [[*(other for row in rows[start:] for other in row), run]]
        else:
            rows.append([run])
    return rows


def _is_beside(row: Row, run: Run) -> bool:
    return len(row) < MAX_COLUMNS and row[0].bottom < run.middle and all(other.right <= run.left for other in row)


def _band(rows: list[Row], start: int) -> tuple[int, Columns]:
    """Where the rows that share this one's gaps end, and their columns."""
    columns, end = _widened([], rows[start]), start + 1
    while len(columns) > 1 and end < len(rows):
        row, wider = rows[end], _widened(columns, rows[end])
        gap = min(run.bottom for run in rows[end - 1]) - row[0].top
        is_near = row[0].top < rows[end - 1][0].top and gap < MAX_ROW_GAP * row[0].height
        if not is_near or not len(columns) <= len(wider) <= MAX_COLUMNS:
            break
        columns, end = wider, end + 1
    return end, columns


def _widened(columns: Columns, row: Row) -> Columns:
    merged: Columns = []
    for left, right in sorted([*columns, *((run.left, run.right) for run in row)]):
        if merged and left <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(right, merged[-1][1]))
        else:
            merged.append((left, right))
    return merged


def _by_column(runs: list[Run], columns: Columns) -> list[list[Run]]:
    stacks: list[list[Run]] = [[] for _ in columns]
    for run in runs:
        stacks[bisect_right(columns, run.left, key=lambda column: column[0]) - 1].append(run)
    return stacks


def _is_prose(stacks: list[list[Run]]) -> bool:
    """In columns of prose the lines are long, and sentences run on from one to the next."""

    def flows(stack: list[Run]) -> bool:
        is_long = sum(len(run.text.encode()) for run in stack) >= MIN_COLUMN_CHARS * len(stack)
        fresh = sum(run.text[0].isupper() or run.text[0].isdigit() for run in stack[1:])
        return is_long and fresh <= 0.6 * (len(stack) - 1)

    return all(map(flows, stacks))


def _plain(row: Row, above: Run | None) -> list[Line]:
    first = row[0]
    if len(row) > 1 and not all(run.is_level_with(first) for run in row):
        return [Line(run.text) for run in row]
    after_gap = above is not None and above.bottom - first.top > PARAGRAPH_GAP * first.height
    text, leaders = _LEADER.subn(" …", " ".join(run.text for run in row))
    return [Line(text, bool(leaders), after_gap)]


def _table(band: list[Row], columns: Columns) -> str:
    rows: list[Row] = []
    for row in band:
        is_wrapped = rows and row[0].left > columns[0][1] and (len(row) == 1 or row[0].text[0].islower())
        if is_wrapped and min(run.bottom for run in rows[-1]) - row[0].top < row[0].height / 2:
            rows[-1] += row
        else:
            rows.append(list(row))
    grid = [[_cell(runs) for runs in _by_column(row, columns)] for row in rows]
    if len(columns) == 2:  # most often names and their values, with no header
        return "\n".join("- " + ": ".join(filter(None, (name.rstrip(":"), value))) for name, value in grid)
    return pipe_table(grid)


def _cell(runs: list[Run]) -> str:
    return _LEADER.sub("", " ".join(run.text for run in runs)).replace(f"{BROKEN} ", "").strip()
