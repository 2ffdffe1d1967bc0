"""What a page is cut into: blocks of Markdown, and the elements that hold them."""

import re
from dataclasses import dataclass
from itertools import pairwise

_ITEM = re.compile(r" *(?:-|\d+\.|[a-zA-Z]\.|[ivxIVX]+\.) ")


@dataclass(slots=True)
class Block:
    """A paragraph, heading, list item, table or piece of code."""

    text: str
    linked: float = 0  # the share of it that labels links and buttons
    level: int = 0  # of a heading
    leads_away: bool = False  # whether it has a link to another page
    is_button: bool = False
    is_data: bool = False  # a table or code

    @property
    def size(self) -> int:
        """In bytes, so that a Chinese sentence weighs about as much as its translation."""
        return len(self.text.encode(errors="replace"))

    @property
    def words(self) -> str:
        """The text without the mark of a heading, an item or an image."""
        text = self.text.lstrip("#- ")
        return text[8:-1] if text.startswith("(image: ") and text.endswith(")") else text


@dataclass(slots=True, eq=False)
class Region:
    """An element that holds the blocks from `start` up to `end`."""

    tag: str
    role: str
    id: str
    classes: str
    parent: "Region | None"
    start: int
    end: int = 0

    def __contains__(self, index: int | None) -> bool:
        return index is not None and self.start <= index < self.end

    @property
    def span(self) -> slice:
        return slice(self.start, self.end)


def markdown(blocks: list[Block]) -> str:
    texts = ["", *(block.text for block in blocks)]
    return "".join(("\n" if _ITEM.match(a) and _ITEM.match(b) else "\n\n") + b for a, b in pairwise(texts)).strip()
