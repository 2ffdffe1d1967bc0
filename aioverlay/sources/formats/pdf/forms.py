"""What was filled into a PDF's form, or typed onto its page."""

from collections.abc import Callable, Iterator
from ctypes import POINTER, cast, create_string_buffer
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from aioverlay.sources.formats.pdf.runs import Run

MAX_FIELDS = 1000  # on one page
MAX_LABEL_GAP = 250  # points
TICKED, UNTICKED = "[x]", "[ ]"

_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW


def with_fields(runs: list[Run], page: pypdfium2.PdfPage) -> list[Run]:
    """Puts each value beside the label on its line, or else in a line of its own, with its field's name."""
    for name, value in sorted(_fields(page), key=lambda field: field[1].left):
        level = [run for run in runs if run.is_level_with(value)]
        before = [run for run in level if run.left < value.left < run.right + MAX_LABEL_GAP]
        after = [run for run in level if value.left < run.left < value.right + 2 * value.height]
        if after and value.text in (TICKED, UNTICKED):
            label = min(after, key=lambda run: run.left)
            label.text = f"{value.text} {label.text}"
        elif before:
            label = max(before, key=lambda run: run.left)
            label.text = f"{label.text.rstrip('_ ')} {value.text}"
        else:
            value.text = f"{name}: {value.text}" if name else value.text
            above = [n for n, run in enumerate(runs) if run.middle > value.middle]
            nearest = min(
                above, key=lambda n: (runs[n].middle - value.middle) + abs(runs[n].left - value.left), default=-1
            )
            runs.insert(nearest + 1, value)
    return runs


def _fields(page: pypdfium2.PdfPage) -> Iterator[tuple[str, Run]]:
    for n in range(min(pdfium.FPDFPage_GetAnnotCount(page), MAX_FIELDS)):
        annotation, box = pdfium.FPDFPage_GetAnnot(page, n), pdfium.FS_RECTF()
        name, value = _entry(page.formenv, annotation)
        is_seen = pdfium.FPDFAnnot_GetRect(annotation, box) and not pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN
        pdfium.FPDFPage_CloseAnnot(annotation)
        if value and is_seen and box.right != box.left:
            yield name, Run(value, box.left, min(box.bottom, box.top), box.right, max(box.bottom, box.top))


def _entry(form: Any, annotation: Any) -> tuple[str, str]:
    """A field's name and its value."""
    subtype = pdfium.FPDFAnnot_GetSubtype(annotation)
    if subtype == pdfium.FPDF_ANNOT_FREETEXT:
        return "", _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if subtype != pdfium.FPDF_ANNOT_WIDGET or not form:
        return "", ""
    name = _string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, annotation)
    if kind in (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        return name, TICKED if pdfium.FPDFAnnot_IsChecked(form, annotation) else UNTICKED
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, annotation) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return name, ""
    options = range(pdfium.FPDFAnnot_GetOptionCount(form, annotation))
    chosen = [n for n in options if pdfium.FPDFAnnot_IsOptionSelected(form, annotation, n)]
    labels = ", ".join(_string(pdfium.FPDFAnnot_GetOptionLabel, form, annotation, n) for n in chosen)
    return name, labels or _string(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """Asks PDFium for a string's length, and then for the string."""
    buffer = create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, cast(buffer, POINTER(pdfium.FPDF_WCHAR)), len(buffer))
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
