"""The few replies that no model words. Each language's data has their text."""

from functools import cache

from aioverlay.language import languages
from aioverlay.language.terms import language_of

NOT_ON_PAGE, CANNOT, CANNOT_HERE, OKAY = NAMES = "not_on_page", "cannot", "cannot_here", "okay"
SKIMMED = "skimmed"  # said after a summary


def in_language_of(request: str, name: str) -> str:
    return languages.get(language_of(request)).messages[name]


@cache
def all_fixed() -> frozenset[str]:
    return frozenset(languages.get(code).messages[name] for code in languages.CODES for name in NAMES)
