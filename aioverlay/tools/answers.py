"""Reads the user's answer to a question of consent, in any language of answers.toml."""

import tomllib
from functools import cache
from pathlib import Path

from aioverlay.core.tools import Answer
from aioverlay.tools.matching import words


def answer_in(reply: str) -> Answer | None:
    """What a typed or spoken reply means, or None if it has anything but answers and courtesies. Any no wins."""
    rest, meanings = tuple(words(reply)), set()
    while rest:
        phrase = max((phrase for phrase in _phrases() if rest[: len(phrase)] == phrase), key=len, default=())
        if not phrase:
            return None
        meanings.add(_phrases()[phrase])
        rest = rest[len(phrase) :]
    return next((answer for answer in (Answer.NO, Answer.ALWAYS, Answer.ONCE) if answer in meanings), None)


@cache
def _phrases() -> dict[tuple[str, ...], str]:
    languages = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {
        tuple(words(phrase)): meaning
        for language in languages.values()
        for meaning, phrases in language.items()
        for phrase in phrases
    }
