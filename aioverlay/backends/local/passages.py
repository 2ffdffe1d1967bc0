"""Cuts a page's Markdown into passages that can each be understood alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from aioverlay.backends.local.sentences import sentences

PASSAGE_CHARS = 260  # sentences are joined up to this
SHORT_CHARS, JOINED_CHARS = 160, 420
LONGEST_CHARS = 600  # a longer sentence is cut
WRAPPED_LINE = 55  # a shorter line was ended on purpose

_HEADING = re.compile(r"(#{1,6})\s+(?:(?:\d+\.)+\s+)?(.*)")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_RULE = re.compile(r"[\s|:=~-]+")
_LINK = re.compile(r"!?\[([^\[\]]{0,300})\]\([^()\s]{0,2000}\)")


@dataclass(frozen=True)
class Passage:
    heading: str
    text: str
    section: int  # passages under one heading share it

    @property
    def is_boilerplate(self) -> bool:
        return self.heading == "Navigation" or "©" in self.text


def passages(markdown: str) -> list[Passage]:
    found: list[Passage] = []
    trail: dict[int, str] = {}
    section, lead, label = 0, "", ""
    for kind, text in _blocks(markdown):
        if kind == "heading" and (match := _HEADING.match(text)):
            if match[2].endswith(":") and len(match[2].split()) < 3:  # a field's name, such as "Author:"
                label = f"{match[2]} "
                continue
            level = len(match[1])
            trail = {depth: name for depth, name in trail.items() if depth < level} | {level: match[2][:120]}
            section, lead = section + 1, ""
            continue
        heading, text, label = _heading(trail), label + text, ""
        if found and found[-1].section == section and _belongs(kind, text, found[-1].text):
            found[-1] = Passage(heading, f"{found[-1].text}\n{text}", section)
        else:
            introduced = f"{lead}\n" if lead and kind in ("item", "code") else ""
            found += [Passage(heading, introduced + piece, section) for piece in _pieces(text)]
        if kind == "paragraph":
            lead = "" if text.endswith((".", "!", "?")) else sentences(text)[-1][-160:]
    return list(dict.fromkeys(found)) or [Passage("", name, 0) for name in trail.values()]


def _heading(trail: dict[int, str]) -> str:
    """The nearest heading, with the one above it if it is only a word or two."""
    names = [trail[level] for level in sorted(trail)]
    return " - ".join(names[-2:] if len(names) > 2 and len(names[-1].split()) < 3 else names[-1:])


def _belongs(kind: str, text: str, before: str) -> bool:
    """Short lines stay together, and so do the items of a list, and code with the words that lead into it."""
    goes_on = kind in ("item", "code") or before.endswith(":")
    return kind != "row" and len(before) + len(text) < (JOINED_CHARS if goes_on else SHORT_CHARS)


def _pieces(text: str) -> Iterator[str]:
    piece = ""
    for sentence in sentences(text):
        for part in re.findall(rf"(?s)\S.{{0,{LONGEST_CHARS}}}(?=\s|$)|\S{{1,{LONGEST_CHARS}}}", sentence):
            if piece and len(piece) + len(part) > PASSAGE_CHARS:
                yield piece
                piece = ""
            piece = f"{piece} {part}" if piece else part
    if piece:
        yield piece


def _blocks(markdown: str) -> Iterator[tuple[str, str]]:
    """Each heading, paragraph, list item, table row (with its header) and piece of code."""
    kind, lines, header = "", list[str](), list[str]()
    for raw in [*markdown.split("\n"), "", "```"]:
        line = raw.strip()
        fence = line.startswith(("```", "~~~"))
        if kind == "code" and not fence:
            lines.append(f"{raw}\n")
            continue
        line = _LINK.sub(r"\1", line).replace("**", "")
        starts = (
            "code"
            if fence
            else "heading"
            if _HEADING.match(line)
            else "row"
            if line.startswith("|")
            else "item"
            if _ITEM.match(line)
            else ""
        )
        if starts or not line or kind in ("heading", "row"):
            if text := "".join(lines).strip():
                yield kind, text
            kind, lines = ("" if kind == "code" else starts), []
        if kind != "row":
            header = []
        if fence or _RULE.fullmatch(line) or not line:
            continue
        if kind == "row":
            cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip("|"))]
            lines, header = ([_row(header, cells)], header) if header else ([], cells)
        else:
            kind = kind or "paragraph"
            lines.append(line + (" " if len(line) > WRAPPED_LINE else "\n"))


def _row(header: list[str], cells: list[str]) -> str:
    names = header + [""] * len(cells)
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell)
