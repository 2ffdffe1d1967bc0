"""Who is being spoken to, and in which language."""

import pytest

from aioverlay.backends.cascade import turns
from aioverlay.language import languages
from aioverlay.language.calls import request_in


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
