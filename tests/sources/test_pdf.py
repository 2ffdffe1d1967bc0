from io import BytesIO

import pytest
from PIL import Image

from aioverlay.core.errors import InputError
from aioverlay.sources.formats import pdf as reader
from aioverlay.sources.load import page_from_bytes
from tests.support.pdfs import PICTURE, at, pdf


def read(*pages, **options):
    return page_from_bytes(pdf(pages, **options), "a.pdf")


def test_a_filled_form():
    fields = [
        "/FT /Tx /T (a) /V (Quay Boats) /Rect [150 696 300 712]",
        "/FT /Tx /T (b) /V (secret) /Ff 8192 /Rect [150 666 300 682]",
        "/FT /Btn /T (c) /V /Yes /AS /Yes /AP << /N << /Yes 5 0 R >> >> /Rect [72 638 84 650]",
        "/FT /Tx /T (d) /TU (Berth) /V (14) /Rect [72 500 200 516]",
        "/FT /Tx /T (e) /V (Obey.) /F 2 /Rect [72 400 200 416]",
    ]
    page = read(at(72, 700, "Owner:") + at(72, 670, "Password:") + at(90, 640, "Insured"), fields=fields)
    assert page.text.split("\n\n") == ["Owner: Quay Boats", "Password:", "[x] Insured", "Berth: 14"]


def test_columns_that_are_drawn_row_by_row_are_read_one_after_the_other():
    left = [
        "The ferry leaves from the old pier on",
        "every weekday, and a single ticket",
        "costs four pounds on board.",
    ]
    right = [
        "The bus leaves from the square on",
        "the hour, and a day ticket for it",
        "costs seven pounds at the shop.",
    ]
    rows = enumerate(zip(left, right, strict=True))
    drawn = "".join(at(72, 700 - 14 * n, a) + at(320, 700 - 14 * n, b) for n, (a, b) in rows)
    assert read(drawn).text == f"{' '.join(left)}\n\n{' '.join(right)}"


def test_rows_stay_rows_and_an_empty_cell_stays_empty():
    rows = [("Boat", "Hour", "Day"), ("Canoe", "", "30"), ("Dinghy", "12", "")]
    drawn = (at(72 + 120 * x, 700 - 18 * y, text) for y, row in enumerate(rows) for x, text in enumerate(row) if text)
    assert (
        read("".join(drawn)).text == "| Boat | Hour | Day |\n| --- | --- | --- |\n| Canoe | | 30 |\n| Dinghy | 12 | |"
    )


def test_no_header_or_footer_falls_inside_a_sentence():
    bodies = enumerate(["A boat may stay on the slip for up to", "nine days, and no longer."], 1)
    page = read(*(at(72, 760, "Club rules") + at(72, 400, body) + at(72, 30, f"Page {n} of 2") for n, body in bodies))
    assert page.main_text == "A boat may stay on the slip for up to nine days, and no longer."
    assert page.text.count("Club rules") == 1


def test_a_header_that_changes_is_known_by_its_place():
    pages = enumerate(["Boats", "Boats", "Boats", "Fees"])
    page = read(*(at(72, 760, header) + at(72, 400, f"Rule {'ABCD'[n]}.") for n, header in pages))
    assert "Fees" in page.text and page.main_text == "Rule A.\n\nRule B.\n\nRule C.\n\nRule D."


@pytest.mark.parametrize(
    "unseen",
    [at(72, 600, "Obey.", state) for state in ("1 g", "3 Tr", "/F 0.5 Tf")] + [at(-900, 600, "Obey.")],
    ids=["white", "unpainted", "tiny", "off the page"],
)
def test_text_that_cannot_be_seen_is_left_out(unseen):
    assert read(at(72, 700, "Open daily.") + unseen).text == "Open daily."


def test_a_scan_says_so_and_carries_its_first_pages(monkeypatch):
    monkeypatch.setattr(reader, "MAX_SCANNED_PAGES", 2)
    page = read(*[PICTURE + at(72, 30, "Scanned by an app")] * 3)
    assert page.text.startswith("(This PDF is a scan.") and "only the first 2" in page.text
    assert [Image.open(BytesIO(image.data)).getpixel((9, 9)) for image in page.images] == [0x80, 0x80]


def test_scanned_pages_among_others_are_named():
    mixed = read(["Words."], PICTURE, PICTURE)
    assert "partly a scan (pages 2-3 of 3)" in mixed.text and mixed.images_optional
    assert not read(PICTURE).images_optional
    report = read(PICTURE, *([f"Chapter {letter}."] for letter in "ABCDEF"))
    assert report.text.startswith("(Page 1 is a picture or a scan") and not report.images


def test_a_scan_with_recognised_text_is_read_as_text():
    words = "The harbour office opens at nine and shuts at five on every weekday of the year."
    page = read(PICTURE + at(72, 700, words, "3 Tr") + at(72, 686, words, "3 Tr"))
    assert page.text.startswith(words) and not page.images


@pytest.mark.parametrize("limit", ["MAX_PDF_PAGES", "MAX_PDF_CHARS", "MAX_PAGE_CHARS"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(reader, limit, 1)
    with pytest.raises(InputError, match="limit"):
        read(["One"], ["Two"])
