"""Pages that are pictures of text."""

from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium

from aioverlay.core.page import Image
from aioverlay.sources.formats.pdf.runs import Run

MAX_STAMP = 100  # characters that a scanner or an archive may print on a scan
MIN_PICTURE = 0.15  # of the page's area
MIN_OUTLINES = 50  # shapes, on a page whose letters were turned into drawings
LONG_SIDE = 1600  # pixels


def is_scanned(page: pypdfium2.PdfPage, runs: list[Run]) -> bool:
    if sum(len(run.text) for run in runs) > MAX_STAMP:
        return False
    things = list(page.get_objects())
    boxes = [_outermost(thing).get_bounds() for thing in things if thing.type == pdfium.FPDF_PAGEOBJ_IMAGE]
    pictured = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    if not runs:
        return bool(boxes) or len(things) >= MIN_OUTLINES
    return bool(pictured >= MIN_PICTURE * page.get_width() * page.get_height())


def _outermost(thing: pypdfium2.PdfObject) -> pypdfium2.PdfObject:
    """Only that has its bounds in the page's own measure."""
    while thing.container:
        thing = thing.container
    return thing


def picture(page: pypdfium2.PdfPage) -> Image:
    """The page in grey, which is enough to read it."""
    from aioverlay.sources.formats.image import encoded

    with closing(page), closing(page.render(LONG_SIDE / max(page.get_size()), grayscale=True)) as bitmap:
        return encoded(bitmap.to_pil(), "JPEG")
