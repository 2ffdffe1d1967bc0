"""A PDF's text, with its lines joined into paragraphs again."""

import re
import threading
from contextlib import closing

import pypdfium2

from aioverlay.core.errors import InputError
from aioverlay.core.page import Page

MAX_PDF_PAGES = 5000

_PDFIUM = threading.Lock()  # the library is not thread-safe
_BULLET = re.compile(r"[•◦▪●■\uf0b7]\s*")
_ITEM = re.compile(r"- |\d{1,2}[.)] [A-Z]")


def read_pdf(data: bytes, name: str) -> Page:
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > MAX_PDF_PAGES:
                raise InputError(f"{name} has more than the limit of {MAX_PDF_PAGES:,} pages.")
            title = document.get_metadata_value("Title")
            headings = {_bare(mark.get_title()): min(mark.level + 1, 6) for mark in document.get_toc()}
            pages = [_lines(document[n], document.get_page_label(n) or str(n + 1)) for n in range(len(document))]
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError(f"{name} is locked with a password. Save a copy without one.") from None
        raise InputError(f"{name} is a damaged PDF, or no PDF at all.") from None
    if not any(pages):
        raise InputError(f"{name} is a scanned PDF, with no text in it. Add text first, with ocrmypdf for example.")
    return Page(title=title, text=paragraphs(pages, headings))


def _lines(page: pypdfium2.PdfPage, label: str) -> list[str]:
    """Without the page's number at its foot."""
    with closing(page), closing(page.get_textpage()) as text:
        whole = re.sub("[\x02\ufffe]", "", text.get_text_range())  # these mark a word broken at a line's end
    lines = [line for line in map(str.strip, whole.splitlines()) if line]
    return lines[:-1] if lines[-1:] == [label] and len(lines) > 1 else lines


def _bare(heading: str) -> str:
    return " ".join(heading.lower().split()).lstrip("0123456789. ")


def paragraphs(pages: list[list[str]], headings: dict[str, int]) -> str:
    """A line runs on into the next if it fills the page's width, or the next begins in mid-sentence."""
    pieces: list[str] = []
    full = ended = False
    for lines in filter(None, pages):
        width = max(sorted(map(len, lines))[len(lines) * 3 // 4], 40)
        for line in lines:
            level = headings.get(_bare(line)) if not line[0].islower() else None
            if bullet := _BULLET.match(line):
                line = "- " + line[bullet.end() :]
            runs_on = (full or (line[0].islower() and not ended)) and not level and not _ITEM.match(line)
            pieces += [" " if runs_on else "\n\n", f"{'#' * level} {line}" if level else line]
            ended = bool(level) or line.endswith((".", "!", "?", ":"))
            full = not level and len(line) >= width * (0.95 if ended else 0.8) and not line[-1].isdigit()
    return "".join(pieces).strip()
