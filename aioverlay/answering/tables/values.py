"""Numbers and dates as people save them. A column is read as a whole, since 1.200 or 03/04/2024 alone is ambiguous."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import cache

from babel import Locale

from aioverlay.language.languages import CODES

MIN_SHARE = 0.9  # of the cells with a digit, which must be read for their column to count as numbers or dates
_CURRENCY = r"[A-Z]{0,2}[$¢-¥\u20a0-\u20c0]|[A-Z]{3}(?= )"
_AMOUNT = re.compile(
    rf"(?P<sign>[-−(]?)\+?(?P<before>{_CURRENCY}|) ?(?P<inner_sign>[-−(]?)(?P<digits>[.,]?\d(?:[\d.,'’ ]{{0,30}}\d)?)"
    r"(?P<exponent>[eE][-+]\d\d?|)(?P<last_sign>-?)\)?(?P<after> ?(?:[^\d()+ -][^\d()]{0,7}|))\)?"
)
_DIGITS = {
    point: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}'’ ]\d\d)*(?:[{group}'’ ]\d{{3}})+)(?:[{point}]\d+)?")
    for point, group in (".,", ",.")
}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~"))}
_DATE = re.compile(r"(?:[^\W\d]+,? )??(\w+)[-/. ]+(\w+)(?:[-/., ]+(\d+))?(?:,?[ T]\d\d?:\d\d.{0,16})?")


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell proves to be decimal ones."""
    amounts = (match["digits"] for match in map(_amount, cells) if match)
    fitting = ([mark for mark, digits in _DIGITS.items() if digits.fullmatch(amount)] for amount in amounts)
    return {marks[0] for marks in fitting if len(marks) == 1}


def numbers(cells: Sequence[str], marks_nearby: set[str]) -> tuple[dict[str, Decimal], str] | None:
    """Each cell's number, and their unit as a pattern such as "${}". None for text, or for several units."""
    amounts = {cell: match for cell in set(cells) if (match := _amount(cell))}
    units = {(match["before"], match["after"]) for match in amounts.values()} - {("", "")}
    scaled = {any(map(str.isalpha, match["after"])) for match in amounts.values()}  # as in 1.2M beside 900
    if len({(before, after.strip()) for before, after in units}) > 1 or len(scaled) > 1 or not _most(cells, amounts):
        return None
    marks = decimal_marks(amounts) or marks_nearby
    # Where nothing settles it, a point that only some cells have, always before three digits, parts the thousands.
    points = {"." in match["digits"] for match in amounts.values()}
    mark = min(marks) if len(marks) == 1 else "," if not marks and points == {True, False} else "."
    found = {cell: _number(match, mark) for cell, match in amounts.items() if _DIGITS[mark].fullmatch(match["digits"])}
    before, after = min(units, default=("", ""))
    return (found, f"{before}{' ' * before.isalpha()}{{}}{after}") if _most(cells, found) else None


def _amount(cell: str) -> re.Match[str] | None:
    return _AMOUNT.fullmatch(cell.translate(_FULL_WIDTH))


def _number(amount: re.Match[str], mark: str) -> Decimal:
    sign = "-" * any(amount.group("sign", "inner_sign", "last_sign"))
    return Decimal(sign + re.sub(rf"[^\d{mark}]", "", amount["digits"]).replace(mark, ".") + amount["exponent"])


def dates(cells: Sequence[str]) -> dict[str, str] | None:
    """Each cell's date in ISO order. None for text, or if nothing tells the days from the months."""
    parts = {cell: match.groups() for cell in set(cells) if (match := _DATE.fullmatch(cell))}
    dotted = any("." in cell for cell in parts)  # Nobody who writes 3.4.2024 puts the month first.
    readings = [
        {cell: iso for cell, each in parts.items() if (iso := _iso(order, each))}
        for order in (("ymd", "dmy") if dotted else ("ymd", "dmy", "mdy"))
    ]
    best = max(readings, key=len)
    ambiguous = any(len(other) == len(best) and other != best for other in readings)
    return best if _most(cells, best) and not ambiguous else None


def _iso(order: str, parts: Sequence[str | None]) -> str | None:
    """Two parts are a month: 2024-03, or March 2024."""
    if not parts[2]:
        order = order.replace("d", "")
    named = {letter: part or "" for letter, part in zip(order, parts, strict=False)}
    year, month, day = named["y"], named["m"].casefold(), named.get("d")
    if len(year) == 2 and order[-1] == "y" and day:
        year = ("20" if year < "69" else "19") + year
    try:
        found = date(int(year), _months().get(month) or int(month), int(day or 1))
    except (ValueError, OverflowError):
        return None
    return found.isoformat()[: 10 if day else 7] if len(year) == 4 else None


@cache
def _months() -> dict[str, int]:
    tables = (Locale(code).months["format"][width] for code in CODES for width in ("wide", "abbreviated"))
    return {name.rstrip(".").casefold(): number for table in tables for number, name in table.items()}


def _most(cells: Sequence[str], read: Iterable[str]) -> bool:
    """Cells such as "n/a", "-" or "#DIV/0!" stand for a missing value, unless they are the greater part."""
    read = set(read)
    count = sum(cell in read for cell in cells)
    others = [cell for cell in cells if cell not in read and any(map(str.isalnum, cell)) and cell[0] != "#"]
    with_digits = count + sum(any(map(str.isdigit, cell)) for cell in others)
    return count > len(others) and count >= MIN_SHARE * with_digits
