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
        ("en", "Have you met my colleague, Ada?", None),
        ("fr", "Voici mon amie, Ada.", None),
        ("en", "Where are my keys, Ada?", "Where are my keys?"),
        ("en", "Thanks to Ada, we won.", None),
        ("en", "Ask Ada, what is it?", None),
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
        ("Which train is first", " Ada?", 0.02, 0.005),
        ("Ada", " is it late?", 0.02, 0.005),
        ("So Ada", " put it on.", 0.3, 0.1),
        ("Ada", " read the list.", 0.3, 0.1),
        ("Ada", " is late, is she?", 0.3, 0.1),
        ("Thanks Ada", " and the sauce?", 0.7, 0.3),
        ("Pay Ada", " scroll down.", 0.2, 0.05),
    ],
)
def test_a_comma_that_was_nearly_written_sets_a_name_off(left, right, enough, too_little):
    assert request_in(left + right, ["Ada", "Helper"], "en", {len(left): enough})
    assert request_in(left + right, ["Ada", "Helper"], "en", {len(left): too_little}) is None


@pytest.mark.parametrize(
    ("language", "order", "report"),
    [
        ("en", "Ada find the price.", "Ada found the price."),
        ("de", "Ada lies weiter.", "Ada liest weiter."),
        ("fr", "Ada lis la suite.", "Ada ouvre la porte."),
        ("es", "Ada dime la hora.", "Ada abre la puerta."),
        ("it", "Ada leggi il titolo.", "Ada continua a leggere."),
        ("pt", "Ada leia o texto.", "Ada abre a porta."),
        ("nl", "Ada lees verder.", "Ada leest verder."),
    ],
)
def test_a_verb_that_can_only_be_an_order_needs_no_comma(language, order, report):
    assert request_in(order, ["Ada"], language, {}) == order.removeprefix("Ada ")
    assert request_in(report, ["Ada"], language, {}) is None


def test_speech_that_is_still_going_on_needs_a_clear_call_at_its_start():
    assert request_in("Ada, is it", ["Ada"], "en", {3: 0.8}, whole=False) == "is it"
    for text, breaks in (("Ada, is it", {3: 0.3}), ("Okay, Ada.", {9: 0.9}), ("I saw Tom, Ada.", {9: 0.9})):
        assert request_in(text, ["Ada"], "en", breaks) is not None
        assert request_in(text, ["Ada"], "en", breaks, whole=False) is None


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
