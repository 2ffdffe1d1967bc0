"""The tools speak the user's language, and take orders in it."""

import ast
import re
import tomllib

import pytest

from aioverlay.language import languages
from aioverlay.tools.translation import FOLDER, cues_in, translated

OTHERS = [code for code in languages.CODES if code != "en"]
FORM = """<button onclick="this.after('Gespeichert.')">Speichern</button><button onclick="confirm('Sicher?')">Löschen
</button><input aria-label=Name><p style='margin-top: 300vh'>Ende"""
FOR_THE_MODEL = ("Here is ", "Nothing was done.")


def sentences(code):
    tables = tomllib.loads((FOLDER / f"{code}.toml").read_text("utf-8"))
    return {(name, key): text for name, table in tables.items() if name != "cues" for key, text in table.items()}


def strings_in(node):
    """The strings of some source, with {} for what varies. Docstrings and tools' descriptions are left out."""
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.JoinedStr(parts):
            yield "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in parts)
        case ast.Expr(ast.Constant()) | ast.Call(ast.Name("builtin" | "text")):
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from strings_in(child)


def test_every_sentence_in_the_tools_source_has_a_translation():
    known = [english for _, english in sentences("de")]
    files = [path for path in FOLDER.parent.glob("*.py") if path.stem != "listing"]  # That is a command's output.
    lines = {text.partition("\n")[0] for path in files for text in strings_in(ast.parse(path.read_text("utf-8")))}
    said = [line for line in lines if re.fullmatch(r"[A-Z{].*[.?]", line) and not line.startswith(FOR_THE_MODEL)]
    patterns = {line: ".*".join(map(re.escape, re.split(r"\{\}(?:\.\{\})?", line))) for line in said}
    assert "Closed the tab." in said
    assert [line for line in said if not any(re.search(patterns[line], english) for english in known)] == []


@pytest.mark.parametrize("code", OTHERS)
def test_every_language_has_every_sentence_and_drops_no_slot(code):
    assert sentences(code).keys() == sentences("de").keys()
    for (_, english), text in sentences(code).items():
        assert sorted(re.findall(r"\{\w+\}", text)) == sorted(re.findall(r"\{\w+\}", english)), english
    assert cues_in(code).pressing > cues_in("en").pressing
    assert cues_in(code).pressing.isdisjoint(cues_in(code).doubting)


@pytest.mark.parametrize(
    ("english", "german"),
    [
        ("Opened Account is disabled.\nScrolled down.", "Account is disabled ist geöffnet.\nScrolled down."),
        ("Found sea salt 3 times, and highlighted it.", "Ich habe sea salt 3 Mal gefunden und markiert."),
        ("Found once upon a time twice.", "Ich habe once upon a time zweimal gefunden."),
        ("Moved to 2 minutes 1 second.", "Zu 2 Minuten 1 Sekunde gesprungen."),
        (
            "Clicked Scrolled down, which opened {page}.",
            "Ich habe auf Scrolled down geklickt, und {page} ist geöffnet.",
        ),
        ("Which do you mean: Red, Green or Blue?", "Was meinst du: Red, Green oder Blue?"),
        ("A sentence that no file has.", "A sentence that no file has."),
    ],
)
def test_only_the_tools_own_words_are_translated(english, german):
    assert translated(english, "de") == german
    assert translated(english, "en") == english


async def test_results_and_failures_follow_the_user(showing):
    talk = await showing(FORM)
    assert await talk.says("Scrolle bitte nach unten.", "scroll", direction="down") == "Nach unten gescrollt."
    assert await talk.says("Salz", "find_text", text="Salz") == "Ich habe Salz auf dieser Seite nicht gefunden."
    assert await talk.says("Va en haut de la page.", "scroll", direction="top") == "Voici le haut de la page."
    assert (
        await talk.says("Passe à la suite.", "control_reading", action="next") in languages.get("fr").messages.values()
    )
    assert await talk.says("Scroll down.", "scroll", direction="down") == "Scrolled down."


async def test_an_order_counts_in_the_users_language_and_a_question_does_not(showing):
    talk = await showing(FORM)
    for said in ("Soll ich auf Speichern klicken?", "Speichern, was passiert da?", "Klick auf keinen Fall Speichern."):
        refusal = await talk.says(said, "click", target="Speichern")
        assert refusal == "Du hast nein gesagt, also habe ich es nicht getan.", said
    assert talk.asked == 3 * ['Soll ich auf "Speichern" klicken?']
    done = await talk.says("Klick bitte auf Speichern.", "click", target="Speichern")
    assert done.startswith("Ich habe auf Speichern geklickt. Auf der Seite steht jetzt")
    typed = await talk.says("Schreib Anna in das Feld.", "type_text", target="Name", text="Anna")
    assert typed == "Ich habe Anna in Name eingegeben."
    assert await talk.says("Drück auf Löschen.", "click", target="Löschen") == (
        'Ich habe auf Löschen geklickt. Die Seite zeigt die Meldung "Sicher?" und wartet auf OK oder Cancel.'
    )
    assert len(talk.asked) == 3
