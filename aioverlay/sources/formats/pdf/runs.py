"""The text that can be seen on a PDF's page, with where it stands."""

import math
import re
from ctypes import c_uint
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from statistics import mode

import pypdfium2
import pypdfium2.raw as pdfium

BROKEN = "\x02"  # ends the first half of a word that is broken at a line's end
MAX_SPACE = 0.9  # in heights of the text; a wider gap parts cells or columns
MIN_HEIGHT = 1.5  # points
MAX_SHAPES = 500  # with more on a page, any text may lie on one

_WORD = re.compile(rf"(\s*)([^\s{BROKEN}]+{BROKEN}?)")
_MARKER = re.compile(r"[•◦▪●■\uf0b7*–-]|\(?(?:\d{1,2}|[a-z])[.)]|\d+(?:\.\d+)+\.|\[\d+\]")

Box = tuple[float, float, float, float]  # left, bottom, right and top, in points from the lower left corner


@dataclass(slots=True)
class Run:
    """Words on one line, with no more than a space between them."""

    text: str
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def is_level_with(self, other: "Run") -> bool:
        return abs(self.middle - other.middle) < max(self.height, other.height) / 2


def read_runs(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> list[Run]:
    """In the order that they are drawn, which is most often the order to read them."""
    count, sight = text.count_chars(), _Sight(page, text)
    characters = text.get_text_range()
    if len(characters) != count:  # Then a place in the string would not be the number of a character.
        characters = "".join(chr(min(pdfium.FPDFText_GetUnicode(text, n), 0x10FFFF) or 32) for n in range(count))
    angles = (pdfium.FPDFText_GetCharAngle(text, n) for n in range(0, count, count // 15 + 1))
    turns = mode([round(angle / (math.pi / 2)) % 4 for angle in angles] or [0])
    runs: list[Run] = []
    for word in _WORD.finditer(characters.replace("\ufffe", BROKEN)):
        if not (box := sight.box(word.start(2), word.end(2) - 1)):
            continue
        for _ in range(turns):  # so that a page that is printed sideways stands upright
            box = (-box[3], box[0], -box[1], box[2])
        run = Run(word[2], *box)
        if runs and _goes_on(last := runs[-1], run, "\n" in word[1]):
            last.text += f" {run.text}"
            last.left, last.right = min(last.left, run.left), max(last.right, run.right)
        else:
            runs.append(run)
    for run in runs:
        run.text = run.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return runs


def _goes_on(run: Run, word: Run, after_break: bool) -> bool:
    if run.text[-1] == BROKEN or (after_break and not run.is_level_with(word)):
        return False
    gap = max(word.left - run.right, run.left - word.right)
    return gap < max(run.height, word.height) * (3 if _MARKER.fullmatch(run.text) else MAX_SPACE)


class _Sight:
    """Tells whether a word can be seen: it is on the page, large enough, and not white on white."""

    def __init__(self, page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> None:
        self._page, self._text, self._paper = page, text.raw, page.get_bbox()
        self._first, self._last = pdfium.FS_RECTF(), pdfium.FS_RECTF()
        self._colour = [c_uint() for _ in "rgba"]

    def box(self, first: int, last: int) -> Box | None:
        a, b = self._first, self._last
        pdfium.FPDFText_GetLooseCharBox(self._text, first, a)
        pdfium.FPDFText_GetLooseCharBox(self._text, last, b)
        box = (min(a.left, b.left), min(a.bottom, b.bottom), max(a.right, b.right), max(a.top, b.top))
        if max(a.top - a.bottom, a.right - a.left) < MIN_HEIGHT or not _overlap(box, self._paper):
            return None
        # Unpainted text on a picture is what a program has recognised in a scan.
        if self._is_blank(first) and not any(_overlap(box, shape) for shape in self._shapes):
            return None
        return box

    def _is_blank(self, index: int) -> bool:
        painting = pdfium.FPDFTextObj_GetTextRenderMode(pdfium.FPDFText_GetTextObject(self._text, index))
        if painting == pdfium.FPDF_TEXTRENDERMODE_FILL:
            return bool(pdfium.FPDFText_GetFillColor(self._text, index, *self._colour)) and self._is_white()
        return bool(painting == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE)

    def _is_white(self) -> bool:
        red, green, blue, opacity = self._colour
        return min(red.value, green.value, blue.value) > 243 or opacity.value < 25

    @cached_property
    def _shapes(self) -> list[Box]:
        """Where anything but text and white paper is drawn."""
        drawn = (thing for thing in self._page.get_objects(max_depth=1) if thing.type != pdfium.FPDF_PAGEOBJ_TEXT)
        things = list(islice(drawn, MAX_SHAPES))
        if len(things) == MAX_SHAPES:
            return [self._paper]
        return [thing.get_bounds() for thing in things if not self._is_white_path(thing)]

    def _is_white_path(self, thing: pypdfium2.PdfObject) -> bool:
        is_path = thing.type == pdfium.FPDF_PAGEOBJ_PATH
        return bool(is_path and pdfium.FPDFPageObj_GetFillColor(thing, *self._colour) and self._is_white())


def _overlap(a: Box, b: Box) -> bool:
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]
