"""The tables of the open documents, with a kind for each column, and without their rows of totals."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, count, groupby
from typing import Literal

from anyascii import anyascii

from aioverlay.answering.passages import RULE, cells_of
from aioverlay.answering.tables import values
from aioverlay.core.page import Page
from aioverlay.core.text import words
from aioverlay.language import languages

Value = Decimal | str  # A date is its ISO text.
KEY_CHARS = 40
SHEET = "sheet"  # the column that tells apart tables which were stacked


@dataclass(frozen=True, eq=False)
class Row:
    cells: Sequence[str]
    document: str
    line: str


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    at: int
    kind: Literal["number", "date", "text"] = "text"
    read: Mapping[str, Value] = field(default_factory=dict)  # the cells that are numbers or dates
    unit: str = "{}"

    def value(self, row: Row) -> Value | None:
        cell = row.cells[self.at]
        return (cell or None) if self.kind == "text" else self.read.get(cell)


@dataclass(frozen=True, eq=False)
class Table:
    """`columns` are known by plain keys, which a query can name. `footer` is the rows of totals, units and notes."""

    name: str
    columns: Mapping[str, Column]
    rows: Sequence[Row]
    footer: Sequence[Row]
    stacked: bool = False  # Its last column says which sheet or document each row is from.


def tables_of(documents: Sequence[Page]) -> tuple[dict[str, Table], str]:
    """The tables by their keys, and the text around them. Tables with the same header become one."""
    prose: list[str] = []
    by_header: dict[tuple[str, ...], list[tuple[str, list[Row]]]] = {}
    for page in documents:
        heading = ""
        for is_table, group in groupby(page.main_text.split("\n"), lambda line: line.startswith("|")):
            lines = list(group)
            if is_table and len(lines) > 2 and RULE.fullmatch(lines[1].strip()):
                header = tuple(cells_of(lines[0]))
                rows = [
                    Row((cells_of(line) + [""] * len(header))[: len(header)], page.name, line) for line in lines[2:]
                ]
                name = ", ".join(dict.fromkeys(filter(None, [page.label * (len(documents) > 1), heading])))
                by_header.setdefault(header, []).append((name or page.name, rows))
            else:
                heading = next((line.lstrip("# ") for line in reversed(lines) if line.startswith("#")), heading)
                prose += [line for line in lines if line.strip() and not line.startswith("#")]
    tables = [table for header, parts in by_header.items() if (table := _table(header, parts)).rows]
    return dict(zip(_keys([table.name for table in tables]), tables, strict=True)), "\n".join(prose)


def _table(header: Sequence[str], parts: Sequence[tuple[str, list[Row]]]) -> Table:
    names = list(dict.fromkeys(name for name, _ in parts))
    stacked = len(names) > 1
    if stacked:
        header = [*header, SHEET]
        parts = [(name, [Row([*row.cells, name], row.document, row.line) for row in rows]) for name, rows in parts]
    columns = _columns(header, [row for _, rows in parts for row in rows], stacked)
    footer = [row for _, rows in parts for row in _footer(columns[: len(columns) - stacked], rows)]
    aside = set(footer)
    body = [row for _, rows in parts for row in rows if row not in aside]
    if footer:
        columns = _columns(header, body, stacked)
    return Table(" and ".join(names[:3]), dict(zip(_keys(header), columns, strict=True)), body, footer, stacked)


def _columns(header: Sequence[str], rows: Sequence[Row], stacked: bool) -> list[Column]:
    cells = [[row.cells[at] for row in rows if row.cells[at]] for at in range(len(header) - stacked)]
    marks = values.decimal_marks({cell for column in cells for cell in column[:200]})
    columns = []
    for at, (name, column) in enumerate(zip(header, cells, strict=False)):
        if numbers := values.numbers(column, marks):
            columns.append(Column(name, at, "number", *numbers))
        elif dates := values.dates(column):
            columns.append(Column(name, at, "date", dates))
        else:
            columns.append(Column(name, at))
    return columns + [Column(SHEET, len(columns))] * stacked


def _footer(columns: Sequence[Column], rows: Sequence[Row]) -> Iterator[Row]:
    """A row of totals shows two signs of being one, since a firm may be called Total and 3 may follow 1, 1 and 1."""
    numeric = [column for column in columns if column.kind == "number"]
    others = [column for column in columns if column.kind != "number"]
    labels = [[cell for column in others if (cell := row.cells[column.at])] for row in rows]
    usual = Counter(map(len, labels)).most_common(1)[0][0]
    totals = frozenset().union(*(languages.get(code).words.totals for code in languages.CODES))
    end = len(rows)  # Notes under a table fill few of its cells, and have no figures.
    while end > 1 and 2 * len(labels[end - 1]) < usual + len(numeric) and not _figures(columns, rows[end - 1]):
        end -= 1
    everything: Counter[Column] = Counter()
    section: Counter[Column] = Counter()  # since the last subtotal
    summed = 0
    for at, row in enumerate(rows[:end]):
        figures = {column: value for column in numeric if (value := column.value(row))}
        said = {word for cell in [row.cells[0], *labels[at][:1]] for word in words(cell[:60])}
        adds_up = summed > 2 and any(value in (section[each], everything[each]) for each, value in figures.items())
        bare = len(labels[at]) <= 1 and len(labels[at]) < usual
        named = not said.isdisjoint(totals)
        only_named = named and set(words(row.cells[0])) <= totals
        closing = adds_up and at == end - 1
        after_total = bare and at > 0 and not section and end - at < 4
        wordy = not _figures(columns, row) and any(row.cells[column.at] for column in numeric)
        of_units = wordy and at == 0 and len(labels[0]) < usual
        if of_units or sum([named, only_named, bare, adds_up, closing, after_total]) > 1:
            section = Counter()
            yield row
        else:
            section.update(figures)
            everything.update(figures)
            summed += bool(figures)
    yield from rows[end:]


def _figures(columns: Sequence[Column], row: Row) -> bool:
    return any(row.cells[column.at] in column.read for column in columns)


def _keys(names: Sequence[str]) -> list[str]:
    """A long name loses the words that most others have too, since those do not tell it from them."""
    spelled = [re.findall(r"[a-z0-9]+", anyascii(name[:300].replace("%", " percent")).lower()) for name in names]
    shared = Counter(word for name in spelled for word in set(name))
    keys: dict[str, None] = {}
    for name in spelled:
        while len("_".join(name)) > KEY_CHARS and len(name) > 1:
            del name[max(range(len(name)), key=lambda at: (shared[name[at]], at))]
        plain = "_".join(name)[:KEY_CHARS] or "name"
        keys[next(key for key in chain([plain], (f"{plain}_{n}" for n in count(2))) if key not in keys)] = None
    return list(keys)
