"""What a query comes to, as a few lines from which a model words its reply."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from aioverlay.answering.tables.query import Query, QueryError, Term
from aioverlay.answering.tables.table import Row, Table, Value

FEW = 3  # So few rows are all shown, whatever is asked of them.
MOST_TIED = 8
MOST_GROUPS = 24
_NAMES = {"SUM": "Total", "AVG": "Average", "MIN": "Lowest", "MAX": "Highest"}


def result(query: Query) -> tuple[list[str], Sequence[Row]]:
    """The lines that say what was worked out, and the rows that are to be shown under them."""
    table, rows, select, order = query.table, query.rows, query.select, query.order
    where = " and ".join(query.conditions)
    lines = [f"Rows where {where}: {len(rows)}" if where else f"Rows in the table: {len(rows)}"]
    if len(rows) == 1:  # Its own cells answer "how many are in stock", even if the model asked for a count.
        formula = [f"{_name(select)}: {_shown(select, value)}"] if (value := select.value(rows[0])) is not None else []
        return [*formula * bool(select.other), f"The only row where {where}:" if where else "The only row:"], rows
    if not (where or query.group or order or select.function):
        raise QueryError  # That is the whole table.
    if query.group:
        measure = next((term for term in (order, select) if term and term.function), None)
        if measure or not order:
            if select.function == "AVG" and not order and len(set(map(query.group, rows))) == len(rows) > FEW:
                return lines + _summary(select, rows), []  # "Per person", with a row each, is over all of them.
            overall = _summary(select, rows) if select.function == "SUM" and where else []
            return lines[: bool(where)] + _by_group(query, query.group, measure or Term("COUNT")) + overall, []
    if select.function in ("MIN", "MAX"):
        order, query = select, replace(query, descending=select.function == "MAX")
    elif select.function:
        lines[0] += f" (of {len(table.rows)} in the table)" * bool(where and select.function == "COUNT")
        lines += _summary(select, rows)
        if table.stacked and len({row.cells[-1] for row in rows}) > 1:
            lines += _by_group(query, lambda row: row.cells[-1], select)
        return lines, rows if len(rows) <= FEW else []
    if len(rows) == 2 and not order and all(isinstance(select.value(row), Decimal) for row in rows):
        order = select  # Two figures are likely to be compared, and a small model can get even that wrong.
    if not (order and order.column):
        return lines, rows
    ranked = _ranked([(row, order.value(row)) for row in rows], query.descending)
    tied = sum(value == ranked[0][1] for _, value in ranked)
    end = "highest" if query.descending else "lowest"
    if order.column.kind == "date" and not order.other:
        end = "latest" if query.descending else "earliest"
    lines = [*lines[: bool(where)], f"The {end} {_name(order)} is {_shown(order, ranked[0][1])}."]
    wanted = query.limit or (1 if order is select else len(ranked))
    wanted = len(ranked) if len(ranked) <= FEW else wanted
    lines += _difference(order, [value for _, value in ranked])
    lines.append(f"{tied} rows have it:" if tied > wanted else f"The rows, {end} first:")
    return lines, [row for row, _ in ranked[: max(wanted, min(tied, MOST_TIED))]]


def labelled(table: Table, row: Row) -> str:
    cells = ((column.name, row.cells[column.at]) for column in table.columns.values())
    return "- " + "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)


def _summary(term: Term, rows: Sequence[Row]) -> list[str]:
    if term.function != "COUNT":
        missing = sum(term.value(row) is None for row in rows)
        total = f"{_NAMES[term.function]} {_name(term)}: {_shown(term, _aggregate(term, rows))}"
        return [total + f" (rows without a figure: {missing})" * bool(missing)]
    if not term.column:
        return []
    cells = [row.cells[term.column.at] for row in rows if term.value(row) is not None]
    different = list({cell.casefold(): cell for cell in cells}.values())
    listed = f" ({', '.join(different)})" * (0 < len(different) <= MOST_TIED)
    filled = [f"Rows with a {term.column.name}: {len(cells)}"] * (len(cells) < len(rows))
    return filled + [f"Different values of {term.column.name}: {len(different)}{listed}"] * (
        len(different) < len(cells)
    )


def _by_group(query: Query, group: Callable[[Row], str], term: Term) -> list[str]:
    groups: dict[str, list[Row]] = {}
    for row in query.rows:
        groups.setdefault(group(row) or "(empty)", []).append(row)
    ranked = _ranked([(name, _aggregate(term, rows)) for name, rows in groups.items()], query.descending)
    title = "Number of rows" if term.function == "COUNT" else f"{_NAMES[term.function]} {_name(term)}"
    first = "highest" if query.descending else "lowest"
    lines = [f"{title} for each of {len(ranked)} groups, {first} first:"]
    lines += [f"- {name}: {_shown(term, value)}" for name, value in ranked]
    lines += _difference(term, [value for _, value in ranked])
    return lines if len(ranked) <= MOST_GROUPS else [*lines[: MOST_GROUPS // 2], "- …", lines[-1]]


def _difference(term: Term, found: Sequence[Value | None]) -> list[str]:
    """A question that picks out two figures often asks how far apart they are."""
    match found:
        case [Decimal() as first, Decimal() as second]:
            return [f"Difference between the two: {_shown(term, abs(first - second))}"]
    return []


def _ranked(pairs: Sequence[tuple[Any, Value | None]], descending: bool) -> list[tuple[Any, Any]]:
    if not (known := [(item, value) for item, value in pairs if value is not None]):
        raise QueryError
    return sorted(known, key=lambda pair: pair[1], reverse=descending)


def _aggregate(term: Term, rows: Sequence[Row]) -> Value | None:
    found: list[Any] = [value for row in rows if (value := term.value(row)) is not None]
    if term.function == "COUNT":
        return Decimal(len(found if term.column else rows))
    if not found or term.function in ("MIN", "MAX"):
        return (min if term.function == "MIN" else max)(found, default=None)
    return Decimal(sum(found)) / (len(found) if term.function == "AVG" else 1)


def _name(term: Term) -> str:
    return f" {term.sign} ".join(column.name for column in (term.column, term.other) if column)


def _shown(term: Term, value: Value | None) -> str:
    if value is None:
        raise QueryError
    if isinstance(value, str) or term.function == "COUNT":
        return str(value)
    places = max(2, 2 - value.adjusted())
    digits = f"{value:.{places}f}" if term.function == "AVG" or term.sign == "/" else f"{value:f}"
    if term.other and term.other.kind == "date":
        return f"{digits} days"
    units = {column.unit for column in (term.column, term.other) if column} - {"{}"}
    return units.pop().replace("{}", digits) if len(units) == 1 and term.sign != "/" else digits
