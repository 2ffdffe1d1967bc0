"""Tables as people save them, and the queries that are run over them. No model is needed."""

import json
import re
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aioverlay import Conversation, LocalBackend, Page
from aioverlay.answering.tables import prompt, results, values
from aioverlay.answering.tables.grounding import grounded, leans_back
from aioverlay.answering.tables.query import QueryError, resolved, schema
from aioverlay.answering.tables.table import tables_of
from aioverlay.core.schema import Schema
from aioverlay.sources.load import page_from_bytes
from tests.support.openai_server import openai_server, says

ORDERS = """Date,Buyer,Item,Units,Price,Least,Shipped
2024-01-05,Zoë Hart,Rope,2,$4.50,5,2024-01-08
2024-01-20,Omar Diaz,Tent,1,"$1,200.00",1,2024-02-01
2024-02-11,Zoë Hart,Tent pegs,10,$0.25,4,
2024-03-02,Lena Voss,Rope,4,$5.50,3,2024-03-03
2024-03-30,Omar Diaz,Lamp,3,n/a,3,2024-04-02
Total,,,20,,,
"""


def csv(text, name="orders.csv"):
    return page_from_bytes(text.encode(), name)


def run(*pages, **written):
    """The result's lines, and then the rows that it shows."""
    found = resolved(written, tables_of(pages or [csv(ORDERS)])[0])
    lines, rows = results.result(found)
    return "\n".join([*lines, *(results.labelled(found.table, row) for row in rows)])


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["1.234,50 €", "12 €"], ["1234.50", "12"], "{} €"),
        (["$1,200", "$35", "-$4", "($6)"], ["1200", "35", "-4", "-6"], "${}"),
        (["1.200", "800"], ["1200", "800"], "{}"),
        (["1.200", "2.125"], ["1.2", "2.125"], "{}"),
        (["0.125", "3"], ["0.125", "3"], "{}"),
        (["12,5%", "−3%"], ["12.5", "-3"], "{}%"),
        (["CHF 1'250.00", "CHF 9.90"], ["1250", "9.9"], "CHF {}"),
        (["1 250,75", "3"], ["1250.75", "3"], "{}"),
        (["15.75-", "1.5E+03", "１２．５"], ["-15.75", "1500", "12.5"], "{}"),
        (["12,34,567", "1,000"], ["1234567", "1000"], "{}"),
    ],
)
def test_numbers_are_read_as_people_save_them(cells, expected, unit):
    read, found_unit = values.numbers(cells, set())
    assert [read[cell] for cell in cells] == list(map(Decimal, expected)) and found_unit == unit


def test_another_column_settles_what_a_comma_is():
    assert "Total Weight: 3.750" in run(csv("Weight;Price\n1,250;3,50\n2,500;4,10\n"), select="SUM(weight)")


@pytest.mark.parametrize("cells", [["$5", "€6"], ["5 kg", "300 g"], ["1.2M", "900"], ["A12", "A13"], ["1.2.3", "1.4"]])
def test_figures_that_cannot_be_added_are_text(cells):
    assert values.numbers(cells, set()) is None


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["03/04/2024", "25/04/2024"], "2024-04-03"),
        (["03/04/2024", "03/25/2024"], "2024-03-04"),
        (["3.4.24", "5.4.24"], "2024-04-03"),
        (["Mar 4, 2024", "April 5, 2024"], "2024-03-04"),
        (["4 März 2024"], "2024-03-04"),
        (["Mon 4 Mar 2024"], "2024-03-04"),
        (["2024-03-04T09:30:00Z"], "2024-03-04"),
        (["March 2024"], "2024-03"),
        (["03/04/2024", "05/04/2024"], None),
        (["Room 12", "Room 14"], None),
    ],
)
def test_dates_are_read_only_if_the_column_shows_their_order(cells, first):
    assert (values.dates(cells) or {}).get(cells[0]) == first


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("Item,Cost\nA,1\nB,2\nC,4\nGrand total,7", 7),
        ("Item,Cost\nSumme,7\nA,1\nB,2\nC,4", 7),
        ("Land,Cost\nA,1\nB,2\nC,4\nWorld,7", 7),
        ("Area,Shop,Cost\nN,A,1\nN,B,2\nN total,,3\nS,C,4\nS,D,8\nS total,,12\n,,15", 15),
        ("Code,Item,Cost\nx,A,1\ny,B,2\nz,C,7\nw,D,10\n,Subtotal,20\n,Tax,4\n,Total,24", 20),
        ("Item,Cost\nA,1\nB,1\nC,1\nD,3\nE,2", 8),
        ("Film,Genre,Cost\nA,x,1\nB,y,2\nC,x,4\nTotal Eclipse,y,9", 16),
    ],
)
def test_a_row_of_totals_is_not_added_again(text, total):
    assert f"Total Cost: {total}" in run(csv(text), select="SUM(cost)").split("\n")


def test_a_spreadsheet_s_error_is_a_missing_figure():
    assert values.numbers(["#DIV/0!", "2", "3"], set()) == ({"2": 2, "3": 3}, "{}")


def test_units_and_notes_are_not_counted_as_rows():
    page = csv("Name,Town,Age\n,,years\nA,X,1\nB,Y,5\nC,Z,9\nAges are estimates,,\n")
    assert run(page, select="COUNT(*)").startswith("Rows in the table: 3")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ({"select": "COUNT(*)"}, "Rows in the table: 5"),
        ({"select": "SUM(units)", "where": ["buyer = 'zoe'"]}, "Total Units: 12"),
        ({"select": "SUM(units)", "where": ["item = 'Tent'", "item = 'Lamp'"]}, "Total Units: 4"),
        ({"select": "SUM(units)", "where": ["item LIKE '%tent%'"]}, "Total Units: 11"),
        ({"select": "SUM(units)", "where": ["item != 'Rope'"]}, "Total Units: 14"),
        ({"select": "SUM(units)", "where": ["buyer = 'Rope'"]}, "Rows where Item is Rope: 2"),
        ({"select": "SUM(units)", "where": ["date = '2024-03'"]}, "Total Units: 7"),
        ({"select": "SUM(units)", "where": ["date > '2024-01'", "date <= '2024-03-02'"]}, "Total Units: 14"),
        ({"select": "SUM(units * price)"}, "Total Units * Price: $1233.50 (rows without a figure: 1)"),
        ({"select": "AVG(price)", "where": ["price < 100"]}, "Average Price: $3.42"),
        ({"select": "MAX(price)"}, "is $1200.00.\nThe rows, highest first:\n- Date: 2024-01-20"),
        ({"select": "MAX(shipped - date)"}, "12 days"),
        ({"select": "*", "order_by": "date ASC", "limit": 1}, "The earliest Date is 2024-01-05."),
        ({"select": "*", "where": ["units < least"]}, "The only row where Units < Least:"),
        ({"select": "*", "where": ["shipped = ''"]}, "Item: Tent pegs"),
        ({"select": "COUNT(*)", "where": ["any_column = 'Omar Diaz'"]}, "Omar Diaz: 2"),
        ({"select": "item", "where": ["item = 'Rope'", "price = MIN(price)"]}, "The lowest Price is $4.50."),
        ({"select": "COUNT(*)", "where": ["units > AVG(units)"]}, "The only row where Units > 4.0000"),
        ({"select": "units - units", "where": ["item = 'Rope'"]}, "Difference between the two: 2"),
        ({"select": "COUNT(buyer)"}, "Different values of Buyer: 3"),
        ({"select": "SUM(units)", "group_by": "month"}, "- 2024-02: 10\n- 2024-03: 7\n- 2024-01: 3"),
        ({"select": "buyer", "order_by": "SUM(units) DESC"}, "first:\n- Zoë Hart: 12"),
        ({"select": "COUNT(*)", "where": ["item = 'Lamp'"]}, "Units: 3"),
    ],
)
def test_a_query_is_run(written, expected):
    Schema(schema(tables_of([csv(ORDERS)])[0])).check(written)
    assert expected in run(**written)


@pytest.mark.parametrize(
    "written",
    [
        {"select": "none"},
        {"select": "*"},
        {"select": "COUNT(*)", "where": ["units = MAX(units)"]},
        {"select": "SUM(units)", "order_by": "units DESC", "limit": 2},
        {"select": "SUM(tax)"},
        {"select": "SUM(buyer)"},
        {"select": "COUNT(*)", "where": ["buyer = 'Nobody'"]},
        {"select": "COUNT(*)", "where": ["buyer != 'Nobody'"]},
        {"select": "COUNT(*)", "where": ["buyer > 3"]},
        {"select": "__import__('os')"},
    ],
)
def test_a_query_that_does_not_fit_has_no_result(written):
    with pytest.raises(QueryError):
        run(**written)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data())
def test_any_query_that_the_schema_allows_has_a_result_or_is_refused(data):
    fields = schema(tables_of([csv(ORDERS)])[0])["properties"]
    terms, conditions, orders = (
        st.from_regex(field["pattern"], fullmatch=True)
        for field in (fields["select"], fields["where"]["items"], fields["order_by"])
    )
    optional = {"where": st.lists(conditions, max_size=1), "group_by": st.sampled_from(fields["group_by"]["enum"])}
    written = data.draw(st.fixed_dictionaries({"select": terms}, optional=optional | {"order_by": orders}))
    try:
        assert run(**written)
    except QueryError:
        return


def test_a_cell_can_equal_only_a_figure_that_was_asked_about():
    tables, written = tables_of([csv(ORDERS)])[0], {"select": "*", "where": ["price = 1200"]}
    Schema(schema(tables, "What cost $1,200?")).check(written)
    assert list(Schema(schema(tables, "What cost the most?")).errors(written))


@pytest.mark.parametrize(
    ("question", "written", "kept"),
    [
        ("How many ropes were sold?", ["item = 'Rope'", "buyer = 'Omar Diaz'"], ["item = 'Rope'"]),
        ("How many lights were sold?", ["item = 'Lamp'"], ["item = 'Lamp'"]),
        ("How many ropes did Lena Voss buy?", ["item = 'Rope'"], ["item = 'Rope'", "buyer = 'Lena Voss'"]),
        ("How many tent pegs were sold?", ["item = 'Tent pegs'"], ["item = 'Tent pegs'"]),
        ("How many were not ropes?", ["item != 'Rope'"], ["item != 'Rope'"]),
        ("How many were sold?", ["buyer = 'Omar Diaz'"], None),
    ],
)
def test_conditions_are_held_to_the_question(question, written, kept):
    (table,) = tables_of([csv(ORDERS)])[0].values()
    arguments = {"select": "SUM(units)", "where": written}, table, question, "", lambda value: float(value == "Lamp")
    if kept:
        assert grounded(*arguments)["where"] == kept
    else:
        with pytest.raises(QueryError):
            grounded(*arguments)


@pytest.mark.parametrize(
    ("question", "key"),
    [("How many night shifts has Elsa?", "night"), ("Elsa's early ones?", "early"), ("Elsa's shifts?", "any_column")],
)
def test_a_name_is_looked_for_in_the_column_that_was_asked_about(question, key):
    (table,) = tables_of([csv("Week,Early,Late,Night\n1,Elsa,Kofi,Ravi\n2,Ravi,Elsa,Kofi\n3,Kofi,Ravi,Elsa")])[
        0
    ].values()
    written = {"select": "COUNT(*)", "where": ["early = 'Elsa'"]}
    assert grounded(written, table, question, "", lambda _: 0)["where"] == [f"{key} = 'Elsa'"]


@pytest.mark.parametrize(
    ("question", "earlier", "written", "kept"),
    [
        ("And the lamp?", "What does rope cost?", ["item = 'Rope'"], ["item = 'Lamp'"]),
        ("And the lamp?", "What does rope cost?", ["item = 'Rope'", "item = 'Lamp'"], ["item = 'Lamp'"]),
        ("What does everything cost?", "", ["item = 'all'"], []),
        ("And those that are low?", "What does rope cost?", ["units < least"], ["units < least"]),
        ("Rope or lamp?", "", ["item = 'Rope'", "buyer != 'Lamp'"], ["item = 'Rope'", "item = 'Lamp'"]),
        ("What does the lamp cost?", "", ["buyer = 'Nobody'"], ["item = 'Lamp'"]),
        ("Which is dearer, rope or lamp?", "", ["price > least"], ["item = 'Lamp'", "item = 'Rope'"]),
        ("Which rope has units under the least?", "", ["units < least"], ["units < least", "item = 'Rope'"]),
    ],
)
def test_a_value_that_the_query_missed_takes_the_place_of_what_was_not_asked(question, earlier, written, kept):
    (table,) = tables_of([csv(ORDERS)])[0].values()
    assert grounded({"select": "price", "where": written}, table, question, earlier, lambda _: 0)["where"] == kept


def test_long_names_of_columns_keep_the_words_that_tell_them_apart():
    header = ",".join(f"Share of the boats that came into the harbour with {catch}" for catch in ("cod", "crab"))
    (table,) = tables_of([csv(f"{header}\n1,2\n3,4")])[0].values()
    assert [key.split("_")[-1] for key in table.columns] == ["cod", "crab"]


def test_only_a_follow_up_is_given_the_last_exchange():
    assert all(map(leans_back, ["In March?", "And how many were sold in May?", "How many orders did she place?"]))
    assert not leans_back("Which buyer placed the most orders?")


def test_tables_with_one_header_are_stacked_and_kept_apart():
    pages = csv("Item,Cost\nA,1\nB,2\nTotal,3", "may.csv"), csv("Item,Cost\nA,10\nB,20", "june.csv")
    assert re.search(r"Total Cost: 33\n.*\n- june.csv: 30\n- may.csv: 3\n.*: 27$", run(*pages, select="SUM(cost)"))
    assert "Total Cost: 3\n" in run(*pages, select="SUM(cost)", where=["sheet = 'may'"])


def test_a_query_goes_to_the_table_that_has_its_columns():
    pages = csv(ORDERS), csv("Buyer,Age\nZoë Hart,30\nOmar Diaz,50\nLena Voss,40", "people.csv")
    assert '"from": "people_csv"\nbuyer: text' in prompt.described(tables_of(pages)[0])
    assert "Average Age: 40.00" in run(*pages, **{"select": "AVG(age)", "from": "orders_csv"})
    assert run(*pages, **{"select": "COUNT(*)", "from": "people_csv"}).startswith("Rows in the table: 3")


LONG = Page(
    title="Sales", text="| Shop | Sum |\n| --- | --- |\n" + "".join(f"| S{n % 50} | {n} |\n" for n in range(3000))
)


def given_to(request):
    return "\n".join(message["content"] or "" for message in request["messages"])


async def ask(server, *questions):
    async with Conversation(LocalBackend(endpoint=server.url, window=8192), page=LONG) as conversation:
        return [await conversation.ask(question) for question in questions]


async def test_a_served_model_words_a_result_over_a_table_that_does_not_fit():
    query = says(json.dumps({"select": "SUM(sum)", "where": ["shop = 'S7'"]}))
    with openai_server(query, says("It took 88920."), query, says("The same.")) as server:
        reply, _ = await ask(server, "How much did S7 take?", "And how much is that?")
    assert f"Total Sum: {sum(range(7, 3000, 50))}" in given_to(server.asked[1])
    assert reply.text == "It took 88920." and "| S7 | 57 |" in reply.source.passage
    assert "Earlier: How much did S7 take? It took 88920." in given_to(server.asked[2])


@pytest.mark.parametrize(
    "before",
    [
        ['{"select": "none"}'],
        ["No JSON."],
        ['{"select": "*", "where": 3}'],
        ['{"select": "COUNT(*)"}', "The page doesn't say."],
    ],
)
async def test_the_table_is_read_if_no_query_answers(before):
    with openai_server(*map(says, before), says("By reading.")) as server:
        (reply,) = await ask(server, "Who owns S7?")
    assert reply.text == "By reading." and "excerpt from Sales" in given_to(server.asked[-1])
