"""The checks on an answer, however it is cut into pieces."""

import pytest

from aioverlay.backends.local.grounding import BROKEN_OFF, NOT_ON_PAGE, Grounds, grounded

PAGE = "Open 15:00 to noon. Tickets are £12.50. It has one hundred and ninety steps, 59100 bricks and 2 million fans."


@pytest.fixture(params=[1, 3, 1000])
def checked(request):
    async def checked(reply, question="What is there?", sure=True):
        async def pieces():
            for start in range(0, len(reply), request.param):
                yield reply[start : start + request.param]

        return "".join([piece async for piece in grounded(pieces(), Grounds(question, PAGE, "", sure))])

    return checked


@pytest.mark.parametrize("sure", [True, False])
@pytest.mark.parametrize(
    "reply",
    [
        "It opens at 3:00 PM and closes at 12.",
        "It has 190 steps. There are 59,100 bricks, and 2,000,000 fans.",
        "£12.50",
        "You can:\n1. Climb the steps.\n4. Leave.",
    ],
)
async def test_the_page_s_figures_pass_in_any_spelling(checked, reply, sure):
    assert await checked(reply, sure=sure) == reply


@pytest.mark.parametrize("reply", ["The fine is £500.", "It has 19 steps", "It has 1900 steps. That is many."])
async def test_an_invented_figure_is_never_shown(checked, reply):
    assert await checked(reply, sure=False) == NOT_ON_PAGE
    hurried = await checked(reply)
    assert hurried.endswith((NOT_ON_PAGE, BROKEN_OFF)) and not any(map(str.isdigit, hurried))


async def test_a_name_is_checked_when_it_is_the_answer(checked):
    reply = "It was built by the Harbour Trust."
    assert await checked(reply, "Who built it?", sure=False) == NOT_ON_PAGE
    assert await checked(reply, "Who is the Harbour Trust?") == await checked(reply, "What is it?") == reply


async def test_a_doubtful_answer_must_draw_on_its_passages(checked):
    assert (
        await checked("It uses the GTK toolkit. That is free.", "Which toolkit does it use?", sure=False) == NOT_ON_PAGE
    )
    for question, reply in [("What is it made of?", "It is made of red bricks."), ("Is it a toolkit?", "No, never.")]:
        assert await checked(reply, question, sure=False) == reply


async def test_what_came_before_an_invented_figure_is_kept(checked):
    assert await checked("It has 190 steps. It was built in 1868.") == "It has 190 steps."


@pytest.mark.parametrize(
    ("question", "reply", "shown"),
    [
        ("Is it open on Mondays?", "Yes, it is closed on Mondays.", "It is closed on Mondays."),
        ("Is it open on Mondays?", "Yes, it is not open on Mondays.", "It is not open on Mondays."),
        (
            "Is it open in winter?",
            "Yes, it is shut in winter, but open in May.",
            "It is shut in winter, but open in May.",
        ),
        ("Is it open on Mondays?", "Yes, it opens on Monday, at noon.", None),
        ("Is it open on Mondays?", "No, it is closed.", None),
        ("Is it open on Mondays?", "Yes.", None),
        ("Is it open? Say yes or no.", "Yes, it is.", None),
    ],
)
async def test_a_yes_stays_only_if_the_sentence_bears_it_out(checked, question, reply, shown):
    assert await checked(reply, question) == (shown or reply)
