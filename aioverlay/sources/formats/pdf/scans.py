"""Pages that are pictures of text."""

import struct
import zlib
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
    """The page as a grey PNG, which is a third of the size of one in colour."""
    with closing(page), closing(page.render(LONG_SIDE / max(page.get_size()), grayscale=True)) as bitmap:
        pixels, width, height, stride = bytes(bitmap.buffer), bitmap.width, bitmap.height, bitmap.stride
    rows = b"".join(b"\0" + pixels[row * stride : row * stride + width] for row in range(height))
    chunks = (b"IHDR" + struct.pack(">IIB4x", width, height, 8), b"IDAT" + zlib.compress(rows), b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return Image("image/png", b"\x89PNG\r\n\x1a\n" + b"".join(framed))
