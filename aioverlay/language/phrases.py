"""Cuts a reply that is still arriving into phrases to speak."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from aioverlay.language import languages
from aioverlay.language.for_the_ear import for_the_ear
from aioverlay.language.languages import ENGLISH, Words
from aioverlay.language.sentences import sentence_ends

FENCE = "```"
SENTENCE_PAUSE, CLAUSE_PAUSE = 0.25, 0.08
MIN_WORDS, MIN_CHARS = 2, 8  # less would be over before the next phrase was ready
ANY_BREAK_WORDS = 4
MAX_WORDS = 24
SOONEST_WORDS = 6
MAX_CHARS = 1000  # of one phrase, even if it has no gap

_WORD = re.compile(r"\S")
_GAP = re.compile(r"(?<!\S)(\S++)[^\S\n]++(?=(\S+))")
_BELONGS_BACK = re.compile(r"\W|\d|[IVX]+\b")  # How these are said depends on the word before.
_JOINED = re.compile(r"(?:.*\d\.?|[^\w.,;:!?—]+|[A-Za-z.]{1,5}\.)$")  # These belong to the next word.


@dataclass(frozen=True)
class Phrase:
    speech: str  # may be empty
    upto: int  # the characters of the reply that have now been spoken for
    pause: float
    language: str = ENGLISH


class Phrases:
    """The reply is taken to be in the first of `among`, until its own words show it to be in another.

    With a `margin` that may be any language, as in `languages.identify`.
    """

    def __init__(self, among: Sequence[str] = (ENGLISH,), margin: int | None = None) -> None:
        self._among, self._margin = among, margin
        self._language = among[0]
        self._text = ""
        self._start = 0

    def add(self, piece: str) -> None:
        self._text += piece

    def take(self, *, hurry: bool = False, soonest: bool = False, final: bool = False) -> Phrase | None:
        """The next sentence or line, once it is whole. In a `hurry`, as much as ends where one could breathe.

        `soonest` looks for that place in the first few words.
        """
        if not (first := _WORD.search(self._text, self._start)):
            return None
        if self._text.startswith(FENCE, first.start()):
            close = self._text.find(FENCE, first.start() + len(FENCE))
            end = close + len(FENCE) if close >= 0 else len(self._text) if final else 0
            note = languages.get(self._language).messages["code"]
            return self._cut(end - self._start, note, SENTENCE_PAUSE) if end else None
        rest = self._text[self._start : first.start() + MAX_CHARS]
        final = final or len(self._text) > first.start() + MAX_CHARS
        self._language = language = languages.identify(self._text, self._among, self._margin)
        stop = re.search(rf"\S\s*?(\n|{FENCE})", rest)
        end = min(next(sentence_ends(rest, language), len(rest)), stop.start(1) if stop else len(rest))
        if (end < len(rest) or final) and len(rest[:end].split()) <= MAX_WORDS:
            return self._cut(end, for_the_ear(rest[:end], language), SENTENCE_PAUSE)
        words = languages.get(language).words
        if (hurry or len(rest[:end].split()) > MAX_WORDS) and (
            breath := _breath(rest[:end], words, SOONEST_WORDS if soonest else MAX_WORDS)
        ):
            speech = for_the_ear(rest[:breath], language)
            return self._cut(breath, speech and f"{speech},", CLAUSE_PAUSE if rest[breath - 1] in ",;:—" else 0)
        return self._cut(end, for_the_ear(rest[:end], language), SENTENCE_PAUSE) if end < len(rest) or final else None

    def _cut(self, length: int, speech: str, pause: float) -> Phrase:
        self._start += length
        return Phrase(speech, self._start, pause, self._language)


def _breath(text: str, words: Words, limit: int) -> int:
    """The best place to break off: after a comma, or else before a word that opens a phrase, or else between words."""
    joining = words.prepositions | words.conjunctions
    needs_more, begins = joining | words.determiners | words.unfinished, joining | words.auxiliaries | words.question
    best = (0, 0)
    for count, gap in enumerate(_GAP.finditer(text), 1):
        before, word, following = text[: gap.end(1)], gap[1], gap[2]
        inside_markup = before.count("[") > before.count("]") or before.count("`") % 2
        if count > limit and best[0]:
            break
        if count < MIN_WORDS or len(before) < MIN_CHARS or inside_markup or _JOINED.match(word):
            continue
        if word[-1] in ",;:—":
            best = (3, gap.end(1))
        elif word.lower() not in needs_more and not _BELONGS_BACK.match(following):
            best = max(best, (2 if following.lower() in begins else int(count >= ANY_BREAK_WORDS), gap.end(1)))
    return best[1] if best[0] else 0
