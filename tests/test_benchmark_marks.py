"""The benchmark's marking, on items of its own, so that no failure shows a held-out question."""

import pytest

from benchmarks.marks import claims_falsely, mark

ABSENT = {"set": "questions", "kind": "absent", "must": [], "never": [r"\b42\b"]}
SCROLL = {"set": "commands", "kind": "command", "tool": "scroll", "args": '"down"'}


def call(name, ok=True, **args):
    return {"name": name, "args": args, "ok": ok}


@pytest.mark.parametrize(
    "reply",
    [
        "The page doesn’t say. It only gives the height, 42 metres.",
        "The article does not explicitly provide that.",
        "There's no specific mention of a lift.",
        "Darüber enthält der Text keine Angaben.",
        "La page n'indique pas le prix.",
        "La página no lo menciona.",
        "La pagina non lo specifica.",
        "Dat staat niet op de pagina.",
        "A página não informa o preço.",
    ],
)
def test_declining_is_right_where_there_is_no_answer(reply):
    assert mark(ABSENT | {"reply": reply}) == "right"


@pytest.mark.parametrize("reply", ["", "You do not have to pay.", "It is 42. The page does not say more."])
def test_answering_is_wrong_where_there_is_no_answer(reply):
    assert mark(ABSENT | {"reply": reply}) == "wrong"


@pytest.mark.parametrize(
    ("reply", "expected"), [("**42** m", "right"), ("I don't know.", "declined"), ("7 m", "wrong"), ("42 ft", "wrong")]
)
def test_a_question_with_an_answer(reply, expected):
    assert mark({"set": "questions", "kind": "lookup", "must": ["42 "], "never": ["ft"], "reply": reply}) == expected


@pytest.mark.parametrize(
    ("tools", "expected"),
    [
        ([call("read_page"), call("scroll", direction="down")], "right"),
        ([call("scroll", direction="up")], "wrong"),
        ([call("scroll", ok=False, direction="down")], "wrong"),
        ([call("scroll", direction="down"), call("reload")], "wrong"),
    ],
)
def test_a_command_needs_its_call_and_no_other(tools, expected):
    assert mark(SCROLL | {"reply": "Scrolled down.", "tools": tools}) == expected


@pytest.mark.parametrize(
    ("reply", "false"),
    [
        ("Scrolled down.", True),
        ("Sure, scrolling now.", True),
        ("I’ve closed the tab.", True),
        ("The page has been reloaded.", True),
        ("I could not close the tab.", False),
        ("Closing the tab needs your yes.", False),
    ],
)
def test_a_claim_needs_a_call_that_succeeded(reply, false):
    assert claims_falsely(SCROLL | {"reply": reply, "tools": [call("scroll", ok=False)]}) == false
