"""Cutting a document, searching it, and fitting it into a model's window."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aioverlay.answering.citing import source_of
from aioverlay.answering.keywords import KeywordIndex
from aioverlay.answering.material import Material
from aioverlay.answering.passages import outline, passages, pieces, with_labelled_rows
from aioverlay.core.page import Page, Source
from aioverlay.language.terms import language_of

TABLE = "| Item | Price | Stock |\n| --- | --- | --- |\n" + "".join(
    f"| thing {n} | {n}.50 | yes |\n" for n in range(80)
)
LINES = ["# Title\n", "\n", "```\n", "| a | b |\n", "| --- | --- |\n", "One. Two three. ", "x" * 70, "- item\n", "二。"]


def words(text):
    return len(text.split())


@given(st.lists(st.sampled_from(LINES), max_size=60).map("".join), st.integers(40, 200))
def test_passages_lose_nothing_and_keep_to_their_size(text, size):
    found = passages(text, size, size // 2)
    assert "".join(each.text for each in found).rstrip() == text.rstrip()
    assert all(len(each.text.strip()) <= size for each in found)


def test_a_passage_knows_its_heading_and_its_table_s_header():
    last = passages(f"# Shop\n\n## Prices\n\n{TABLE}")[-1]
    assert last.alone.startswith("# Prices\n| Item | Price | Stock |\n") and "thing 79" in last.alone
    assert all(piece.startswith("| Item | Price") for piece in pieces(TABLE, 300))


def test_a_comment_in_code_is_no_heading():
    assert passages("```\n# not a title\n" + "x = 1\n" * 200 + "```")[-1].heading == ""


def test_the_cells_of_a_wide_table_get_their_names():
    assert with_labelled_rows(TABLE).startswith("- Item: thing 0; Price: 0.50; Stock: yes\n")
    assert with_labelled_rows(narrow := "| Day | Hours |\n|---|---|\n| Monday | 9 to 5 |") == narrow


def test_an_outline_drops_its_deepest_headings_first():
    text = "# A\n## B\n" + "### detail\n" * 50 + "## C"
    assert outline(text, 100) == "# A\n## B\n## C"


@pytest.mark.parametrize(
    ("texts", "query"),
    [
        (["The rats left.", "The goats were flown out."], "which goat"),
        (["Das ist der Garten.", "Die Häuser sind aus Stein."], "Haus"),
        (["岛上有很多海鸟。", "灯塔高三十八米。"], "灯塔有多高？"),
    ],
)
def test_keywords_are_found_in_other_forms_and_scripts(texts, query):
    assert KeywordIndex(texts).best(query, 5) == [1]


@pytest.mark.parametrize(
    ("text", "language"),
    [("ticket price", "en"), ("Wie hoch ist der Turm?", "de"), ("¿Cuánto cuesta la entrada?", "es"), ("", "en")],
)
def test_the_language_of_a_question(text, language):
    assert language_of(text) == language


def long_page():
    return Page(title="Long", text="\n\n".join(f"## Part {n}\n\n" + f"Words of part {n}. " * 20 for n in range(100)))


def test_a_page_that_fits_is_all_in_the_lead_and_much_clutter_can_wait():
    page = Page(title="Short", text="The article.\n\n" + "Share this. " * 300, clutter_at=14)
    material = Material([page], words, 2000, labelled=True)
    assert material.fits and [part.text for part in material.lead(material.essential)] == ["The article."]
    assert material.excerpt([0, 1], material.essential, 500) == []
    assert "Share this" in material.excerpt([1, 0], material.essential, 500)[0].text
    assert material.lead(material.lead_length)[0].text == page.text


def test_a_long_page_gets_an_outline_and_a_marked_excerpt():
    material = Material([long_page()], words, 2000, labelled=True)
    (excerpt,) = material.excerpt([57], material.lead_length, 600)
    assert not material.fits and "too long to give whole" in material.lead(1)[0].text
    assert excerpt.name == "excerpt from Long" and "[…]\n## Part 57" in excerpt.text and words(excerpt.text) < 620


def test_the_texts_that_cover_most_words_are_a_log_s_unusual_lines():
    lines = [f"Compiling module {n} of 500" for n in range(500)]
    lines[217] = "fatal error: header missing"
    assert KeywordIndex(lines).covering(500) == [0, 217]


def test_an_excerpt_is_never_a_scrap():
    material = Material([long_page()], words, 2000, labelled=True)
    (excerpt,) = material.excerpt([], material.lead_length, 600)
    assert words(excerpt.text) > 450 and "part 99" in excerpt.text


def test_a_reply_cites_its_sentence_and_document():
    mill = Page(title="Mill", text="The mill is old. It grinds rye.\n\nTickets cost 4 pounds.")
    tower = Page(title="Tower", text="The tower is new. Tickets for the tower cost 9 pounds. It has a lift.")
    assert source_of("It costs 9 pounds.", [mill, tower]) == Source("Tower", "Tickets for the tower cost 9 pounds.")
    assert source_of("Paris is the capital of France.", [mill, tower]) is None
