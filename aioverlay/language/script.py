"""A document as it is read aloud: its blocks in order, their sentences, its sections and its steps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import groupby, pairwise, takewhile, zip_longest

from aioverlay.core.text import words
from aioverlay.language import languages
from aioverlay.language.markup import unmarked
from aioverlay.language.sentences import sentences

WRAPPED_LINE = 55  # A shorter line was ended on purpose.
MAX_LEAD = 80  # A longer paragraph is no name for the list after it.

_HEADING = re.compile(r"(#{1,6})\s")
_ITEM = re.compile(r"([-*+•]|\d{1,3}[.)])\s")
_MARKER = re.compile(r"(\d{1,3})[.)]\s+")
_BARE_NUMBER = re.compile(r"[\s#*_]*+(\d{1,3})[.):*_]*+$")
_OWN_NUMBER = re.compile(r"[*_]*+(\d{1,3})(?:[.):*_]++\s|\s+[A-ZÀ-Þ])")  # Not an amount, as in "2 cups" or "2.5".
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n(?=[a-z][\w-]* *[:=])(?:.*+\n){1,200}?\1$", re.M)  # YAML or TOML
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
        self.language = language
        label = languages.get(language).forms["step"]
        self._label = re.compile(rf"(?i)[\s#*_-]*+(?:{label}) (\d{{1,3}})\b")
        self.blocks = [self._numbered_once(block) for block in _counted(_blocks(markdown))]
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
            within = section[1:]
            found = self._labelled(section) or self._items(within) or self._paragraphs(within)
            return [self._with_heading(step, within) for step in found]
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

    def number(self, step: range) -> int | None:
        """The number that a step is read with."""
        texts = (self.blocks[index].text for index in step[:2])
        found = (_MARKER.match(text) or self._label.match(text) or _BARE_NUMBER.match(text) for text in texts)
        return next((int(match[1]) for match in found if match), None)

    def _numbered_once(self, block: Block) -> Block:
        """A page may write an item's number as well as have its list count it. The list's is then left out."""
        if not (block.kind is Kind.NUMBERED and (marker := _MARKER.match(block.text))):
            return block
        rest = block.text[marker.end() :]
        own = self._label.match(rest) or _BARE_NUMBER.match(rest) or _OWN_NUMBER.match(rest)
        return replace(block, text=rest) if own and own[1] == marker[1] else block

    def _with_heading(self, step: range, within: range) -> range:
        """A heading among the steps, such as "For the sauce", is read with the step after it."""
        before = step.start - 1
        return range(before, step.stop) if before in within and self.blocks[before].kind is Kind.HEADING else step

    def _labelled(self, within: range) -> list[range]:
        """The blocks that begin like "Step 2", or are just the numbers from 1 up, each with what follows it."""
        starts = [index for index in within if self._label.match(self.blocks[index].text)]
        bare = {index: int(found[1]) for index in within if (found := _BARE_NUMBER.match(self.blocks[index].text))}
        has_list = any(self.blocks[index].kind is Kind.NUMBERED and index not in bare for index in within)
        if not (starts or has_list) and list(bare.values()) == list(range(1, len(bare) + 1)):
            starts = list(bare)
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
        return self._with_paragraphs(items, within) if kind is Kind.NUMBERED else items

    def _with_paragraphs(self, items: Sequence[range], within: range) -> list[range]:
        """What stands between two items that count on belongs to the first. The last has as much as all others had."""
        whole, earlier = [], list[int]()
        for item, after in zip_longest(items, items[1:]):
            following = range(item.stop, after.start if after else within.stop)
            room = len(list(takewhile(lambda index: self.blocks[index].kind is not Kind.HEADING, following)))
            counts_on = after and room == len(following) and self.number(after) == (self.number(item) or 0) + 1
            taken = room if counts_on else min(room, min(earlier, default=0))
            whole.append(range(item.start, item.stop + taken))
            earlier = [min([*earlier, taken])] if counts_on else []
        return whole

    def _paragraphs(self, within: range) -> list[range]:
        return [range(index, index + 1) for index in within if self.blocks[index].kind is Kind.PARAGRAPH]

    def length(self, parts: Sequence[range]) -> int:
        return sum(len(self.blocks[index].text) for part in parts for index in part)


def _blocks(markdown: str) -> Iterator[Block]:
    lines = iter(_FRONT_MATTER.sub("", markdown).split("\n"))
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


def _counted(blocks: Iterator[Block]) -> Iterator[Block]:
    """Markdown lets every item of a list be written "1.", and shows them counted."""
    for (kind, _), group in groupby(blocks, lambda block: (block.kind, block.depth)):
        run = list(group)
        if kind is Kind.NUMBERED and all(block.text.startswith("1.") for block in run):
            run = [replace(block, text=f"{count}{block.text[1:]}") for count, block in enumerate(run, 1)]
        yield from run


def _until(fence: str, lines: Iterator[str]) -> Iterator[str]:
    return takewhile(lambda line: not line.strip().startswith(fence), lines)


def _unwrapped(lines: Sequence[str]) -> str:
    return lines[0] + "".join(
        (" " if len(before) >= WRAPPED_LINE or line[0].islower() else "\n") + line for before, line in pairwise(lines)
    )
