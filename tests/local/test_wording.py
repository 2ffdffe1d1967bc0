"""What is read from the wording of a turn."""

import pytest

from aioverlay.backends.cascade import intent, turns


@pytest.mark.parametrize(
    "text", ["What is the name of the?", "I want to know about.", "Tell me the height and...", "How much is, um"]
)
def test_a_turn_that_trails_off_is_waited_for(text):
    assert turns.patience(text, None) == turns.patience(text, 0.9) == turns.WHEN_TRAILING_OFF


@pytest.mark.parametrize("text", ["How tall is it?", "What is it made of?", "Tell me about the keeper."])
def test_a_whole_request_is_answered_at_once(text):
    assert turns.patience(text, 0.9) == turns.AFTER_REQUEST


def test_the_model_can_doubt_a_turn_that_looks_whole():
    assert turns.patience("How much does a ticket?", 0.001) > 1


def test_fillers_are_no_words_but_thanks_is():
    assert not any(map(turns.has_words, ["", "...", "Uh-huh.", "Hmm."]))
    assert turns.has_words("Thank you.")


def test_speech_that_resumes_is_joined():
    assert turns.joined("How much is a ticket?", "For children?") == "How much is a ticket for children?"


@pytest.mark.parametrize(
    ("previous", "follow_up", "whole"),
    [
        ("When does it open on Saturdays?", "And on Sundays?", "When does it open on Sundays?"),
        ("When does it open?", "and on Sundays?", "When does it open on Sundays?"),
        ("How much is a ticket for adults?", "What about children?", "How much is a ticket for children?"),
        ("How tall is the tower?", "And the mast?", "How tall is the mast?"),
        ("How tall is the tower?", "And who built it?", "who built it?"),
        ("How tall is the tower?", "Who built it?", "Who built it?"),
    ],
)
def test_a_follow_up_is_made_whole(previous, follow_up, whole):
    assert intent.completed(follow_up, previous) == whole


@pytest.mark.parametrize(
    "text",
    [
        "Summarise this.",
        "Could you translate the page into French?",
        "extract every email address",
        "List all the prices",
        "What are the main points?",
        "write a commit message",
        "Explain this",
        "What is the tone?",
    ],
)
def test_requests_about_everything(text):
    assert intent.wants_whole(text)


@pytest.mark.parametrize(
    "text",
    [
        "How do I translate a string?",
        "Convert 5 miles to km",
        "Who wrote the summary?",
        "Explain the tides",
        "How long should a commit message be?",
        "How do I change the tone?",
    ],
)
def test_requests_that_are_not(text):
    assert not intent.wants_whole(text)


@pytest.mark.parametrize(
    "text", ["When was it built? Answer with the year only.", "In one word, When was it built?", "When was it built?"]
)
def test_words_on_how_to_answer_are_no_part_of_the_question(text):
    assert intent.without_manner(text) == "When was it built?"


def test_a_scrap_of_the_reply_does_not_break_in():
    reply = "There was a dragon who had no gold."
    assert [turns.breaks_in(text, reply) for text in ("Stop.", "Why?", "was a", "Who had")] == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("question", "clock", "live"),
    [
        ("What time is it?", True, False),
        ("Hey, what's today's date?", True, False),
        ("What time is it open?", False, False),
        ("Will it rain tomorrow?", False, True),
        ("What's the weather?", False, True),
        ("How does weather form?", False, False),
        ("What is electric current?", False, False),
        ("How does current relate to the flow rate?", False, False),
        ("Now, what is a heart rate?", False, False),
    ],
)
def test_questions_about_the_present(question, clock, live):
    assert (intent.wants_clock(question), intent.wants_live_facts(question)) == (clock, live)
