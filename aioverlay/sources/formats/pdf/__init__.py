"""A PDF as Markdown, in reading order. Pages that were scanned come as images."""

import threading
from contextlib import closing
from itertools import groupby

import pypdfium2

from aioverlay.core.errors import InputError
from aioverlay.core.page import Page
from aioverlay.sources.formats.file import File
from aioverlay.sources.formats.pdf.forms import with_fields
from aioverlay.sources.formats.pdf.layout import Line, lines
from aioverlay.sources.formats.pdf.margins import without_margins
from aioverlay.sources.formats.pdf.paragraphs import bare, paragraphs
from aioverlay.sources.formats.pdf.runs import Run, read_runs
from aioverlay.sources.formats.pdf.scans import is_scanned, picture

MAX_PDF_PAGES = 5000
MAX_PDF_CHARS = 20_000_000
MAX_PAGE_CHARS = 200_000
MAX_SCANNED_PAGES = 10  # that are given as images
SCANNED_SHARE = 0.2  # with fewer such pages, they are a cover or plates

_PDFIUM = threading.Lock()  # the library is not thread-safe


def read(file: File) -> Page:
    name = file.name
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(file.data)) as document:
            return _read(document, name)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError(f"{name} is locked with a password. Save a copy without one.") from None
        raise InputError(f"{name} is a damaged PDF, or no PDF at all.") from None


def _read(document: pypdfium2.PdfDocument, name: str) -> Page:
    if len(document) > MAX_PDF_PAGES:
        raise InputError(f"{name} has more than the limit of {MAX_PDF_PAGES:,} pages.")
    pages, scanned = _runs(document, name)
    labels = [document.get_page_label(n) or str(n + 1) for n in range(len(pages))]
    bodies, margins = without_margins(pages, labels)
    laid_out = [lines(body) for body in bodies]
    images = scanned[:MAX_SCANNED_PAGES] if len(scanned) >= SCANNED_SHARE * len(pages) else []
    if images:
        laid_out.insert(0, [Line(_scan_notice(scanned, len(pages)), alone=True)])
    else:
        for n in scanned:
            laid_out[n].append(Line(f"(Page {labels[n]} is a picture or a scan, and was not read.)", alone=True))
    text = paragraphs(laid_out, {bare(mark.get_title()): min(mark.level + 1, 6) for mark in document.get_toc()})
    title = document.get_metadata_value("Title")
    return Page(
        title="" if title.strip("()").lower() in ("untitled", "anonymous") else title,
        text="\n\n".join([text, "# Headers and footers", *margins]) if margins else text,
        clutter_at=len(text) if margins else None,
        images=tuple(picture(document[n]) for n in images),
        images_optional=bool(images) and len(scanned) < len(pages),
    )


def _runs(document: pypdfium2.PdfDocument, name: str) -> tuple[list[list[Run]], list[int]]:
    """Each page's text, and which pages are scans."""
    document.init_forms()
    pages, scanned, characters = [], [], 0
    for n in range(len(document)):
        with closing(document[n]) as page, closing(page.get_textpage()) as text:
            characters += text.count_chars()
            if characters > MAX_PDF_CHARS or text.count_chars() > MAX_PAGE_CHARS:
                limits = f"{MAX_PDF_CHARS:,} characters, or {MAX_PAGE_CHARS:,} on one page"
                raise InputError(f"{name} has more than the limit of {limits}.")
            runs = read_runs(page, text)
            if is_scanned(page, runs):
                scanned.append(n)
            pages.append(with_fields(runs, page))
    return pages, scanned


def _scan_notice(scanned: list[int], count: int) -> str:
    spans = ([n + 1 for _, n in group] for _, group in groupby(enumerate(scanned), lambda pair: pair[1] - pair[0]))
    numbers = ", ".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)
    which = "This PDF is a scan" if len(scanned) == count else f"This PDF is partly a scan (pages {numbers} of {count})"
    limit = f", and only the first {MAX_SCANNED_PAGES}" if len(scanned) > MAX_SCANNED_PAGES else ""
    return (
        f"({which}. The words on scanned pages are not in this text. Only a model with vision can read those pages"
        f"{limit}. A program such as ocrmypdf can add their text.)"
    )
