"""Turns a phrase of Markdown into what a person would say when reading it out."""

import re

_UNITS = {"°F": "degrees Fahrenheit", "°C": "degrees Celsius", "°": "degrees", "km/h": "kilometres an hour"}
_UNITS |= {"mph": "miles an hour", "km": "kilometres", "cm": "centimetres", "mm": "millimetres", "kg": "kilograms"}
_UNITS |= {"KB": "kilobytes", "MB": "megabytes", "GB": "gigabytes", "TB": "terabytes", "ms": "milliseconds"}
_MONEY = {"$": "dollar", "£": "pound", "€": "euro"}
_SHORT = {"Dr.": "Doctor", "Mr.": "Mister", "Mrs.": "Missus", "Prof.": "Professor", "vs.": "versus"}
_SHORT |= {"e.g.": "for example", "i.e.": "that is", "etc.": "et cetera"}


def _any_of(table: dict[str, str]) -> str:
    return "|".join(map(re.escape, table))


def _money(match: re.Match[str]) -> str:
    sign, whole, fraction, scale = match.groups("")
    if len(fraction) == len(".50") and not scale:
        return f"{whole} {_MONEY[sign]}s {fraction[1:].lstrip('0')}"
    return f"{whole}{fraction}{scale} {_MONEY[sign]}{'' if whole + fraction + scale == '1' else 's'}"


def for_the_ear(phrase: str) -> str:
    text = re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", phrase)
    text = re.sub(r"<?(?:https?://(?:www\.)?|\bwww\.)(?:[^/\s@]*@)?([\w.-]*\w)(?:\S*[^\s.,;:!?)])?", r"\1", text)
    text = re.sub(r"(?m)^\s*(?:#+|>+|[-*+•])\s|</?[a-z]+ ?/?>|:?[-=]{3,}:?", " ", text)
    text = re.sub(rf"({_any_of(_MONEY)})(\d[\d,]*\d|\d)(\.\d+)?( (?:thousand|million|billion|trillion))?", _money, text)
    text = re.sub(rf"(?<=\d) ?({_any_of(_UNITS)})(?!\w)", lambda match: f" {_UNITS[match[1]]}", text)
    text = re.sub(rf"(?<!\w)({_any_of(_SHORT)})", lambda match: _SHORT[match[1]], text)
    text = re.sub(
        r"(?<=\d) ?([ap])\.?m\b\.?", lambda match: " ay em" if match[1] == "a" else " pee em", text, flags=re.I
    )
    text = re.sub(r"\b(?:[A-Z]\.){2,}", lambda match: "-".join(match[0].split(".")[:-1]), text)
    text = re.sub(r"(?<=\d) \* (?=\d)", " times ", text).replace("|", ", ").replace("_", " ")
    text = re.sub(r"[*`#~\\\[\]{}<>^\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]", "", text)
    return " ".join(text.split()).strip(", ") if re.search(r"\w", text) else ""
