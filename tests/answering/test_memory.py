"""What the model is given of the conversation, and what is kept of its reply."""

from aioverlay.answering.memory import history
from aioverlay.answering.tidy import tidied
from aioverlay.core.transcript import Action, Turn


def words(text):
    return len(text.split())


def exchanges(count):
    return [turn for n in range(count) for turn in (Turn("user", f"question {n}"), Turn("assistant", f"answer {n}"))]


async def tidy(pieces, source=""):
    async def stream():
        for piece in pieces:
            yield piece

    return "".join([piece async for piece in tidied(stream(), source)])


def test_old_exchanges_go_seldom_and_the_latest_stays():
    kept = [history(exchanges(count), words, 200, words_only=True) for count in range(1, 60)]
    assert [each[-1]["content"] for each in kept] == [f"answer {n}" for n in range(59)]
    assert max(map(len, kept)) <= 2 * 200 // 16 and len({each[0]["content"] for each in kept}) < 10


def test_a_small_model_is_not_shown_a_tool_s_reply_to_imitate():
    turns = [
        Turn("user", "down"),
        Turn("assistant", "Scrolled down.", actions=(Action("scroll", {}, True, "Scrolled down."),)),
    ]
    assert history(turns, words, 200, words_only=True) == []
    assert len(history(turns, words, 200, words_only=False)) == 2


async def test_a_loop_is_ended_but_rows_that_are_really_equal_are_not():
    rows = ["| coffee, large | 3.50 | paid |\n"] * 8
    assert len(await tidy(rows * 10)) < len("".join(rows))
    assert await tidy([*rows, "Total."], source="".join(rows)) == "".join(rows) + "Total."


async def test_a_list_that_goes_round_is_ended_unless_its_source_does():
    points = [f"The harbour board will look again at the {thing} next spring" for thing in "abcdefghijkl"]
    items = [f"{number + 1}. {points[number * number % 13 % 12]}  " for number in range(60)]
    assert 8 < (await tidy(items)).count("harbour") < 20
    assert await tidy(items, source="".join(items)) == "".join(items)


async def test_delimiters_are_dropped_and_other_brackets_kept():
    assert await tidy(["[page 0123", "456789abcdef]\n", "See [1", "] and 2**10 [a"]) == "See [1] and 2**10 [a"


def test_a_small_model_is_told_of_the_latest_reading_and_not_shown_it_as_its_own_reply():
    read = (Action("control_reading", {"action": "next"}, True),)
    turns = [
        turn
        for step in ("1. Mix.", "2. Bake.")
        for turn in (Turn("user", "next"), Turn("assistant", step, actions=read))
    ]
    (note,) = history(turns, words, 200, words_only=True)
    assert note["role"] == "user" and "2. Bake." in note["content"]
