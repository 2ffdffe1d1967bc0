"""What a model is told so as to write a query: a few worked examples, and the columns of the real tables."""

from collections import Counter
from collections.abc import Mapping

from aioverlay.answering.tables.table import Column, Table
from aioverlay.core.text import one_line

MOST_LISTED, LISTED_CHARS = 12, 160  # A column with no more values than this has them all named.
INSTRUCTION = """\
Turn the user's question about a table into a query, as JSON. Use only the conditions that the question states.

Example table:
day: date, 2021-01-04 to 2021-06-30
buyer: text, like 'Ada Moss', 'Li Wei'
item: 'Rope', 'Tent', 'Lamp'
units: number, like 12
price: number, like 4.50
shipped: date, sometimes ''
sheet: 'north.csv', 'south.csv'

When did Li Wei buy a tent?
{"select": "day", "where": ["buyer = 'Li Wei'", "item = 'Tent'"]}
How many units did we sell?
{"select": "SUM(units)"}
Who paid the highest price, and when?
{"select": "buyer", "order_by": "price DESC", "limit": 1}
How many orders over 20 dollars are not shipped?
{"select": "COUNT(*)", "where": ["price > 20", "shipped = ''"]}
How many lamps were sold in March?
{"select": "SUM(units)", "where": ["item = 'Lamp'", "day = '2021-03'"]}
Earlier: How many lamps were sold in March? 31.
And ropes?
{"select": "SUM(units)", "where": ["item = 'Rope'", "day = '2021-03'"]}
What was the first rope order?
{"select": "*", "where": ["item = 'Rope'"], "order_by": "day ASC", "limit": 1}
Who orders most often?
{"select": "COUNT(*)", "group_by": "buyer"}
Which item sold the most?
{"select": "item", "group_by": "item", "order_by": "SUM(units) DESC"}
What is the value of all the tents?
{"select": "SUM(units * price)", "where": ["item = 'Tent'"]}
Did Ada or Li pay more on average?
{"select": "AVG(price)", "where": ["buyer = 'Ada'", "buyer = 'Li'"], "group_by": "buyer"}
Which branch sold more?
{"select": "SUM(units)", "group_by": "sheet"}
How many different buyers are there?
{"select": "COUNT(buyer)"}
What is the total tax?
{"select": "none"}
Write a note about this file.
{"select": "none"}

The user's table:
"""


def described(tables: Mapping[str, Table]) -> str:
    blocks = []
    for name, table in tables.items():
        lines = [f"{key}: {_described(column, table)}" for key, column in table.columns.items()]
        blocks.append("\n".join([f'"from": "{name}"'] * (len(tables) > 1) + lines))
    return "\n\n".join(blocks)


def _described(column: Column, table: Table) -> str:
    found = [column.value(row) for row in table.rows]
    gaps = ", sometimes ''" * (None in found)
    common = [value for value, _ in Counter(found).most_common() if value is not None]
    if not common:
        return "always ''"
    if column.kind == "date":
        return f"date, {min(map(str, common))} to {max(map(str, common))}{gaps}"
    if column.kind == "number":
        return f"number, like {common[0]}{gaps}"
    quoted = ["'{}'".format(one_line(str(value), 40).replace("'", "")) for value in common[: MOST_LISTED + 1]]
    if len(common) <= MOST_LISTED and len(common) < len(found) and len(listed := ", ".join(quoted)) <= LISTED_CHARS:
        return listed + gaps
    return f"text, like {', '.join(quoted[:2])}{gaps}"
