"""Numbers and lengths of time, in figures or in words."""

import re

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_ONES.split())} | {w: n * 10 for n, w in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_IMPLIED = {"once": 1, "single": 1, "first": 1, "twice": 2, "both": 2, "second": 2, "third": 3, "dozen": 12}
_IMPLIED |= {"noon": 12, "midday": 12, "midnight": 12}
_UNITS = {"hour": 3600, "minute": 60, "min": 60, "second": 1, "sec": 1}


def figures(text: str) -> set[str]:
    """Each run of digits, without thousands marks and leading zeros. The "00" of a time or a price is none."""
    return {run.lstrip("0") for run in re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))} - {""}


def stated(text: str) -> set[str]:
    """The figures in which the text's numbers might be repeated: 42 for "forty-two", and 3 for "15:00"."""
    values = {int(hour) % 12 or 12 for hour in re.findall(r"\b([0-2]\d)[:.h][0-5]\d\b", text)}
    total = group = 0
    for word in re.findall(r"\d{1,9}|[^\W\d]+|[.,;]", text.lower()):
        if word in _WORDS:
            group += _WORDS[word]
            values.add(_WORDS[word])
        elif word == "hundred":
            group = (group or 1) * _SCALES[word]
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word != "and" or 0 < group < 100:
            total, group = 0, int(word) if word.isdecimal() else 0
        values |= {group, total + group, _IMPLIED.get(word, 0)}
    return figures(text) | set(re.findall(r"\d+", text)) | set(map(str, values - {0}))


def duration(text: str) -> float | None:
    """The seconds in "2:30", "two and a half minutes", "a minute twenty" and the like."""
    if clock := re.fullmatch(r"(?:(\d+):)?(\d+)[:.](\d\d)", text):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + int(clock[3])
    text = re.sub(r"^(minute|second) (.+)", r"\2 \1", text.lower())
    total, count, unit = 0.0, 0.0, 0
    counted = half = False
    for word in re.findall(r"\d+(?:\.\d+)?|[^\W\d]+", text):
        if word[0].isdigit() or word in _WORDS:
            count += _WORDS[word] if word in _WORDS else float(word)
            counted = True
        elif word == "half":
            half = True
        elif word.removesuffix("s") in _UNITS:
            unit = _UNITS[word.removesuffix("s")]
            total += (count + half / 2 if counted or half else 1) * unit
            count, counted, half = 0, False, False
        elif word not in ("a", "an", "and"):
            return None
    return total + half * unit / 2 + count * unit / 60 if unit else None
