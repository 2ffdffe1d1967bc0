"""Finds the passage that a reply rests on."""

from collections.abc import Sequence

from aioverlay.answering.index import index_of
from aioverlay.core.page import Page, Source
from aioverlay.language.sentences import sentences
from aioverlay.language.terms import language_of, terms

CANDIDATES = 5
MIN_SHARE = 0.4  # of the reply's terms that its source has


def source_of(reply: str, documents: Sequence[Page], question: str = "") -> Source | None:
    """The lines or sentences of one passage that have most of the reply's terms, or None if no passage has many."""
    index = index_of(tuple(documents), False)
    language = index.keywords.language
    said = set(terms(" ".join(_content_words(reply)), language))
    asked = set(terms(question, language))

    def found(text: str) -> set[str]:
        return said.intersection(terms(text, language))

    def support(at: int) -> float:
        """What the reply adds to the question counts most."""
        shared = found(index.texts[at])
        return len(shared) + len(shared - asked)

    best = max(index.keywords.best(f"{reply} {question}", CANDIDATES), key=support, default=None)
    if best is None or not (missing := found(index.texts[best])) or len(missing) < MIN_SHARE * len(said):
        return None
    passage = index.passages[best]
    lines = passage.text.strip().split("\n")
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    units = [sentence for line in lines for sentence in sentences(line)]
    chosen: list[int] = []
    while len(chosen) < 2:
        at = max(range(len(units)), key=lambda at: len(found(units[at]) & missing))
        if chosen and len(found(units[at]) & missing) < 2:
            break
        chosen.append(at)
        missing -= found(units[at])
    return Source(index.documents[best].name, " ".join(units[min(chosen) : max(chosen) + 1]))


def _content_words(text: str) -> list[str]:
    """A reply may be in another language than its source, so it loses its own language's stop words first."""
    language = language_of(text)
    return [word for word in text.split() if terms(word, language)]
