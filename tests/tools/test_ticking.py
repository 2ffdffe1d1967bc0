"""The state that a request wants for a box."""

import pytest

from aioverlay.tools.ticking import wanted
from aioverlay.tools.translation import cues_for


@pytest.mark.parametrize(
    ("said", "label", "state"),
    [
        ("Tick off milk", "Milk", True),
        ("Take the tick off milk", "Milk", False),
        ("Clear the milk check box", "Milk", False),
        ("Turn off alerts on this page", "Alerts", False),
        ("Click on milk", "Milk", None),
        ("Untick milk and sugar", "Sugar", False),
        ("Untick milk, tick sugar", "Sugar", True),
        ("Click milk and untick sugar", "Milk", None),
        ("I don't want milk, untick it", "Milk", False),
        ("Untick terms and conditions", "Terms and conditions", False),
        ("Tick remove duplicates", "Remove duplicates", True),
        ("Remove duplicates", "Remove duplicates", True),
        ("No milk", "Milk", False),
        ("Yes", "Milk", None),
        ("", "Milk", None),
        ("Wähle Milch aus", "Milch", True),
        ("Wähle Milch ab", "Milch", False),
        ("Décoche le lait", "Lait", False),
        ("Marca la leche", "Leche", True),
        ("Disattiva gli avvisi", "Avvisi", False),
        ("Vink melk uit", "Melk", False),
        ("Desmarque o leite", "Leite", False),
    ],
)
def test_the_words_around_the_label_tell_the_state(said, label, state):
    assert wanted(said, label, cues_for(said, "en")) is state
