"""The tools in the user's language: what they say, and the words by which they know an order.

The tools word everything in English. A file in `translations/` gives each sentence in one other language, with {slots}
for what varies. A slot's text is kept as it is, unless the slot has the name of a table, which then translates it.
A sentence that the file lacks stays English. Its `[cues]` add to the English words of `wording`.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aioverlay.core.errors import AioverlayError, ToolError
from aioverlay.core.tools import Tool, ToolResult
from aioverlay.language import languages
from aioverlay.language.languages import ENGLISH
from aioverlay.tools import wording
from aioverlay.tools.matching import words

if TYPE_CHECKING:
    from aioverlay.core.conversation import Conversation

FOLDER = Path(__file__).with_name("translations")
MAX_CHARS = 3000  # A longer line is none of the tools' own sentences.
NUMBERS = ("count", "number")  # These slots take digits only.

_SLOT = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Cues:
    """The words by which consent tells an order from a question or a refusal. `wording` explains each set."""

    pressing: frozenset[str]
    acting: frozenset[str]
    going: frozenset[str]
    sending: frozenset[str]
    sent: frozenset[str]
    joining: frozenset[str]
    lead_ins: frozenset[str]
    looking: frozenset[str]
    adding: frozenset[str]
    denying: frozenset[str]
    doubting: frozenset[str]
    ticking: list[list[str]]
    unticking: list[list[str]]


def language_in(conversation: "Conversation") -> str:
    return languages.of_user(conversation.transcript.turns, conversation.speech.languages)


def translating(tool: Tool, conversation: "Conversation") -> Tool:
    """The tool, with its failures in the user's language, and the first line of its result too if it is built in."""

    async def run(**args: Any) -> str | ToolResult:
        language = language_in(conversation)
        try:
            result = await tool.run(**args)
        except AioverlayError as error:
            raise ToolError(translated(str(error), language)) from error
        if isinstance(result, str):
            return translated(result, language) if tool.builtin else result
        return replace(result, text=translated(result.text, language)) if tool.builtin else result

    return replace(tool, run=run)


def translated(text: str, language: str) -> str:
    """Only the first line is for the user. The rest is the page's, or for the model."""
    line, *rest = text.partition("\n")
    if language == ENGLISH or len(line) > MAX_CHARS:
        return text
    return "".join([_by_table(line, "sentence", language) or line, *rest])


def cues_for(turn: str, language: str) -> Cues:
    """A short order may show its language by its verb alone, so any language counts whose verb the turn has."""
    verbs = set(words(turn)) - cues_in(ENGLISH).acting
    return cues_in(language, *(code for code in languages.CODES if verbs & cues_in(code).acting))


@cache
def cues_in(*codes: str) -> Cues:
    """English is always understood, since people mix it in."""
    others = [code for code in codes if code != ENGLISH]
    asking = [word for code in others for word in languages.get(code).words.question]

    def own(name: str, more: Sequence[str] = ()) -> frozenset[str]:
        return frozenset(words(" ".join([*(_file(code)["cues"][name] for code in others), *more])))

    def phrases(name: str, english: str) -> list[list[str]]:
        return [words(each) for each in ",".join([english, *(_file(code)["cues"][name] for code in others)]).split(",")]

    pressing, denying = wording.PRESSING | own("pressing"), wording.DENYING | own("denying")
    return Cues(
        pressing=pressing,
        acting=wording.ACTING | pressing | own("acting") | own("sending"),
        going=wording.GOING | pressing | own("going"),
        sending=wording.SENDING | own("sending"),
        sent=wording.SENT | wording.FILLERS | own("sent"),
        joining=wording.JOINING | own("joining"),
        lead_ins=wording.LEAD_INS | own("lead_ins"),
        looking=own("looking").union(wording.LOOKING),
        adding=wording.ADDING | own("adding"),
        denying=denying,
        doubting=wording.DOUBTING | denying | own("doubting", asking),
        ticking=phrases("ticking", wording.TICKING),
        unticking=phrases("unticking", wording.UNTICKING),
    )


def _by_table(text: str, table: str, language: str) -> str | None:
    tables = _file(language)
    for pattern, translation in _patterns(table, language):
        if match := pattern.fullmatch(text):
            slots = {
                name: _by_table(part, name, language) if name in tables else part
                for name, part in match.groupdict().items()
            }
            if None not in slots.values():
                return translation.format_map(slots)
    return None


@cache
def _file(language: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((FOLDER / f"{language}.toml").read_text("utf-8"))


@cache
def _patterns(table: str, language: str) -> list[tuple[re.Pattern[str], str]]:
    """The more words of its own a sentence has, the sooner it is tried. One that any text could open comes last."""
    tables = _file(language)

    def rank(english: str) -> tuple[bool, int]:
        opening = _SLOT.match(english)
        return bool(opening and opening[1] not in tables), -len(_SLOT.sub("", english))

    def slot(name: str) -> str:
        """The slot of a table holds only what opens like one of that table's entries."""
        openings = (_SLOT.split(english)[:2] for english in tables.get(name, ()))
        ahead = "|".join(re.escape(text) or r"\d" * (first[0] in NUMBERS) for text, *first in openings)
        return rf"(?P<{name}>\d+)" if name in NUMBERS else f"(?P<{name}>(?={ahead}).+)"

    def pattern(english: str) -> re.Pattern[str]:
        parts = enumerate(_SLOT.split(english))
        return re.compile("".join(slot(part) if at % 2 else re.escape(part) for at, part in parts))

    return [(pattern(english), tables[table][english]) for english in sorted(tables[table], key=rank)]
