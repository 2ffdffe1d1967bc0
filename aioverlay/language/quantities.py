"""Amounts and what is written around them: signs, ranges, fractions, powers, money and units."""

import re
from functools import cache

from babel.numbers import get_currency_name, get_decimal_symbol
from babel.units import format_unit

from aioverlay.language.languages import Language
from aioverlay.language.numerals import any_of, spelled

# International symbols, and the names that CLDR has for their units.
_UNITS = {
    "length": "km:kilometer m:meter cm:centimeter mm:millimeter μm:micrometer nm:nanometer mi:mile ft:foot yd:yard "
    "″:inch ′:foot",
    "area": "km²:square-kilometer m²:square-meter cm²:square-centimeter ft²:square-foot ha:hectare",
    "volume": "m³:cubic-meter cm³:cubic-centimeter l:liter L:liter dl:deciliter cl:centiliter ml:milliliter "
    "mL:milliliter gal:gallon",
    "mass": "kg:kilogram g:gram mg:milligram μg:microgram mcg:microgram lb:pound lbs:pound oz:ounce",
    "duration": "h:hour min:minute s:second ms:millisecond μs:microsecond ns:nanosecond",
    "speed": "km/h:kilometer-per-hour m/s:meter-per-second mph:mile-per-hour",
    "acceleration": "m/s²:meter-per-square-second",
    "temperature": "°C:celsius °F:fahrenheit",
    "digital": "kB:kilobyte KB:kilobyte MB:megabyte GB:gigabyte TB:terabyte Mbit:megabit Gbit:gigabit",
    "frequency": "Hz:hertz kHz:kilohertz MHz:megahertz GHz:gigahertz",
    "power": "W:watt kW:kilowatt MW:megawatt GW:gigawatt mW:milliwatt hp:horsepower",
    "energy": "kWh:kilowatt-hour kcal:kilocalorie kJ:kilojoule",
    "electric": "V:volt mA:milliampere Ω:ohm",
    "pressure": "hPa:hectopascal kPa:kilopascal MPa:megapascal mbar:millibar mmHg:millimeter-ofhg",
    "concentr": "‰:permille",
}
_CURRENCIES = {"$": "USD", "£": "GBP", "€": "EUR", "¥": "JPY", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY"}
_CURRENCIES |= {"US$": "USD", "A$": "AUD", "C$": "CAD", "CA$": "CAD", "NZ$": "NZD", "HK$": "HKD", "R$": "BRL"}
_CURRENCIES |= {code: code for code in (*_CURRENCIES.values(), "CHF", "CNY", "MXN", "SEK", "NOK", "DKK", "PLN")}
_CURRENCY = any_of(_CURRENCIES)
_NUMBER = r"(?<!\d)(?<!\d[.,])(?:\d{1,3}(?: \d{3}){1,5}+(?!\d)|\d++)(?:[.,]\d++)*+"
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "0123456789+−n")


def signs_and_ranges(text: str, language: Language) -> str:
    """Tells the dashes apart. One that means minus becomes "−"."""
    amount = rf"(?:{_CURRENCY})?[.,]?\d"

    def dash(match: re.Match[str]) -> str:
        is_sum = match[2] == " - " and "=" in match.string[max(0, match.start() - 20) : match.end() + 20]
        return f"{match[1]} − " if is_sum else f"{match[1]} {language.forms['range']} "

    text = re.sub(r"(?<![/⁄]\d)(?<=\d)-(?=[1-7][/⁄][2348]\b)", " ", text)  # "1-1/2 cups" is one and a half.
    text = re.sub(rf"(?<!\w)({_CURRENCY})[-−](?=\d)", r"−\1", text)
    text = re.sub(r"(?<![\w.])(\d[\d.]{0,20}+)[eE]([-−+]?\d{1,3})\b", r"\1 × 10^\2", text)
    left = r"(\d(?:[%€]| ?°[CF]?|[a-z]{1,2}| [ap]\.?m\.?)?)"
    text = re.sub(rf"{left}([-–~〜] ?(?=\d⁄)|[-–~〜]| [-–~] )(?=[-−]?{amount})", dash, text)
    return re.sub(rf"(?<![\w)\]%°.!?-])[-–](?={amount})", "−", text)


def fractions(text: str, language: Language) -> str:
    def fraction(match: re.Match[str]) -> str:
        whole, above, below = match.groups()
        if (names := language.fractions.get(below)) and len(above) == 1 and 0 < int(above) < int(below):
            said = names[0] if above == "1" else f"{spelled(int(above), language)} {names[1]}"
        else:
            said = f"{above} {language.forms['over']} {below}"
        is_proper = (len(above), above) < (len(below), below)
        return f"{whole} {language.forms['mixed']} {said}" if whole and is_proper else f"{whole or ''} {said}"

    return re.sub(r"(?<![\w.,/])(?:(\d{1,3}) {1,2})?(\d++)[/⁄](\d++)(?![/\d]|[.,]\d)", fraction, text)


def powers(text: str, language: Language) -> str:
    forms = language.forms

    def power(match: re.Match[str]) -> str:
        exponent = match[1].strip("(){}").replace("-", "−")
        if exponent in ("2", "3") and not match.string[match.start() - 1].isdigit():
            return f" {forms['squared' if exponent == '2' else 'cubed']} "
        return f" {forms['power']} {exponent}{',' if len(exponent) > 2 and match[1][0] in '({' else ''} "

    text = re.sub("[⁰¹²³⁴-⁹⁺⁻ⁿ]+", lambda match: f"^{match[0].translate(_RAISED)}", text)
    text = re.sub(r"(?<=[\w)]) ?\*\* ?(?=\d)(?<=\d\*\*)|(?<=\d) \*\* (?=\d)| \^ ", "^", text)
    text = re.sub(r"(?<=\d)_(?=\d\d?\b)", f" {forms['base']} ", text)
    return re.sub(r"(?<=[\w)\]])\^([-−+]?\w++(?:\.\d++)?|\([^()]{1,40}\)|\{[^{}]{1,40}\})", power, text)


def money(text: str, language: Language) -> str:
    scales = {word: word for word in language.scales.values()} | dict(language.scales)
    point = re.escape(get_decimal_symbol(language.locale))

    def said(match: re.Match[str]) -> str:
        sign, amount, scale = match["sign"], match["amount"], match["scale"]
        code = _CURRENCIES[sign]
        names = language.money.get(sign) or [get_currency_name(code, count, language.locale) for count in (1, 2)]
        if scale:
            words = language.forms["large_amount"].format(amount=f"{amount} {scales[scale]}", currency=names[1])
        else:
            parts = re.fullmatch(rf"(?!0\D)(.+){point}(?:00|([1-9]\d))", amount)
            whole, cents = parts.groups("") if parts else (amount, "")
            words = language.forms["amount"].format(amount=_fixed(whole, language), currency=names[whole != "1"])
            words += f" {cents}" * bool(cents)
        return f" {words}{_per(match, language)}"

    amount = rf"(?P<amount>{_NUMBER})(?: ?(?P<scale>{any_of(scales)})(?![^\W\d]))?"
    per = r"(?P<per> ?/ ?(?=[^\W\d]))?"
    text = re.sub(rf"(?<![^\W\d])(?<!\d )(?<!\d)(?P<sign>{_CURRENCY}) ?{amount}{per}", said, text)
    text = re.sub(rf"{amount} ?(?P<sign>{_CURRENCY})(?!\w){per}", said, text)
    return re.sub(rf"(?<![^\W\d])(?P<sign>{_CURRENCY}) ?{amount}{per}", said, text)


def feet_and_inches(text: str) -> str:
    """Tells their marks from quotation marks, and from the minutes and seconds of an angle."""

    def inches(match: re.Match[str]) -> str:
        if match["quoted"]:
            return match[0]
        if match["angle"]:
            return match[0].replace("′", "'").replace("″", '"')
        return f"{match['feet']} ′ " * bool(match["feet"]) + f"{match['inches']} ″ "

    quoted, angle = r'(?P<quoted>(?<![\w.])["“„][^"“”]{0,300}+["”“]?)', r"(?P<angle>°[ \d.,′″'\"]{1,20}+)"
    length = r"""(?<!\d)(?:(?P<feet>\d\d?)['’′] ?)?(?P<inches>\d{1,3})["”″]"""
    return re.sub(f"{quoted}|{angle}|{length}", inches, text)


def units(text: str, language: Language) -> str:
    table = _unit_table(language)

    def said(match: re.Match[str]) -> str:
        amount, symbol = match["amount"], match["symbol"]
        if symbol in "sLVW" and not match["gap"] and (symbol == "s" or len(amount) > 3):  # "the 1990s", or a model
            return match[0]
        is_part = bool(re.fullmatch(r"\d[/⁄]", match.string[max(0, match.start() - 2) : match.start()]))
        named = _unit_name(table[symbol], amount == "1" or is_part or match["gap"] == "-", language.locale)
        return f"{_fixed(amount, language)} {named}{_per(match, language)}"

    def divisor(match: re.Match[str]) -> str:
        return f"{match[1]} {_unit_name(table[match[2]], True, language.locale)}"

    symbols, ended = any_of(table), r"(?![\w'’])"
    pattern = rf"(?<![^\W\d])(?P<amount>{_NUMBER})(?P<gap>[ -]?)(?P<symbol>{symbols}){ended}(?P<per>/(?=[^\W\d]))?"
    text = re.sub(pattern, said, text)
    text = re.sub(rf"( {language.forms['per']}) ({symbols}){ended}", divisor, text)
    return re.sub("°[CF]\\b", lambda match: " " + _unit_name(table[match[0]], False, language.locale), text)


def durations(text: str) -> str:
    """Hours, minutes and seconds, as a clock or a video shows them."""
    return re.sub(
        r"(?<![\w:])(\d\d?):([0-5]\d):([0-5]\d)(?![\w:])",
        lambda match: "{} h, {} min, {} s".format(*map(int, match.groups())),
        text,
    )


def _per(match: re.Match[str], language: Language) -> str:
    return f" {language.forms['per']} " if match["per"] else ""


def _fixed(amount: str, language: Language) -> str:
    """Spelled, if its digits could later be taken for a year or a code."""
    return spelled(int(amount), language) if amount.isdecimal() and 4 <= len(amount) <= 15 else amount


@cache
def _unit_table(language: Language) -> dict[str, str]:
    pairs = ((kind, *entry.split(":")) for kind, entries in _UNITS.items() for entry in entries.split())
    return {symbol: f"{kind}-{name}" for kind, symbol, name in pairs} | dict(language.units)


@cache
def _unit_name(unit: str, is_one: bool, locale: str) -> str:
    return format_unit(1 if is_one else 2, unit, locale=locale).lstrip("12").strip()
