"""Which of the page's words are given as an answer."""

import pytest

from aioverlay.answering.passages import passages
from aioverlay.backends.cascade.quoting import likeliest, quote, unframed

HOURS = "| Day | Hours |\n|---|---|\n| Friday | 9 to 5 |\n| Saturday | 9 to 6 |\n| Sunday | noon to 4 |"
FRIDAY, SATURDAY = "Day: Friday; Hours: 9 to 5", "Day: Saturday; Hours: 9 to 6"


def quoted(page, question, answer):
    return quote(likeliest(passages(page), question, answer), question, answer)


@pytest.mark.parametrize(
    ("page", "question", "answer", "text"),
    [
        ("Dogs are welcome. The tower is 38 m tall. Seals rest here.", "How tall?", "38 m", "The tower is 38 m tall."),
        (
            "Gulls fly. The lamp was lit. That was in 1868.",
            "When was the lamp lit?",
            "1868",
            "The lamp was lit. That was in 1868.",
        ),
        ("To build, run:\n\n```\nmake all\n```", "How do I build?", "run", "To build, run:\n```\nmake all\n```"),
        (
            "Any discounts? Charities get 40% off. Ask us.",
            "Is there a discount?",
            "",
            "Any discounts? Charities get 40% off.",
        ),
        ("She grew up poor. She was born in Tromsø.", "Where is she from?", "Troms", "She was born in Tromsø."),
        (HOURS, "When can I come on Saturday?", "9 to 6", SATURDAY),
        ("- Weight 2 kg\n- Noise 72 dB", "How loud is it?", "72 dB", "- Noise 72 dB"),
        ("- Wand\n- Brush", "What is in the box?", "Wand. - Brush", "- Wand\n- Brush"),
    ],
)
def test_a_quote_has_what_is_needed_and_no_more(page, question, answer, text):
    assert quoted(page, question, answer).text == text


def test_a_row_is_not_given_alone_when_the_question_names_another():
    found = quoted(HOURS, "When can I come on Saturday?", "9 to 5")
    assert found.is_list and found.text == f"{FRIDAY}\n{SATURDAY}"


def test_a_question_about_every_row_gets_them_all():
    assert quoted(HOURS, "What are the hours?", "9 to 5").text.count("\n") == 2


def test_a_yes_or_no_is_backed_by_words_about_what_was_asked():
    page = f"# Rules\nThe tower is closed on Mondays.\n# Visits\n{HOURS}"
    assert quoted(page, "Can I come on Saturday?", "closed on Mondays").text == SATURDAY


def test_an_option_s_description_comes_with_its_name():
    reply = quoted("# Options\n## -n\n## --dry-run\nRemove nothing.", "How do I preview?", "Remove nothing").reply()
    assert reply == "Under “-n, --dry-run”, the page says: “Remove nothing.”"


@pytest.mark.parametrize("page", ["It is 38 m tall.", "# height(unit)\nIt is 38 m tall."])
def test_the_model_remembers_a_quote_without_its_marks(page):
    assert unframed(quoted(page, "How tall?", "38 m").reply("38 m")) == "It is 38 m tall."


def test_the_model_is_not_shown_a_quoted_table():
    assert unframed(quoted(HOURS, "What are the hours?", "9 to 5").reply()) == ""
