"""What the model reads of the documents: a lead that stays in its cache, and an excerpt for each question."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from aioverlay.answering.index import Index, index_of
from aioverlay.answering.passages import outline
from aioverlay.answering.versions import differences
from aioverlay.core.page import Page

MAX_CHARS_A_TOKEN = 8  # A longer text is taken not to fit, and is not counted.
PAGE_OVERHEAD = 30  # tokens that name a document and set it apart
SLIGHT_CLUTTER = 200  # tokens; so little is read with the main content
GAP = "[…]"


@dataclass(frozen=True)
class Part:
    """Some or all of a document. `key` is its whole text, and stays the same while more of it is read."""

    name: str
    text: str
    key: str = ""


class Material:
    """Fits the documents into `budget` tokens. With `labelled`, table cells get their columns' names if that fits.

    The lead is `lead_length` passages long. After the first `essential` of them it is clutter, which can wait.
    """

    def __init__(self, documents: Sequence[Page], tokens: Callable[[str], int], budget: int, labelled: bool) -> None:
        self._documents, self._tokens = tuple(documents), tokens
        self._budget = budget - PAGE_OVERHEAD * min(len(documents), 10)
        short = sum(len(page.main_text) for page in documents) < budget * MAX_CHARS_A_TOKEN
        views = [index_of(self._documents, label) for label in dict.fromkeys([labelled, False]) if short]
        fitting = next((view for view in views if self._size(view, range(view.main)) <= self._budget), None)
        self.fits = fitting is not None  # all of the main content
        self.index = index = fitting or index_of(self._documents, labelled)
        everything = range(len(index.passages))
        spare = self._budget - self._size(index, range(index.main)) if self.fits else self._budget
        changed = differences(*documents) if len(documents) == 2 else ""
        size = tokens(changed[: budget * MAX_CHARS_A_TOKEN]) + PAGE_OVERHEAD
        self._changes = [Part("differences", changed)] if changed and size <= min(spare, budget // 4) else []
        if self.fits:
            spare -= size * len(self._changes)
            clutter = everything[index.main :]
            self.lead_length = index.main + len(clutter) * (len(self._within(clutter, spare)) == len(clutter))
            # A model that needs labels is a slow one, for which clutter costs seconds.
            costly = labelled and len(self._within(clutter, SLIGHT_CLUTTER)) < len(clutter)
            self.essential = index.main if costly else self.lead_length
        else:
            first = next((at for at in everything if index.documents[at] is not index.documents[0]), index.main)
            self.essential = self.lead_length = len(self._within(everything[:first], self._budget // 10))

    def lead(self, read: int) -> list[Part]:
        """The first `read` passages, by document."""
        parts = []
        for page in self.index.pages:
            if places := [at for at in range(read) if self.index.documents[at] is page]:
                text = "".join(self.index.passages[at].text for at in places).strip("\n")
                parts.append(Part(self._name(page), text, page.text))
        if self.fits:
            return parts + self._changes * (read >= self.index.main)
        outlines = "\n".join(f"{self._name(page)}:\n{outline(page.main_text, 800)}" for page in self._documents[:10])
        names = "; ".join(page.name for page in self._documents[10:])
        contents = f"{outlines}\n{names}"[: self._budget // 2].strip()
        note = "The input is too long to give whole. You have its outline, its opening, and excerpts for each request."
        return [Part("outline", f"{note}\n{contents}"), *self._changes, *parts]

    def excerpt(self, ranked: Sequence[int], read: int, room: int) -> list[Part]:
        """The best of the passages after the first `read`, in at most `room` tokens, in the documents' own order.

        Where the main content has all been read, clutter comes only if it is the best match of all. Where it has not,
        the room is always filled: if nothing matches, by the ending and by passages from all over.
        """
        index = self.index
        if self.fits and read >= index.main:
            chosen = self._within([at for at in ranked[:1] if at >= read], room)
        else:
            rest = range(read, index.main)
            spread = [rest[step * len(rest) // 64] for step in _SPREAD] if rest else []
            # A comparison needs something of each document, however well one of them matches.
            by_document = {id(index.documents[at]): at for at in reversed(ranked) if at >= read}
            firsts = sorted(by_document.values(), key=ranked.index)[:3]
            order = dict.fromkeys([*firsts, *ranked[:3], *rest[-1:], *ranked[:200], *spread, *rest[:400]])
            chosen = self._within([at for at in order if at >= read], room)
        parts = []
        for page, group in groupby(sorted(chosen), lambda at: index.documents[at]):
            places = list(group)
            texts = [
                index.passages[at].text if at - 1 in places else f"\n{GAP}\n{index.passages[at].alone}\n"
                for at in places
            ]
            parts.append(Part(f"excerpt from {self._name(page)}", "".join(texts).strip("\n")))
        return parts

    def _name(self, page: Page) -> str:
        return page.label if len(self._documents) > 1 else page.name

    def _within(self, places: Iterable[int], room: int) -> list[int]:
        chosen = []
        for at in places:
            if (room := room - self._tokens(self.index.texts[at])) < 0:
                break
            chosen.append(at)
        return chosen

    def _size(self, index: Index, places: Iterable[int]) -> int:
        return self._tokens("".join(index.passages[at].text for at in places))


_SPREAD = sorted(range(64), key=lambda step: f"{step:06b}"[::-1])  # 0, 32, 16, 48, …: any first few are evenly apart
