"""A document as it is read aloud: its blocks in order, their sentences, its sections and its steps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise, takewhile, zip_longest

from aioverlay.core.text import words
from aioverlay.language import languages
from aioverlay.language.markup import unmarked
from aioverlay.language.sentences import sentences

WRAPPED_LINE = 55  # A shorter line was ended on purpose.
MAX_LEAD = 80  # A longer paragraph is no name for the list after it.

_HEADING = re.compile(r"(#{1,6})\s")
_ITEM = re.compile(r"([-*+•]|\d{1,3}[.)])\s")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_FENCE = re.compile(r"`{3,}+|~{3,}+")


class Kind(Enum):
    HEADING = auto()
    PARAGRAPH = auto()
    BULLET = auto()
    NUMBERED = auto()
    ROW = auto()
    CODE = auto()


_ITEMS = (Kind.BULLET, Kind.NUMBERED)


@dataclass(frozen=True)
class Block:
    kind: Kind
    text: str  # It is Markdown, as the document has it.
    depth: int = 0  # A heading's level, or the indent of anything else.


class Script:
    """A range is of indices into `blocks`."""

    def __init__(self, markdown: str, language: str) -> None:
        self.blocks, self.language = list(_blocks(markdown)), language
        self.whole = range(len(self.blocks))

    def sentences(self, index: int) -> list[str]:
        """Each has the space or line break that leads to it, so that together they make up the text."""
        block = self.blocks[index]
        runs_on = index > 0 and block.kind in (*_ITEMS, Kind.ROW) and self.blocks[index - 1].kind is block.kind
        lead = "\n" if runs_on else "\n\n"
        if block.kind in (Kind.HEADING, Kind.ROW, Kind.CODE):
            return [lead + block.text]
        return [
            (" " if count else "\n" if row else lead + " " * block.depth) + sentence
            for row, line in enumerate(block.text.split("\n"))
            for count, sentence in enumerate(sentences(line, self.language))
        ]

    def titles(self) -> Iterator[tuple[str, int]]:
        """What names a section, and its index: each heading, and each short line that leads to a list."""
        for index, (block, after) in enumerate(zip_longest(self.blocks, self.blocks[1:])):
            leads = block.kind is Kind.PARAGRAPH and len(block.text) <= MAX_LEAD and after and after.kind in _ITEMS
            if leads or block.kind is Kind.HEADING:
                yield unmarked(block.text), index

    def section(self, start: int) -> range:
        """A heading with all that is under it, or a line with its list."""
        title = self.blocks[start]

        def ends(block: Block) -> bool:
            if title.kind is Kind.HEADING:
                return block.kind is Kind.HEADING and block.depth <= title.depth
            return block.kind is Kind.HEADING or not (block.kind in _ITEMS or block.depth)

        return range(start, next((i for i in self.whole[start + 1 :] if ends(self.blocks[i])), len(self.blocks)))

    def steps(self, section: range | None = None) -> list[range]:
        """The steps in a section. With none given, those under a title such as "Method", or else the longest list."""
        if section is not None:
            return self._labelled(section) or self._items(section[1:]) or self._paragraphs(section[1:])
        method = languages.get(self.language).words.method
        for title, index in self.titles():
            if (
                len(named := words(title)) <= 3
                and method.intersection(named)
                and (found := self.steps(self.section(index)))
            ):
                return found
        lists: list[list[range]] = []
        for item in self._items(self.whole, Kind.NUMBERED):
            if not lists or lists[-1][-1].stop != item.start:
                lists.append([])
            lists[-1].append(item)
        return self._labelled(self.whole) or max(lists, key=self.length, default=[])

    def _labelled(self, within: range) -> list[range]:
        """The blocks that begin like "Step 2", each with what follows it."""
        label = re.compile(rf"(?i)[\s#*_-]*+(?:{languages.get(self.language).forms['step']}) \d")
        starts = [index for index in within if label.match(self.blocks[index].text)]
        return [
            range(start, min(after, self._end_of_step(start)))
            for start, after in pairwise([*starts, within.stop])
            if len(starts) > 1
        ]

    def _end_of_step(self, start: int) -> int:
        if self.blocks[start].kind is Kind.HEADING:
            return self.section(start).stop
        return next((i for i in self.whole[start:] if self.blocks[i].kind is Kind.HEADING), len(self.blocks))

    def _items(self, within: range, kind: Kind | None = None) -> list[range]:
        """The outermost items, each with what is indented under it. Numbered ones count before bullets."""
        kind = kind or (Kind.NUMBERED if any(self.blocks[i].kind is Kind.NUMBERED for i in within) else Kind.BULLET)
        items: list[range] = []
        for index in within:
            block, last = self.blocks[index], items[-1] if items and items[-1].stop == index else None
            is_under = last and (block.kind is Kind.CODE or block.depth > self.blocks[last.start].depth)
            if last and is_under and block.kind is not Kind.HEADING:
                items[-1] = range(last.start, index + 1)
            elif block.kind is kind:
                items.append(range(index, index + 1))
        return items

    def _paragraphs(self, within: range) -> list[range]:
        return [range(index, index + 1) for index in within if self.blocks[index].kind is Kind.PARAGRAPH]

    def length(self, parts: Sequence[range]) -> int:
        return sum(len(self.blocks[index].text) for part in parts for index in part)


def _blocks(markdown: str) -> Iterator[Block]:
    lines = iter(markdown.split("\n"))
    kind, held, depth = Kind.PARAGRAPH, list[str](), 0
    for raw in lines:
        line = raw.strip()
        fence, heading, item = _FENCE.match(line), _HEADING.match(line), _ITEM.match(line)
        if len(held) == 1 and kind is Kind.PARAGRAPH and _UNDERLINE.fullmatch(line):
            yield Block(Kind.HEADING, held.pop(), 1 + "=-".index(line[0]))
            continue
        if held and (fence or heading or item or not line or line[0] == "|"):
            yield Block(kind, _unwrapped(held), depth)
            held = []
        if fence and fence[0] not in line[fence.end() :]:
            yield Block(Kind.CODE, "\n".join([line, *_until(fence[0], lines), fence[0]]))
        elif heading:
            yield Block(Kind.HEADING, line, len(heading[1]))
        elif line.startswith("|"):
            yield Block(Kind.ROW, line)
        elif line:
            if not held:
                kind = (Kind.NUMBERED if line[0].isdigit() else Kind.BULLET) if item else Kind.PARAGRAPH
                depth = len(raw) - len(raw.lstrip())
            held.append(line)
    if held:
        yield Block(kind, _unwrapped(held), depth)


def _until(fence: str, lines: Iterator[str]) -> Iterator[str]:
    return takewhile(lambda line: not line.strip().startswith(fence), lines)


def _unwrapped(lines: Sequence[str]) -> str:
    return lines[0] + "".join(
        (" " if len(before) >= WRAPPED_LINE or line[0].islower() else "\n") + line for before, line in pairwise(lines)
    )
