"""The open documents as one list of passages, which can be ranked by their words and by their meaning."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from aioverlay.answering.keywords import KeywordIndex
from aioverlay.answering.passages import passages, with_labelled_rows
from aioverlay.core.page import Page

if TYPE_CHECKING:
    from aioverlay.engines.embedder import Embedder

ALL_EMBEDDED = 160  # passages; of more, only those that words have found are ranked by meaning too
CANDIDATES = 24
KEYWORD_WEIGHT = 0.5  # of the best match by words, beside a cosine similarity


class Index:
    """Passages are known by their place in `passages`. The main content of every document comes before any clutter."""

    def __init__(self, documents: Sequence[Page], labelled: bool) -> None:
        view = with_labelled_rows if labelled else str
        main = [(page, each) for page in documents for each in passages(view(page.main_text))]
        clutter = [(page, each) for page in documents for each in passages(view(page.text[len(page.main_text) :]))]
        self.pages, self.main = documents, len(main)
        self.documents = [page for page, _ in main + clutter]
        self.passages = [each for _, each in main + clutter]
        named = len(documents) > 1
        self.texts = [f"{page.label}\n" * named + each.alone for page, each in main + clutter]

    @cached_property
    def keywords(self) -> KeywordIndex:
        return KeywordIndex(self.texts)

    def ranked(self, query: str, embedder: "Embedder | None") -> list[int]:
        """The passages that may bear on the query, the best first. It blocks while it embeds them."""
        by_words = self.keywords.scores(query)
        best = max(by_words.values(), default=0)
        scores = {at: KEYWORD_WEIGHT * score / best for at, score in by_words.items()}
        if embedder:
            everything = range(len(self.texts))
            places = self.keywords.best(query, CANDIDATES) if len(everything) > ALL_EMBEDDED else list(everything)
            places = places or list(everything[:: len(everything) // ALL_EMBEDDED + 1])
            meaning, *vectors = embedder.embed([query, *(self.texts[at] for at in places)])
            for at, vector in zip(places, vectors, strict=True):
                scores[at] = scores.get(at, 0) + float(vector @ meaning)
        return sorted(scores, key=lambda at: -scores[at])


@lru_cache(4)
def index_of(documents: tuple[Page, ...], labelled: bool, /) -> Index:
    return Index(documents, labelled)
