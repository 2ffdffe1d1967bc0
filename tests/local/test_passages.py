"""Cutting pages up, for search and for reading whole."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aioverlay.answering.keywords import KeywordIndex
from aioverlay.answering.passages import LONGEST_CHARS, passages
from aioverlay.answering.whole import WholeReader, pieces


def test_a_row_keeps_its_header_and_heading():
    found = passages("# Park\n## Opening hours\n| Day | Hours |\n|---|---|\n| Monday | 9 to 5 |\n| Sunday | closed |")
    assert [(each.heading, each.text) for each in found] == [
        ("Opening hours", "Day: Monday; Hours: 9 to 5\nDay: Sunday; Hours: closed")
    ]


@pytest.mark.parametrize("title", ["The 1998 release\n\n", "The 1998 release: "])
def test_a_title_that_is_not_marked_up_still_heads_its_prose(title):
    found = passages(f"# History\n\n{title}{'It had many more packages than before. ' * 30}")
    assert len(found) > 2 and found[-1].heading == "History - The 1998 release"


def test_code_stays_with_what_introduces_it():
    (found,) = passages("To install it, run:\n\n```\n# not a heading\nmake install\n```")
    assert found.text == "To install it, run:\n# not a heading\nmake install"


def test_hard_wrapped_lines_are_one_paragraph():
    first = "The tower was built of pink granite from the headland, and it"
    assert passages(f"{first}\nstands 38 metres tall.")[0].text == f"{first} stands 38 metres tall."


@given(st.lists(st.sampled_from(["alpha", "Beta.", "gamma:", "\n", "\n\n", "\n- ", "\n```\n", "x" * 900]), max_size=80))
def test_no_word_is_lost_and_no_passage_is_huge(parts):
    text = " ".join(parts)
    found = [each.text for each in passages(text)]
    assert all(len(each) < 2 * LONGEST_CHARS for each in found)
    on_fence_lines = sum(line.count("alpha") for line in text.split("\n") if line.strip().startswith("```"))
    assert "".join(found).count("alpha") >= text.count("alpha") - on_fence_lines


def test_keywords_match_stems_and_prefer_rare_words():
    index = KeywordIndex(["the tower is tall", "the tower keeper kept goats", "the tower shop"])
    assert index.best("Who keeps a goat in the tower?", 1) == [1]


@given(st.text("ab .\n", max_size=400), st.integers(5, 60))
def test_pieces_hold_all_of_a_text(text, size):
    found = pieces(text, size)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(len(piece) <= size for piece in found)


def reader(reply):
    async def ask(prompt):
        prompts.append(prompt)
        yield reply(prompt)

    prompts, progress = [], []
    return WholeReader(ask, lambda text, request: text, 400, progress.append), prompts, progress


LINES = [f"Line number {n} of the text." for n in range(50)]


async def test_a_summary_reads_every_line_and_shows_progress():
    whole, prompts, progress = reader(lambda prompt: "A note.")
    assert [piece async for piece in whole.answer("Summarise this.", "\n".join(LINES))] == ["A note."]
    assert all(line in "".join(prompts) for line in LINES)
    assert progress[-1] == f"Reading part {len(prompts) - 1} of {len(prompts) - 1}"


async def test_a_translation_keeps_the_order_of_its_pieces():
    whole, *_ = reader(str.upper)
    text = "".join([piece async for piece in whole.answer("Translate this.", "\n".join(LINES))])
    assert text.split() == " ".join(LINES).upper().split()


async def test_json_from_each_piece_is_merged():
    whole, *_ = reader(lambda prompt: json.dumps({"title": prompt[:13], "lines": prompt.splitlines()}))
    (result,) = [piece async for piece in whole.as_json("Extract.", "\n".join(LINES), {"type": "object"})]
    assert json.loads(result) == {"title": "Line number 0", "lines": LINES}


async def test_a_list_keeps_only_what_the_text_has():
    whole, *_ = reader(
        lambda prompt: "Here they are:\n1. ann@example.org\n2. 555 0100\n- ann@example.org\nThere are no others."
    )
    assert [piece async for piece in whole.answer("Extract every contact.", "Write to ann@example.org.")] == [
        "- ann@example.org"
    ]
