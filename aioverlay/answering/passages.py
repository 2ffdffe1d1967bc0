"""Cuts a page's Markdown into passages that can each be understood alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from aioverlay.answering.blocks import blocks
from aioverlay.language.sentences import sentences

PASSAGE_CHARS = 520  # a paragraph's sentences are joined up to this
SHORT_CHARS, JOINED_CHARS = 380, 660  # and so are short paragraphs, and a list or code with its lead
LONGEST_CHARS = 600  # a longer sentence is cut
LEAD_CHARS, TITLED_CHARS = 160, 100

_HEADING = re.compile(r"(#{1,6})\s+(?:(?:\d+\.)+\s+)?(.*)")
_TITLE = re.compile(r"[A-Z\d(][^:·|\n]{2,90}[\w?)]")  # of the prose after it, though not marked as a heading
_RUN_IN = re.compile(r"([A-Z][^:\n]{2,60}): [A-Z]")  # a title on its paragraph's first line


class Kind(Enum):
    SENTENCE = auto()
    ENTRY = auto()  # of a list or a table
    CODE = auto()


@dataclass(frozen=True)
class Part:
    """The least that can be quoted."""

    kind: Kind
    text: str
    gap: str = "\n"  # before it

    @property
    def markdown(self) -> str:
        return f"\n```\n{self.text}\n```" if self.kind is Kind.CODE else self.gap + self.text


@dataclass(frozen=True)
class Passage:
    heading: str
    parts: tuple[Part, ...]

    @cached_property
    def text(self) -> str:
        return "".join(part.gap + part.text for part in self.parts).strip()

    @property
    def labelled(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text

    @property
    def is_boilerplate(self) -> bool:
        return self.heading == "Navigation" or "©" in self.text


def passages(markdown: str) -> list[Passage]:
    found: list[Passage] = []
    lead: tuple[Part, ...] = ()
    for heading, kind, text in _titled(markdown):
        parts = tuple(_parts(kind, text))
        if not found or found[-1].heading != heading:
            lead = ()
        if found and found[-1].heading == heading and _belongs(kind, text, found[-1].text):
            found[-1] = Passage(heading, found[-1].parts + parts)
        else:
            found += [Passage(heading, lead * (kind in ("item", "code")) + group) for group in _grouped(parts)]
        if kind == "paragraph":
            lead = () if text.endswith((".", "!", "?")) else (_ending(parts[-1]),)
    headings = (match[2] for line in markdown.split("\n") if (match := _HEADING.match(line.strip())))
    return list(
        dict.fromkeys(found or [Passage("", (Part(Kind.SENTENCE, name[:LONGEST_CHARS]),)) for name in headings])
    )


def _titled(markdown: str) -> Iterator[tuple[str, str, str]]:
    """Each block that is no heading, after the heading that it stands under."""
    trail: dict[int, str] = {}
    label = title = before = ""
    for kind, text in blocks(markdown):
        if kind == "heading" and (match := _HEADING.match(text)):
            level, name = len(match[1]), match[2]
            if name.endswith(":") and len(name.split()) < 3:  # a field's name, such as "Author:"
                label = f"{name} "
                continue
            if before.startswith(f"{match[1]} ") and level in trail:  # terms that share one definition
                name = f"{trail[level][-60:]}, {name}"
            trail, title = {depth: above for depth, above in trail.items() if depth < level} | {level: name[:120]}, ""
        else:
            run_in = _RUN_IN.match(text) if kind == "paragraph" else None
            if run_in or (kind == "paragraph" and _TITLE.fullmatch(text)):
                title = ""
            elif kind == "paragraph" and len(text) > TITLED_CHARS and _TITLE.fullmatch(before):
                title = before
            own = run_in[1] if run_in and len(text) > PASSAGE_CHARS else title
            text, label = label + text, ""
            yield " - ".join(filter(None, [_heading(trail), own])), kind, text
        before = text if kind in ("heading", "paragraph") else ""


def _heading(trail: dict[int, str]) -> str:
    """The nearest heading, with the one above it if it is only a word or two."""
    names = [trail[level] for level in sorted(trail)]
    return " - ".join(names[-2:] if len(names) > 2 and len(names[-1].split()) < 3 else names[-1:])


def _ending(part: Part) -> Part:
    text = part.text if len(part.text) <= LEAD_CHARS else "… " + part.text[-LEAD_CHARS:].partition(" ")[2]
    return replace(part, text=text)


def _belongs(kind: str, text: str, before: str) -> bool:
    """Short lines stay together, and so do a list's items, a table's rows, and code with the words before it."""
    goes_on = kind in ("item", "code") or before.endswith(":")
    return len(before) + len(text) < (JOINED_CHARS if goes_on else SHORT_CHARS)


def _parts(kind: str, text: str) -> Iterator[Part]:
    if kind == "code":
        yield from (Part(Kind.CODE, piece) for piece in _cut(text))
    elif kind != "paragraph" and len(text) <= PASSAGE_CHARS:
        yield Part(Kind.ENTRY, text)
    else:
        for line in text.split("\n"):
            pieces = (piece for sentence in sentences(line) for piece in _cut(sentence))
            yield from (Part(Kind.SENTENCE, piece, " " if index else "\n") for index, piece in enumerate(pieces))


def _cut(text: str) -> list[str]:
    return re.findall(rf"(?s)\S.{{0,{LONGEST_CHARS}}}(?=\s|$)|\S{{1,{LONGEST_CHARS}}}", text)


def _grouped(parts: tuple[Part, ...]) -> Iterator[tuple[Part, ...]]:
    start = size = 0
    for index, part in enumerate(parts):
        if size and size + len(part.text) > PASSAGE_CHARS:
            yield parts[start:index]
            start, size = index, 0
        size += len(part.text) + 1
    yield parts[start:]
