"""Turns a phrase of Markdown into what a person would say when reading it out."""

import re
import unicodedata

from aioverlay.language import languages
from aioverlay.language.languages import ENGLISH, Language
from aioverlay.language.markup import unmarked

# Other ways to write the symbols that each language names.
_SPELLINGS = {"<=": "≤", ">=": "≥", "!=": "≠", "==": "=", "->": "→", "=>": "→", "<-": "← ", "+/-": "±", "+-": "±"}
_SPELLINGS |= {"⩽": "≤", "⩾": "≥", "≦": "≤", "≧": "≥", "≅": "≈", "≃": "≈", "∼": "≈", "⇒": "→", "➡": "→", "⟶": "→"}
_SPELLINGS |= {"✔": "✓", "✅": "✓", "☑": "✓", "✘": "✗", "❌": "✗", "✕": "✗", "⭐": "★", "⋅": "×", "∗": "×"}
_SPELLINGS |= {"℃": "°C", "℉": "°F", "ºC": "°C", "ºF": "°F", "° C": "°C", "µ": "μ", "‑": "-", "‒": "–", "％": "%"}
_RESPELL = re.compile("|".join(f"{re.escape(old)}{'(?![0-9])' * (old == '<-')}" for old in _SPELLINGS))
_ADDRESS = re.compile(
    r"<?(?:https?://(?:www\.)?|\bwww\.)(?:[^/\s@]{0,200}+@)?([\w.-]{0,253}\w)(?:\S{0,2000}[^\s.,;:!?)])?"
)
_NOT_LATIN = r"[^\W\d_\x00-\u036f\u1e00-\u1eff\u2070-\u218f]"
_GLOSS = re.compile(rf" ?[(（](?:{_NOT_LATIN}|[ ,、・]){{2,80}}+[)）]")
_ALPHABETS = ("GREEK", "CYRILLIC")  # These can be sounded out letter by letter.


def for_the_ear(phrase: str, language: str = ENGLISH) -> str:
    """Empty if there is nothing to say. The time taken grows in step with the phrase, whatever it holds."""
    spoken = languages.get(language)
    text = _ADDRESS.sub(r"\1", unmarked(unicodedata.normalize("NFC", phrase)))
    text = re.sub(r"~~([^~]{1,300}+)~~", rf"{spoken.forms['struck']}: \1,", text)
    text = _RESPELL.sub(lambda match: _SPELLINGS[match[0]], text)
    text = re.sub("[¼-¾⅐-⅞]", lambda match: " " + unicodedata.normalize("NFKC", match[0]), text)
    text = _abbreviations(_other_scripts(text), spoken)
    if re.search(r"[\d²³¹⁰-⁹^°]|\b[IVX]", text):
        text = _numbers(text, spoken)
    text = " ".join(_symbols(text, spoken).split())
    text = re.sub(r",(?=[.,;:!?])", "", re.sub(r" (?=[.,;:!?](?: |$))", "", text))
    return text.strip(", ") if re.search(r"\w", text) else ""


def _numbers(text: str, language: Language) -> str:
    """The order matters: each step takes the digits that a later one would misread."""
    from aioverlay.language import numerals, quantities

    text = numerals.phone_numbers(numerals.dates(numerals.day_ranges(text, language), language))
    text = numerals.times(quantities.durations(quantities.signs_and_ranges(text, language)), language)
    text = quantities.units(quantities.money(quantities.feet_and_inches(text), language), language)
    text = quantities.fractions(quantities.powers(text, language), language)
    text = numerals.roman_numerals(numerals.ordinals(text, language), language)
    return numerals.years_and_codes(text, language)


def _abbreviations(text: str, language: Language) -> str:
    for short, full in language.short.items():
        if short in text:
            text = re.sub(rf"(?<![\w.]){re.escape(short)}(?![^\W\d])", f"{full} ", text)
    text = re.sub(r"\b(?:[A-Z]\.){2,}+(?<![AP]\.M\.)", lambda match: "-".join(match[0].split(".")[:-1]), text)
    return " ".join(text.split())


def _other_scripts(text: str) -> str:
    """A name's own spelling in brackets is passed over, and so is a script that cannot be sounded out."""

    def sounded(match: re.Match[str]) -> str:
        word, name = match[0], unicodedata.name(match[0][0], "")
        if len(word) == 1 and name.startswith("GREEK"):  # It is a symbol, which the voice names.
            return word
        if name.startswith((*_ALPHABETS, "LATIN", "FULLWIDTH", "MATHEMATICAL")):
            from anyascii import anyascii

            return anyascii(word)
        return " "

    return re.sub(f"{_NOT_LATIN}+", sounded, _GLOSS.sub("", text))


def _symbols(text: str, language: Language) -> str:
    def named(match: re.Match[str]) -> str:
        symbol = match[0]
        if name := language.symbols.get(symbol) or language.money.get(symbol, ["", ""])[1]:
            return f" {name} "
        kind = unicodedata.category(symbol)
        if kind in ("Sm", "Sc") and not symbol.isascii():  # Better its English name than a changed meaning.
            return f" {unicodedata.name(symbol).lower().removesuffix(' sign')} "
        if kind in ("Cf", "Mn"):
            return ""
        return " " if kind[0] in "SC" or symbol in "*#\\[]{}_" else symbol

    forms = language.forms
    text = re.sub(r"(?<=[\w)]) \* (?=[\w(−])|(?<=[\w)])\*(?=[\d(])|(?<=\d)\*(?=\w)|(?<=\d) ?[x·] ?(?=\d)", " × ", text)
    text = re.sub(r"(?<=\b[b-z])(?:-(?=\d+\b)| - (?=\w\b|\d))", " − ", text)
    text = re.sub(r"~(?= ?[\w−])(?<![\w~]~)", "≈", text)
    text = re.sub(r"#(?=\d)", f" {forms['number']} ", re.sub(r"(?<=\b[A-G])#", f" {forms['sharp']} ", text))
    text = re.sub(r"<(/?[^\W\d][\w@.-]{0,80}+)>", r" \1 ", text)
    text = re.sub(r"(?<=[^\W\d]{3}) [>›] (?=[A-Z][a-z])|\|", ", ", text)  # A path through menus, or a table's cells.
    return re.sub(r"[^\w\s]|_", named, text)
