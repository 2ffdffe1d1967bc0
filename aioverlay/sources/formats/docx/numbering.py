"""The numbers that Word shows before clauses and headings, such as "4.2" or "(b)". The file holds only their rules."""

import re
from collections import defaultdict
from typing import Any

from lxml import etree

from aioverlay.sources.formats.html.notation import numeral

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
MAX_STYLE_DEPTH = 10
MAX_LABEL = 100

_KINDS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


def value(element: Any, path: str) -> str:
    """The `w:val` at a path such as "pPr/pStyle", or nothing."""
    found = None if element is None else element.find("/".join(W + step for step in path.split("/")))
    return "" if found is None else str(found.get(f"{W}val", ""))


class Numbering:
    """Counts the paragraphs of each list, in the order that they are given."""

    def __init__(self, numbering: Any, styles: Any) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in styles.iter(f"{W}style")}
        self._lists = {entry.get(f"{W}numId"): entry for entry in numbering.iter(f"{W}num")}
        self._levels = {
            (rules.get(f"{W}abstractNumId"), int(level.get(f"{W}ilvl", 0))): level
            for rules in numbering.iter(f"{W}abstractNum")
            for level in rules.iter(f"{W}lvl")
        }
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)  # Lists with the same rules count on together.
        self._begun: set[tuple[str, int]] = set()

    def take_label(self, paragraph: Any) -> str:
        """The paragraph's number, if it has one. The paragraph then leaves its list, so as not to be numbered twice."""
        list_id = self._inherited(paragraph, "numId")
        if (entry := self._lists.get(list_id)) is None or paragraph.find(f"{W}pPr/{W}rPr/{W}del") is not None:
            return ""
        rules, depth = value(entry, "abstractNumId"), int(self._inherited(paragraph, "ilvl") or 0)
        level = self._levels.get((rules, depth))
        if level is None or value(level, "numFmt") in ("", "bullet", "none"):
            return ""
        counts = self._counts[rules] = {n: count for n, count in self._counts[rules].items() if n <= depth}
        counts[depth] = counts[depth] + 1 if depth in counts else int(value(level, "start") or 1)
        restart = value(entry.find(f"{W}lvlOverride[@{W}ilvl='{depth}']"), "startOverride")
        if restart and (list_id, depth) not in self._begun:
            counts[depth] = int(restart)
        self._begun.add((list_id, depth))
        _leave_list(paragraph.find(f"{W}pPr"))

        def number(mark: re.Match[str]) -> str:
            outer = self._levels.get((rules, n := int(mark[1]) - 1))
            kind = "" if level.find(f"{W}isLgl") is not None else _KINDS.get(value(outer, "numFmt"), "")
            return numeral(counts.setdefault(n, int(value(outer, "start") or 1)), kind)

        return re.sub(r"%([1-9])", number, value(level, "lvlText")[:MAX_LABEL])

    def _inherited(self, paragraph: Any, name: str) -> str:
        holder, style = paragraph, value(paragraph, "pPr/pStyle")
        for _ in range(MAX_STYLE_DEPTH):
            if (found := value(holder, f"pPr/numPr/{name}")) or (holder := self._styles.get(style)) is None:
                return found
            style = value(holder, "basedOn")
        return ""


def _leave_list(properties: Any) -> None:
    etree.strip_elements(properties, f"{W}numPr")
    membership = etree.SubElement(properties, f"{W}numPr")
    for name in ("ilvl", "numId"):
        etree.SubElement(membership, W + name, {f"{W}val": "0"})
