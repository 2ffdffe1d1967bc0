"""The check on a model's wording of an answer, however that is cut into pieces."""

import pytest

from aioverlay.backends.cascade.grounding import Grounds, grounded
from aioverlay.backends.cascade.quoting import Quote

QUOTE = Quote("The tower", "It opens at 15:00, and has one hundred and ninety steps and 59100 bricks, laid by Ann Roe.")


@pytest.fixture(params=[1, 3, 1000])
def checked(request):
    async def checked(reply, question="How many steps are there?", answer="one hundred and ninety"):
        async def pieces():
            for start in range(0, len(reply), request.param):
                yield reply[start : start + request.param]

        return "".join([piece async for piece in grounded(pieces(), Grounds(question, QUOTE, answer, ""))])

    return checked


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("There are one hundred and ninety steps.", "one hundred and ninety"),
        ("There are 190 steps.", "one hundred and ninety steps"),
        ("Arr! It has 59,100 bricks", "59100"),
        ("It opens at 15.00.", "15:00"),
        ("They were laid by Ann Roe.", "Ann Roe"),
    ],
)
async def test_the_answer_passes_in_any_spelling(checked, reply, answer):
    assert await checked(reply, answer=answer) == reply


@pytest.mark.parametrize(
    "reply",
    [
        "The tower has 19 steps.",
        "Roughly 1900. That is many.",
        "The text does not mention it.",
        "Built by the Harbour Trust, it has 190 steps.",
        "Steps, " * 100,
        "",
    ],
)
async def test_a_reply_that_strays_gives_way_to_the_page(checked, reply):
    shown = await checked(reply)
    assert shown.endswith(QUOTE.reply())
    assert set(shown.removesuffix(QUOTE.reply()).lower().split()) <= {"the", "steps,", "steps,…", "the…"}


async def test_an_invented_figure_after_the_answer_is_never_shown(checked):
    assert "1868" not in await checked("There are 190 steps, which date from 1868.")


async def test_it_ends_with_the_sentence_that_answers(checked):
    assert await checked("There are 190 steps. They are steep.") == "There are 190 steps."
