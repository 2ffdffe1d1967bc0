"""Cuts a document's Markdown into passages that can each be understood alone. Nothing is left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt

from aioverlay.language.sentences import sentence_ends

PASSAGE_CHARS = 480
SHORT_CHARS = 200  # A passage as short as this takes in the next paragraph too.
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "lheading", "html_block"])
RULE = re.compile(r"\|[ :|-]*-[ :|-]*")


@dataclass(frozen=True)
class Passage:
    """`text` is a slice of its document. `heading` and `header` are the title and the table's top rows above it."""

    text: str
    heading: str = ""
    header: str = ""

    @property
    def alone(self) -> str:
        """With what it needs of the text before it."""
        return (f"# {self.heading}\n" if self.heading else "") + self.header + self.text.strip("\n")


def passages(markdown: str, size: int = PASSAGE_CHARS, short: int = SHORT_CHARS) -> list[Passage]:
    """Each is at most `size` long. One longer than `short` ends with its paragraph."""
    found: list[Passage] = []
    text = heading = header = last = ""
    above, headings = ("", ""), _headings(markdown)
    for number, line in enumerate(re.findall(r".*\n|.+", markdown)):
        title = headings.get(number)
        opens_block = bool(title) or (bool(line.strip()) and not last.strip())
        if not line.startswith("|"):
            header = ""
        for part in _parts(line, size):
            if text.strip() and (len(text) + len(part) > size or (opens_block and len(text) > short)):
                found.append(Passage(text, *above))
                text = ""
            if not text:
                above = ("" if title else heading, header)
            text, opens_block = text + part, False
        if title:
            heading = title[1][:120]
        elif RULE.fullmatch(line.strip()) and len(last) < size * 2:
            header = last + line
        last = line
    return [*found, Passage(text, *above)] if text.strip() else found


def pieces(markdown: str, size: int) -> list[str]:
    """The whole text in order, in parts to be read one at a time. A part of a table has the table's header."""
    return [each.header + each.text.strip("\n") for each in passages(markdown, size, size * 3 // 4)]


def with_labelled_rows(markdown: str) -> str:
    """Each cell of a wide table stands after its column's name, since a small model loses count of the columns."""
    lines, names = markdown.split("\n"), list[str]()
    labelled = []
    for line, following in pairwise([*lines, ""]):
        if not line.startswith("|"):
            names = []
        elif RULE.fullmatch(following.strip()) and len(cells := cells_of(line)) > 2 and any(cells):
            names = cells
            continue
        elif names and RULE.fullmatch(line.strip()):
            continue
        elif names:
            pairs = zip(names + [""] * line.count("|"), cells_of(line), strict=False)
            line = "- " + "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
        labelled.append(line)
    return "\n".join(labelled)


def outline(markdown: str, limit: int) -> str:
    """The headings, without the deepest levels if there are too many for `limit` characters."""
    headings = _headings(markdown).values()
    for depth in range(6, 1, -1):
        if len(text := "\n".join(f"{'#' * level} {name[:100]}" for level, name in headings if level <= depth)) <= limit:
            return text
    return text[:limit].rpartition("\n")[0]


def _headings(markdown: str) -> dict[int, tuple[int, str]]:
    """Each heading's level and text, by the number of its line."""
    tokens = _BLOCKS.parse(markdown.replace("\r", " ")) if "#" in markdown else []
    return {
        opening.map[0]: (len(opening.markup), inline.content)
        for opening, inline in pairwise(tokens)
        if opening.type == "heading_open" and opening.map
    }


def cells_of(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))]


def _parts(line: str, size: int) -> Iterator[str]:
    """The line if it fits, or else its sentences, or else runs of its words."""
    ends = [0, *sentence_ends(line), len(line)] if len(line) > size else [0, len(line)]
    for start, end in pairwise(ends):
        while end - start > size:
            cut = line.rfind(" ", start + size // 2, start + size) + 1 or start + size
            yield line[start:cut]
            start = cut
        yield line[start:end]
