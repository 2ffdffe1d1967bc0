"""A query over one table: the schema that holds a model to it, and the code that runs it. Nothing is evaluated."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from anyascii import anyascii

from aioverlay.answering.tables import values
from aioverlay.answering.tables.table import Column, Row, Table, Value

NONE, ANY = "none", "any_column"
SUMMING = ("COUNT", "SUM", "AVG")
PERIODS = {"month": 7, "year": 4}  # how much of an ISO date names each
COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
ARITHMETIC = {"*": operator.mul, "-": operator.sub, "+": operator.add, "/": operator.truediv}
_TERM = re.compile(r"(?:(COUNT|SUM|AVG|MIN|MAX)\()?(\*|\w+)(?: ([-+*/]) (\w+))?\)?(?: (ASC|DESC))?")
CONDITION = re.compile(r"(\w+) (=|!=|[<>]=?|LIKE) (.+)")


class QueryError(Exception):
    """The query does not fit the table, so the question is better answered by reading."""


def schema(tables: Mapping[str, Table], question: str = "") -> dict[str, Any]:
    """A cell can be said to equal only a small number, or one of the question's: a model would else make one up."""
    columns = [each for table in tables.values() for each in table.columns.items()]
    key = "|".join(dict.fromkeys(key for key, _ in columns))
    figure = "|".join(dict.fromkeys(key for key, column in columns if column.kind != "text")) or key
    formula = f"({figure})( [-+*/] ({figure}))?"
    term = rf"{key}|{formula}|COUNT\((\*|{key})\)|(SUM|AVG|MIN|MAX)\({formula}\)"
    text, number = r"""'[^'"\\\n]{0,60}'""", r"-?[0-9]{1,15}(\.[0-9]{1,9})?"
    given = "|".join(["[0-9]", *map(re.escape, re.findall(r"[0-9]+(?:\.[0-9]+)?", question.replace(",", "")))])
    equal = rf"({key}|{ANY}) (=|!=|LIKE) ({text}|{given})|({figure}) = (MIN|MAX)\(({figure})\)"
    condition = rf"({equal}|({figure}) (>|>=|<|<=) ({text}|{number}|{figure}|AVG\(({figure})\)))"
    fields = {
        "select": {"type": "string", "pattern": rf"^({NONE}|\*|{term})$"},
        **({"from": {"enum": list(tables)}} if len(tables) > 1 else {}),
        "where": {"type": "array", "items": {"type": "string", "pattern": f"^{condition}$"}, "maxItems": 4},
        "group_by": {"enum": list(dict.fromkeys([*key.split("|"), *PERIODS]))},
        "order_by": {"type": "string", "pattern": f"^({term}) (ASC|DESC)$"},
        "limit": {"type": "integer", "minimum": 1, "maximum": 1000},
    }
    required = [name for name in ("select", "from") if name in fields]
    return {"type": "object", "properties": fields, "required": required, "additionalProperties": False}


@dataclass(frozen=True)
class Term:
    """Such as `*`, `price`, `COUNT(*)` or `SUM(units * price)`."""

    function: str = ""
    column: Column | None = None
    sign: str = ""
    other: Column | None = None

    def value(self, row: Row) -> Value | None:
        """The difference of two dates is in days."""
        first = self.column.value(row) if self.column else None
        if not self.other or first is None:
            return first
        if (second := self.other.value(row)) is None:
            return None
        try:
            left, right = (
                Decimal(date.fromisoformat(each).toordinal()) if isinstance(each, str) else each
                for each in (first, second)
            )
            return Decimal(ARITHMETIC[self.sign](left, right))
        except (ArithmeticError, ValueError):
            return None


@dataclass(frozen=True)
class Query:
    """A query with its names looked up, and with the rows that meet its conditions."""

    table: Table
    select: Term
    conditions: Sequence[str]  # in words
    rows: Sequence[Row]
    group: Callable[[Row], str] | None
    order: Term | None
    descending: bool
    limit: int | None


def resolved(written: Any, tables: Mapping[str, Table]) -> Query:
    """A server may not enforce the schema, so `written` may be anything. Raises QueryError, also if no row matches."""
    if not isinstance(written, dict) or not isinstance(written.get("where") or [], list):
        raise QueryError
    for key in sorted(tables, key=lambda key: key != written.get("from")):
        try:
            return _on(tables[key], written)
        except KeyError:  # A column is another table's.
            continue
    raise QueryError


def _on(table: Table, written: dict[str, Any]) -> Query:
    select = _term(table, written["select"])
    order = _term(table, written["order_by"]) if written.get("order_by") else None
    group = _grouping(table, str(written["group_by"])) if written.get("group_by") else None
    if not group and select.column and not select.function and order and order.function in SUMMING:
        group = _grouping(table, str(written["select"]))  # Rows can be put in such an order only as groups.
    descending = not str(written["order_by"]).endswith(" ASC") if order else select.function != "MIN"
    limit = written.get("limit") if isinstance(written.get("limit"), int) else None
    if select.function in SUMMING and not group and (limit or 1) > 1:  # The total of the first few is not worked out.
        raise QueryError
    # No cell equals two things, so conditions that say so are alternatives.
    alternatives: dict[object, list[tuple[str, set[Row]]]] = {}
    for condition in written.get("where") or []:
        if not (match := CONDITION.fullmatch(str(condition))):
            raise QueryError
        if match[3].startswith(("MIN(", "MAX(")):
            if select.function in SUMMING:
                raise QueryError
            extreme = _term(table, match[3])
            order, descending, limit = replace(extreme, function=""), extreme.function == "MAX", 1
            continue
        shared = match[1] if match[2] in ("=", "LIKE") else match
        alternatives.setdefault(shared, []).append(_meeting(table, *match.groups()))
    kept = [set().union(*(rows for _, rows in each)) for each in alternatives.values()]
    if not (rows := [row for row in table.rows if all(row in each for each in kept)]):
        raise QueryError
    conditions = [" or ".join(said for said, _ in each) for each in alternatives.values()]
    return Query(table, select, conditions, rows, group, order, descending, limit)


def _term(table: Table, text: object) -> Term:
    if not (match := _TERM.fullmatch(str(text))):
        raise QueryError
    function, key, sign, other, _ = match.groups("")
    if (sign, other) == ("-", key):  # A model writes this for the difference between two rows.
        function = sign = other = ""
    term = Term(function, None if key == "*" else table.columns[key], sign, table.columns[other] if other else None)
    kinds = {column.kind for column in (term.column, term.other) if column}
    is_number = kinds == {"number"} or (kinds == {"date"} and sign == "-")
    if not is_number and (sign or function in ("SUM", "AVG") or (function in ("MIN", "MAX") and kinds != {"date"})):
        raise QueryError
    return term


def _grouping(table: Table, key: str) -> Callable[[Row], str]:
    dated = [column for column in table.columns.values() if column.kind == "date"]
    if key not in table.columns and dated:
        length = PERIODS[key]
        return lambda row: str(dated[0].value(row) or "")[:length]
    at = table.columns[key].at
    spellings: dict[str, str] = {}
    return lambda row: spellings.setdefault(row.cells[at].casefold(), row.cells[at])


def _meeting(table: Table, key: str, sign: str, operand: str) -> tuple[str, set[Row]]:
    """A condition in words, and the rows that meet it."""
    literal = operand.removeprefix("'").removesuffix("'").replace("''", "'")
    if key == ANY:
        found = [_equal(table, column, literal.strip("%"), sign == "LIKE") for column in table.columns.values()]
        return f"a cell has {literal.strip('%')}", set().union(*found)
    column = table.columns[key]
    if operand in table.columns and not operand.isdigit():
        other = table.columns[operand]
        if other.kind != column.kind or sign == "LIKE":
            raise QueryError
        compare = {**COMPARISONS, "=": operator.eq, "!=": operator.ne}[sign]
        pairs: dict[Row, Any] = {row: (column.value(row), other.value(row)) for row in table.rows}
        met = {row for row, pair in pairs.items() if None not in pair and compare(*pair)}
        return f"{column.name} {sign} {other.name}", met
    if operand.startswith("AVG(") and (term := _term(table, operand)):
        figures = [value for row in table.rows if isinstance(value := term.value(row), Decimal)]
        literal = f"{sum(figures) / max(1, len(figures)):.4f}"
    if sign in COMPARISONS:
        return f"{column.name} {sign} {literal}", _compared(table, column, COMPARISONS[sign], literal)
    literal = literal.strip("%") if sign == "LIKE" else literal
    rows = _equal(table, column, literal, sign == "LIKE")
    if not rows and any(map(str.isalpha, literal)):  # A small model may look for the right words in the wrong column.
        elsewhere = {each: met for each in table.columns.values() if (met := _equal(table, each, literal, False))}
        if len(elsewhere) != 1:
            raise QueryError
        ((column, rows),) = elsewhere.items()
    verb = {"=": "is", "!=": "is not", "LIKE": "has"}[sign]
    return f"{column.name} {verb} {literal or 'empty'}", set(table.rows) - rows if sign == "!=" else rows


def _compared(table: Table, column: Column, compare: Callable[[Any, Any], bool], literal: str) -> set[Row]:
    """A date is compared as far as the literal goes, so 2024-03 stands for the whole month."""
    cells = {row: value for row in table.rows if (value := column.value(row)) is not None}
    if column.kind == "date" and re.fullmatch(r"\d{4}(-\d\d){0,2}", literal):
        return {row for row, day in cells.items() if compare(str(day)[: len(literal)], literal[: len(str(day))])}
    if column.kind == "number" and (number := values.numbers([literal], {"."})):
        return {row for row, value in cells.items() if compare(value, number[0][literal])}
    raise QueryError


def _equal(table: Table, column: Column, literal: str, loosely: bool) -> set[Row]:
    """Text matches whatever its case and accents. If no cell is the literal, those with words that begin so do."""
    if not literal:
        return {row for row in table.rows if column.value(row) is None}
    if column.kind != "text":
        try:
            return _compared(table, column, operator.eq, literal.rstrip("-"))
        except QueryError:
            pass
    wanted = _plain(literal)
    cells = {cell: _plain(cell) for cell in {row.cells[column.at] for row in table.rows}}
    same = set() if loosely else {cell for cell, plain in cells.items() if plain == wanted}
    beginning = re.compile(rf"(?<![a-z0-9]){re.escape(wanted)}(?![0-9])")
    same = same or {cell for cell, plain in cells.items() if beginning.search(plain)}
    return {row for row in table.rows if row.cells[column.at] in same}


def _plain(text: str) -> str:
    return anyascii(text).lower().replace("'", "")
