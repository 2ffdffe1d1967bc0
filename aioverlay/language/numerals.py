"""Numbers that are not read as plain amounts: dates, times, years, codes, ordinals and Roman numerals.

Plain amounts stay as digits, which the voice reads in its own language.
"""

import re
from collections.abc import Iterable
from functools import cache

from babel import Locale
from unicode_rbnf import RbnfEngine

from aioverlay.language.languages import Language

CARDINAL = "spellout-numbering"
_ROMAN = {"I": 1, "V": 5, "X": 10}
_ALONE, _ENDED = r"(?<![\w.,:/])", r"(?![\w/]|[.,:]\d)"
_YEAR = r"(?:1[1-9]|20)\d\d"
_PHONE = re.compile(
    r"(?<![\w.,+-])(?:(?:\+\d{1,3}+|\(\d{2,5}\)|0\d{1,4}+)(?:[ ./-]?\(\d{1,4}\)|[ ./-]\d{1,10}+){1,6}+|\+\d{8,15}+"
    r"|\d{1,5}+(?:-\d{1,7}+){2,6}+|\d{3}[ .]\d{3}[ .]\d{4}|\d\d[1-9]-\d{3}[1-9]|\d{3}-0\d{3})" + _ENDED
)


def any_of(choices: Iterable[str]) -> str:
    """A pattern for the longest of these that fits. With no choices, it matches nothing."""
    return "|".join(map(re.escape, sorted(choices, key=len, reverse=True))) or "(?!)"


@cache
def _engine(code: str) -> RbnfEngine:
    return RbnfEngine.for_language(code)


def spelled(number: int, language: Language, rules: str = CARDINAL) -> str:
    return _engine(language.code).format_number(number, ruleset_names=[rules]).text.replace("\xad", "")


def words_before(match: re.Match[str], count: int = 1) -> list[str]:
    """The last few words before a match, in lower case."""
    return re.findall(r"[\w']+", match.string[max(0, match.start() - 20 * count) : match.start()].lower())[-count:]


@cache
def _months(language: Language) -> list[str]:
    names = Locale.parse(language.locale).months["format"]["wide"]
    return [names[month] for month in range(1, 13)]


def day_ranges(text: str, language: Language) -> str:
    """Between days or months, a dash is a range. Between other words it is a hyphen."""
    locale = Locale.parse(language.locale)
    tables = (table["format"][width] for table in (locale.days, locale.months) for width in ("wide", "abbreviated"))
    name = any_of({name.rstrip(".") for table in tables for name in table.values()})
    return re.sub(rf"(?i)\b({name})\.? ?[-–] ?(?=(?:{name})\b)", rf"\1 {language.forms['range']} ", text)


def dates(text: str, language: Language) -> str:
    months, forms = _months(language), language.forms

    def day(number: str, match: re.Match[str]) -> str:
        usual = language.rules["first_day" if int(number) == 1 else "day"]
        return spelled(int(number), language, language.ordinal_after.get("".join(words_before(match)), usual))

    def day_month(number: str, month: str, match: re.Match[str]) -> str:
        said = forms["day_month"].format(day=day(number, match), month=month)
        return said.removeprefix("".join(words_before(match)) + " ")  # The text may have its own "the".

    def numeric(match: re.Match[str]) -> str:
        first, mark, second, third = match.groups()
        year, month, number = (first, second, third) if len(first) == 4 else (third, second, first)
        if forms["month_day"] and len(first) < 4 and mark != "." and int(number) <= 12 and month != number:
            if int(month) <= 12:  # Writers differ on the order, so the listener gets it as it stands.
                return f"{int(first)}, {int(second)}, {year}"
            month, number = number, month
        if not (re.fullmatch(_YEAR, year) and 1 <= int(month) <= 12 and 1 <= int(number) <= 31):
            return match[0]
        said_year = spelled(int(year), language, language.rules["year"])
        return forms["date"].format(date=day_month(number, months[int(month) - 1], match), year=said_year)

    named, days = any_of(months), r"([12]\d|3[01]|0?[1-9])"
    text = re.sub(rf"{_ALONE}(\d{{4}}|\d\d?)([-./])(\d\d?)\2(\d{{4}}|\d\d?){_ENDED}", numeric, text)
    text = re.sub(rf"{_ALONE}(?<!\d[-–]){days}[.°]? ({named})\b", lambda m: day_month(m[1], m[2], m), text)
    if form := forms["month_day"]:
        text = re.sub(
            rf"\b({named}) {days}{_ENDED}(?![-–]\d)", lambda m: form.format(month=m[1], day=day(m[2], m)), text
        )
    return text


def times(text: str, language: Language) -> str:
    forms = language.forms

    def time(match: re.Match[str]) -> str:
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if match[2] is None and not half:
            return match[0]
        form = forms["time" if minute > 9 else "early_time"] if minute else "{hour}" if half else forms["whole_time"]
        said = form.format(hour=spelled(hour, language, language.rules["hour"]), minute=spelled(minute, language))
        return f"{said} {language.symbols[half.lower() + 'm']}" if half else said

    clock = rf"([01]?\d|2[0-4])(?:(?::|h| h |\.(?=\d\d ?(?:[ap]\.?m|{forms['clock']})\b))([0-5]\d))?"
    ending = rf"(?: ?([apAP])\.?[mM]\b(?:\.(?= [a-z\d]|,))?| ?(?:{forms['clock']})\b|{_ENDED})"
    text = re.sub(_ALONE + clock + ending, time, text)
    return re.sub(r"(?<=\d):(?=\d)", f" {forms['ratio']} ", text)


def _digit_by_digit(code: str) -> str:
    groups = ", ".join(" ".join(group) for group in re.findall(r"\d+", code))
    return f"+ {groups}" if code.startswith("+") else groups


def phone_numbers(text: str) -> str:
    def phone(match: re.Match[str]) -> str:
        is_amount = re.fullmatch(r"\+\d{1,3}(?:[ .]\d{3})+", match[0]) and match[0].endswith("000")
        return _digit_by_digit(match[0]) if sum(map(str.isdigit, match[0])) >= 7 and not is_amount else match[0]

    return _PHONE.sub(phone, text)


def years_and_codes(text: str, language: Language) -> str:
    """Call this once amounts with units are spelled, as any bare run of digits that is left may be either."""
    words = language.words
    cues = words.before_year | {month.lower() for month in _months(language)}

    def number(match: re.Match[str]) -> str:
        digits, decade, following = match[1], match[2] or "", (match[3] or "").lower()
        counts = bool(following) and following not in words.grammar
        is_long = len(digits) > 15 or (len(digits) > 6 and not counts and not digits.endswith("000"))
        is_group = re.fullmatch(r"\d\s", match.string[max(0, match.start() - 2) : match.start()]) and len(digits) == 3
        if is_group or (len(digits) < 3 and not decade):
            return match[0]
        if digits[0] == "0" or is_long or (not counts and words.before_code.intersection(words_before(match, 2))):
            return _digit_by_digit(digits) + decade
        if re.fullmatch(_YEAR, digits) and (decade or not counts or cues.intersection(words_before(match))):
            return spelled(int(digits), language, language.rules["year"]) + decade
        return match[0]

    return re.sub(rf"{_ALONE}(\d++)({language.forms['decade']})?{_ENDED}(?= ([^\W\d]+)|)", number, text)


def ordinals(text: str, language: Language) -> str:
    endings, after = language.ordinal_endings, language.ordinal_after

    def dotted(match: re.Match[str]) -> str:
        rules = after.get("".join(words_before(match)))
        return spelled(int(match[1]), language, rules) if rules else match[0]

    def ended(match: re.Match[str]) -> str:
        return spelled(int(match[1]) if match[1].isdigit() else _roman(match[1]), language, endings[match[2]])

    text = re.sub(rf"{_ALONE}(\d{{1,3}})\.(?= \w)", dotted, text)
    return re.sub(rf"{_ALONE}(\d{{1,6}}|[IVX]{{2,6}}|I(?=er))({any_of(endings)})\b", ended, text)


def roman_numerals(text: str, language: Language) -> str:
    """Up to 39, after a name or a word like "chapter". Elsewhere, and above, they are too often initials."""
    words = language.words

    def numeral(match: re.Match[str]) -> str:
        name, number, before = match[1], _roman(match[2]), match[1].lower()
        if name[0].isupper() and (title := "king" if before in words.kings else "queen" * (before in words.queens)):
            rules = language.rules[title] if number <= language.ordinal_rulers else CARDINAL
            return f"{name} {language.forms[title].format(number=spelled(number, language, rules))}"
        is_clear = len(match[2]) > 1 or name[0].isupper()
        if (before in words.numbered and is_clear) or (
            len(match[2]) > 1 and name.istitle() and before not in words.grammar
        ):
            return f"{name} {spelled(number, language)}"
        return match[0]

    return re.sub(r"\b(\w++) (?=[IVX])(X{0,3}(?:IX|IV|V?I{0,3}))(?<=[IVX])(?![\w-]|['’][^s])", numeral, text)


def _roman(numeral: str) -> int:
    values = [_ROMAN[letter] for letter in numeral]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
