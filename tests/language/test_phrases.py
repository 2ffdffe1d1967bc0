"""Where a reply is cut for the voice."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aioverlay.language.phrases import MAX_WORDS, Phrases
from aioverlay.language.sentences import sentences

CODE_NOTE = "The code is on the screen."


def cut(pieces, hurry=False):
    phrases, taken = Phrases(), []
    for piece in pieces:
        phrases.add(piece)
        taken += iter(lambda: phrases.take(hurry=hurry), None)
    return taken + list(iter(lambda: phrases.take(final=True), None))


def spoken(text, hurry=False):
    """As it would be spoken if it arrived a character at a time."""
    return [phrase.speech for phrase in cut(text, hurry) if phrase.speech]


@pytest.mark.parametrize(
    "text",
    ["Pi is 3.14 or so.", "Ask Dr. Lee today.", "At 9 a.m. Monday it opens.", "The U.S. Navy runs it.", "By J. Smith."],
)
def test_a_full_stop_is_not_always_the_end(text):
    assert sentences(f"{text} Then more.") == [text, "Then more."]
    assert len(spoken(f"{text} Then more.")) == 2


def test_an_abbreviation_can_end_a_sentence():
    assert sentences("It opens at 9 a.m. The cafe opens later.") == ["It opens at 9 a.m.", "The cafe opens later."]


def test_code_is_left_on_the_screen():
    assert spoken("Run this:\n```sh\nrm -rf build\n```\nThen go.") == ["Run this:", CODE_NOTE, "Then go."]
    assert spoken("```\nnever closed") == [CODE_NOTE]


def test_a_hurried_phrase_ends_where_one_could_breathe():
    assert spoken("The old tower is forty metres tall, and stands on a rock.", hurry=True)[0] == "The old tower,"
    for phrase in spoken("Go to the top of the tower with a guide in the morning.", hurry=True)[:-1]:
        assert phrase.rstrip(",").split()[-1] not in ("the", "of", "with", "a", "in", "to")


def test_a_hurried_cut_never_splits_a_link_or_a_number_from_its_unit():
    assert "http" not in " ".join(spoken("Read [the long guide to all this](https://example.com/x) now.", hurry=True))
    assert any("5 kilometres" in phrase for phrase in spoken("It lies roughly about 5 km from town.", hurry=True))


def test_a_sentence_without_end_is_still_spoken_as_it_comes():
    assert max(len(phrase.split()) for phrase in spoken("word " * 200)) <= MAX_WORDS + 1


WORDS = st.sampled_from(
    ["the", "Tower", "is", "3.14", "Dr.", "tall.", "**old**", "and,", "\n", "`x`", "why?", "#", "-"]
)


@given(st.lists(st.lists(WORDS, max_size=6).map(lambda words: " ".join(words) + " "), max_size=20), st.booleans())
def test_every_word_is_spoken_once_and_in_order(pieces, hurry):
    text, phrases = "".join(pieces), cut(pieces, hurry)
    ends = [phrase.upto for phrase in phrases]
    assert ends == sorted(set(ends)) and not text[ends[-1] if ends else 0 :].strip()
    speech = " ".join(phrase.speech for phrase in phrases)
    assert [speech.count(word) for word in ("Tower", "3.14", "old")] == [
        text.count(w) for w in ("Tower", "3.14", "old")
    ]
    assert not set(speech) & set("*`#")


@given(st.lists(st.text("`*[]()\n .!a1:/h", max_size=8), max_size=20), st.booleans())
def test_any_text_is_used_up(pieces, hurry):
    assert not "".join(pieces)[max([phrase.upto for phrase in cut(pieces, hurry)], default=0) :].strip()
