"""The languages that are heard and spoken. Each is one file in `data/`, and en.toml explains the fields."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from aioverlay.core.text import words
from aioverlay.core.transcript import Turn

_DATA = Path(__file__).parent / "data"
CODES = tuple(sorted(path.stem for path in _DATA.glob("*.toml")))
ENGLISH = "en"
AUTO = "auto"
SAMPLE_CHARS = 4000
TURN_MARGIN = 2  # This many more telling words show that a turn is in a language that was not chosen.
TEXT_MARGIN = 3  # The same, for a document or a reply.
TURNS_WEIGHED = 20


@dataclass(frozen=True)
class Words:
    """Closed classes of words, in lower case."""

    question: frozenset[str]
    auxiliaries: frozenset[str]
    prepositions: frozenset[str]
    conjunctions: frozenset[str]
    determiners: frozenset[str]
    pronouns: frozenset[str]
    unfinished: frozenset[str]
    fillers: frozenset[str]
    requests: frozenset[str]
    stoppers: frozenset[str]
    openers: frozenset[str]
    greetings: frozenset[str]
    orders: frozenset[str]
    people: frozenset[str]
    titles: frozenset[str]
    before_number: frozenset[str]
    before_year: frozenset[str]
    before_code: frozenset[str]
    numbered: frozenset[str]
    kings: frozenset[str]
    queens: frozenset[str]
    method: frozenset[str]
    last: frozenset[str]
    totals: frozenset[str]
    pointing: frozenset[str]
    homographs: frozenset[str] = frozenset()

    @cached_property
    def grammar(self) -> frozenset[str]:
        """The words that give a sentence its shape, and say nothing of its subject."""
        joining = self.prepositions | self.conjunctions
        return joining | self.question | self.auxiliaries | self.determiners | self.pronouns

    @cached_property
    def telling(self) -> frozenset[str]:
        """The words that count for this language, when a text's language is told."""
        return self.grammar | self.requests | self.stoppers | self.homographs


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    name: str
    locale: str
    voice: str
    strands_prepositions: bool
    ordinal_rulers: int
    reading_commands: str
    words: Words
    rules: Mapping[str, str]
    forms: Mapping[str, str]
    ordinal_endings: Mapping[str, str]
    ordinal_after: Mapping[str, str]
    fractions: Mapping[str, Sequence[str]]
    money: Mapping[str, Sequence[str]]
    scales: Mapping[str, str]
    units: Mapping[str, str]
    short: Mapping[str, str]
    symbols: Mapping[str, str]
    messages: Mapping[str, str]


@cache
def get(code: str) -> Language:
    data = tomllib.loads((_DATA / f"{code}.toml").read_text("utf-8"))
    classes = {name: frozenset(members.split()) for name, members in data.pop("words").items()}
    return Language(code=code, words=Words(**classes), **data)


def chosen(setting: str | None, locale: str = "") -> tuple[str, ...]:
    """The languages to hear, the likeliest first. With no setting they are the locale's and English."""
    if setting and setting != AUTO:
        return (setting,)
    local = locale[:2].lower() if locale[2:3] in "_-.@" else ""
    usual = (local, ENGLISH) if local in CODES else (ENGLISH,)
    return tuple(dict.fromkeys((*usual, *CODES))) if setting else tuple(dict.fromkeys(usual))


def unchosen_message(spoken: str, heard: Sequence[str]) -> str:
    """For speech in a language that is not being listened for. `spoken` is any language's code."""
    from babel import Locale

    name = Locale(ENGLISH).languages.get(spoken, "another language")
    listening = f"That sounded like {name}, but I am listening for {' and '.join(get(code).name for code in heard)}."
    if spoken in CODES:
        return f"{listening} Use --language {spoken}, or --language auto."
    return f"That sounded like {name}, which is not among the languages that are heard on-device: {', '.join(CODES)}."


def identify(text: str, expected: Sequence[str], margin: int | None = None) -> str:
    """The expected language whose telling words the text uses most, and the earlier in a tie.

    With a `margin`, any other language wins if it leads by that many words.
    """
    among = tuple(dict.fromkeys((*expected, *(CODES if margin else ()))))
    if len(among) == 1:
        return among[0]
    sample = words(text[:SAMPLE_CHARS])
    counts = {code: sum(word in get(code).words.telling for word in sample) for code in among}
    likely, best = max(expected, key=counts.__getitem__), max(among, key=counts.__getitem__)
    return best if margin and counts[best] >= counts[likely] + margin else likely


def of_user(turns: Sequence[Turn], chosen: Sequence[str]) -> str:
    """The language of the user's latest turn. One that shows none, such as a lone name, changes nothing."""
    language = chosen[0]
    for turn in turns[-TURNS_WEIGHED:]:
        if turn.role == "user":
            language = identify(turn.text, (language, *chosen), TURN_MARGIN)
    return language
