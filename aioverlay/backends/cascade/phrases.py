"""Cuts a reply that is still arriving into phrases to speak."""

import re
from dataclasses import dataclass

from aioverlay.language.for_the_ear import for_the_ear
from aioverlay.language.grammar_words import BEGINS_PHRASE, NEEDS_MORE
from aioverlay.language.sentences import sentence_ends

FENCE = "```"
CODE_NOTE = "The code is on the screen."
SENTENCE_PAUSE, CLAUSE_PAUSE = 0.25, 0.08
MIN_WORDS, MIN_CHARS = 2, 8  # less would be over before the next phrase was ready
ANY_BREAK_WORDS = 4
MAX_WORDS = 24

_GAP = re.compile(r"(\S+)[^\S\n]+(?=(\S+))")
_JOINED = re.compile(r"(?:\d[\d.,:]*|[A-Za-z.]{1,5}\.)$")  # a number or an abbreviation belongs to the next word


@dataclass(frozen=True)
class Phrase:
    speech: str  # may be empty
    upto: int  # the characters of the reply that have now been spoken for
    pause: float


class Phrases:
    def __init__(self) -> None:
        self._text = ""
        self._start = 0

    def add(self, piece: str) -> None:
        self._text += piece

    def take(self, *, hurry: bool = False, final: bool = False) -> Phrase | None:
        """The next sentence or line, once it is whole. In a `hurry`, as much as ends where one could breathe."""
        rest = self._text[self._start :]
        if not rest.strip():
            return None
        if rest.lstrip().startswith(FENCE):
            close = rest.find(FENCE, rest.index(FENCE) + len(FENCE))
            end = close + len(FENCE) if close >= 0 else len(rest) if final else 0
            return self._cut(end, CODE_NOTE, SENTENCE_PAUSE) if end else None
        stop = re.search(rf"\S\s*?(\n|{FENCE})", rest)
        end = min(next(sentence_ends(rest), len(rest)), stop.start(1) if stop else len(rest))
        if (end < len(rest) or final) and len(rest[:end].split()) <= MAX_WORDS:
            return self._cut(end, for_the_ear(rest[:end]), SENTENCE_PAUSE)
        if (hurry or len(rest[:end].split()) > MAX_WORDS) and (breath := _breath(rest[:end])):
            speech = for_the_ear(rest[:breath])
            return self._cut(breath, speech and f"{speech},", CLAUSE_PAUSE if rest[breath - 1] in ",;:—" else 0)
        return self._cut(end, for_the_ear(rest[:end]), SENTENCE_PAUSE) if end < len(rest) or final else None

    def _cut(self, length: int, speech: str, pause: float) -> Phrase:
        self._start += length
        return Phrase(speech, self._start, pause)


def _breath(text: str) -> int:
    """The best place to break off: after a comma, or else before a word that opens a phrase, or else between words."""
    best = (0, 0)
    for count, gap in enumerate(_GAP.finditer(text), 1):
        before, word, following = text[: gap.end(1)], gap[1], gap[2]
        inside_markup = before.count("[") > before.count("]") or before.count("`") % 2
        if count > MAX_WORDS and best[0]:
            break
        if count < MIN_WORDS or len(before) < MIN_CHARS or inside_markup or _JOINED.match(word):
            continue
        if word[-1] in ",;:—":
            best = (3, gap.end(1))
        elif word.lower() not in NEEDS_MORE:
            best = max(best, (2 if following.lower() in BEGINS_PHRASE else int(count >= ANY_BREAK_WORDS), gap.end(1)))
    return best[1] if best[0] else 0
