"""Joins a PDF's lines into paragraphs again."""

import re

from aioverlay.sources.formats.pdf.layout import Line
from aioverlay.sources.formats.pdf.runs import BROKEN

_BULLET = re.compile(r"[•◦▪●■\uf0b7]\s*")
_ITEM = re.compile(r"- |\d{1,2}[.)] [A-Z]|\[[x ]\] ")


def bare(heading: str) -> str:
    """A heading as the bookmarks and the page both have it."""
    return " ".join(heading.lower().split()).lstrip("0123456789. ")


def paragraphs(pages: list[list[Line]], headings: dict[str, int]) -> str:
    """A line runs on into the next if it fills the page's width, or the next begins in mid-sentence."""
    pieces: list[str] = []
    full = ended = closed = False
    for lines in pages:
        lengths = sorted(len(line.text) for line in lines if not line.alone) or [0]
        width = max(lengths[len(lengths) * 3 // 4], 40)
        for line in lines:
            text = line.text
            level = headings.get(bare(text)) if bare(text) and not text[0].islower() else None
            if bullet := _BULLET.match(text):
                text = "- " + text[bullet.end() :]
            is_new = closed or line.alone or level or _ITEM.match(text)
            mid_sentence = text[0].islower() and not ended
            runs_on = not is_new and (mid_sentence or (full and not (line.after_gap and ended)))
            pieces += [" " if runs_on else "\n\n", f"{'#' * level} {text}" if level else text]
            ended, closed = text.endswith((".", "!", "?", ":")), line.alone or bool(level)
            full = (len(text) >= width * (0.95 if ended else 0.8) and not text[-1].isdigit()) or text[-1] == BROKEN
    return "".join(pieces).replace(f"{BROKEN} ", "").replace(BROKEN, "-").strip()
