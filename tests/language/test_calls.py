"""Who is being spoken to, and in which language."""

import pytest

from aioverlay.backends.cascade import turns
from aioverlay.core.transcript import Turn
from aioverlay.language import languages
from aioverlay.language.calls import request_in
from aioverlay.language.terms import language_of


@pytest.mark.parametrize(
    ("language", "text", "request_"),
    [
        ("en", "Ada, next step.", "next step."),
        ("en", "Hey Ada how long is it?", "how long is it?"),
        ("en", "Ada is it late?", "is it late?"),
        ("en", "Miss Marpel, go on.", "go on."),
        ("en", "How long is it, Ada?", "How long is it?"),
        ("en", "Ada!", ""),
        ("de", "Hallo Ada, lies weiter.", "lies weiter."),
        ("en", "Good morning, Ada, any news?", "any news?"),
        ("en", "Sorry Ada, I missed that.", "I missed that."),
        ("en", "That was too fast, Ada, say it again.", "That was too fast, say it again."),
        ("en", "My boss, Ada, is late.", None),
        ("en", "I saw Tom, Ada, and Ann.", None),
        ("en", "Is Miss Marple, or her niece, in?", None),
        ("en", "No Ada lives here.", None),
        ("en", "Ada is late.", None),
        ("en", "So Ada is late.", None),
        ("en", "Did you call Ada?", None),
        ("en", "Ask Ada, she knows.", None),
        ("en", "Ada's bag is here.", None),
        ("en", "Give it to Ada.", None),
        ("en", "", None),
    ],
)
def test_a_name_calls_only_when_it_is_spoken_to(language, text, request_):
    assert request_in(text, ["Miss Marple", "Ada"], language) == request_


@pytest.mark.parametrize(
    ("left", "right", "enough", "too_little"),
    [
        ("Which train is first", " Ada?", 0.1, 0.01),
        ("Go back a step", " helper.", 0.01, 0.001),
        ("Thanks Ada", " and the sauce?", 0.1, 0.01),
        ("So Ada", " put it on.", 0.1, 0.01),
    ],
)
def test_a_comma_that_was_nearly_written_sets_a_name_off(left, right, enough, too_little):
    assert request_in(left + right, ["Ada", "Helper"], "en", {len(left): enough})
    assert request_in(left + right, ["Ada", "Helper"], "en", {len(left): too_little}) is None


@pytest.mark.parametrize(
    ("setting", "locale", "heard"),
    [(None, "de_DE.UTF-8", ("de", "en")), (None, "C.UTF-8", ("en",)), (None, "ja_JP", ("en",)), ("fr", "de", ("fr",))],
)
def test_the_languages_that_are_heard(setting, locale, heard):
    assert languages.chosen(setting, locale) == heard
    assert sorted(languages.chosen("auto", locale)) == list(languages.CODES)


@pytest.mark.parametrize(
    ("language", "whole", "unfinished"),
    [
        ("de", "Wann macht das Museum auf?", "Wie heißt der?"),
        ("fr", "Quand ouvre le musée ?", "Quel est le nom du ?"),
        ("es", "¿Cuándo abre el museo?", "¿Cuál es el nombre del?"),
        ("it", "Quando apre il museo?", "Qual è il nome del?"),
        ("pt", "Quando abre o museu?", "Qual é o nome do?"),
        ("nl", "Waar gaat dit over?", "Wat is de naam van de?"),
    ],
)
def test_a_turn_waits_for_words_that_must_follow(language, whole, unfinished):
    assert turns.patience(whole, None, language) == turns.AFTER_REQUEST
    assert turns.patience(unfinished, None, language) == turns.WHEN_TRAILING_OFF


@pytest.mark.parametrize("text", ["Define AI", "Summarise World War 2", "List prices, no jargon", "Sage substitute?"])
def test_an_english_word_that_another_language_shares_leaves_a_text_english(text):
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    ("chosen", "said", "language"),
    [
        (["en"], ["Wie viel kostet der Eintritt?"], "de"),
        (["en"], ["Wie viel kostet der Eintritt?", "Kinder?"], "de"),
        (["en"], ["Wie viel kostet der Eintritt?", "Scroll down."], "en"),
        (["en"], ["Find Der Spiegel"], "en"),
        (["en", "nl"], ["Volgende."], "nl"),
        (["it", "en"], [], "it"),
    ],
)
def test_the_users_language_changes_only_on_evidence(chosen, said, language):
    assert languages.of_user([Turn("user", text) for text in said], chosen) == language
