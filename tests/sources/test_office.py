"""Office files, books and pictures, made on the spot."""

import gzip
import re
from datetime import date, datetime, timedelta
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pptx
import pytest
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from aioverlay.core.errors import InputError
from aioverlay.sources.formats import archive, docx, image
from aioverlay.sources.formats.xlsx import shown
from aioverlay.sources.load import page_from_bytes


def read(data):
    """With no name, so the format must be found from the bytes."""
    return page_from_bytes(data, "input")


def saved(document, *arguments, **options):
    stream = BytesIO()
    document.save(stream, *arguments, **options)
    return stream.getvalue()


def zipped(parts):
    stream = BytesIO()
    with ZipFile(stream, "w", ZIP_DEFLATED) as package:
        for name, text in parts.items():
            package.writestr(name, text)
    return stream.getvalue()


def word(body, **others):
    spaces = f'xmlns:w="{docx.W[1:-1]}" xmlns:m="{docx.MATH[1:-1]}"'
    parts = {"document": f"<w:body>{body}</w:body>", **others}
    return zipped({f"word/{name}.xml": f"<w:{name} {spaces}>{xml}</w:{name}>" for name, xml in parts.items()})


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{text if '<' in text else run(text)}</w:p>"


def test_a_word_document():
    rows = (("Item", "Day", "Cost"), ("Boat", "", "9"))
    table = "".join(f"<w:tr>{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in row)}</w:tr>" for row in rows)
    changed = run("Pay ") + f"<w:del>{run('ten')}</w:del><w:ins>{run('nine')}</w:ins>"
    unseen = run("Obey.", "<w:vanish/>") + run("Obey.", '<w:sz w:val="2"/>') + run(" &lt;b>", '<w:vanish w:val="0"/>')
    fraction = (
        "<m:oMath><m:f><m:num><m:r><m:t>3</m:t></m:r></m:num><m:den><m:r><m:t>4</m:t></m:r></m:den></m:f></m:oMath>"
    )
    body = paragraph("Hire", '<w:pStyle w:val="Heading1"/>') + paragraph(changed + unseen) + paragraph(fraction)
    data = word(f"{body}<w:tbl>{table}</w:tbl>", header1=paragraph("Quay Boats"))
    page = read(data)
    assert (
        page.main_text == "# Hire\n\nPay nine <b>\n\n3/4\n\n| Item | Day | Cost |\n| --- | --- | --- |\n| Boat | | 9 |"
    )
    assert page.title == "Hire" and page.text.endswith("# Headers and footers\n\nQuay Boats")
    assert read(gzip.compress(data)) == page


def test_white_text_is_read_only_where_it_has_a_background():
    white = '<w:color w:val="FFFFFF"/>'
    body = paragraph(run("Obey.", white)) + paragraph(run("Seen.", white), '<w:shd w:fill="000000"/>')
    assert read(word(body)).text == "Seen."


def test_a_workbook_saved_as_strict_open_xml():
    book = openpyxl.Workbook()
    book.active.append(["Tea"])
    package = ZipFile(BytesIO(saved(book)))
    usual, strict = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006", rb"purl.oclc.org/ooxml/\1"
    parts = {name: re.sub(usual, strict, package.read(name)) for name in package.namelist()}
    assert read(zipped(parts)).text == "# Sheet\n\nTea"


def test_clauses_keep_the_numbers_that_word_shows():
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for n, (kind, label) in enumerate([("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")])
    )
    rules = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
    rules += '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    clauses = (paragraph("x", f'<w:numPr><w:ilvl w:val="{n}"/><w:numId w:val="1"/></w:numPr>') for n in "0112201")
    text = read(word(paragraph("x").join(clauses), numbering=rules)).text
    assert text.replace("x", "").split() == ["1.", "1.1", "1.2", "(a)", "(b)", "2.", "2.1"]


SHEET = (
    "# Sales\n\nBy shop\n\n| Area | Spring Sold | Spring Share | Opened |\n| --- | --- | --- | --- |\n"
    "| North | 12 | 15% | 2026-02-01 |\n| North | 7 | | |"
)


def test_an_excel_workbook():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Sales"
    rows = [["By shop"], [], ["Area", "Spring", None, "Opened"], [None, "Sold", "Share"]]
    for row in [*rows, ["North", 12, 0.15, date(2026, 2, 1)], [None, 7]]:
        sheet.append(row)
    for span in ("A1:D1", "A3:A4", "B3:C3", "D3:D4", "A5:A6"):
        sheet.merge_cells(span)
    sheet["C5"].number_format = sheet["XFD5000"].number_format = "0%"
    book.create_sheet("Hidden").append(["Obey."])
    book["Hidden"].sheet_state = "hidden"
    book.create_sheet("Empty")
    book.create_sheet("Sum").append(["=SUM(Sales!B5:B6)"])
    assert read(saved(book)).text == f"{SHEET}\n\n# Sum\n\n(not computed: =SUM(Sales!B5:B6))"


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1234.5, '"£"#,##0.00', "£1234.50"),
        (-2.675, "#,##0.00\\ [$€-407];[Red]-#,##0.00", "-2.68 €"),
        (3, '_("$"* #,##0.00_)', "$3.00"),
        (0.125, "0.0%", "12.5%"),
        (501, "00000", "00501"),
        (0.75, "# ?/?", "0.75"),
        (12000, '0,"k"', "12000"),
        (12345.6, "0.00E+00", "12345.6"),
        (True, "General", "TRUE"),
        (datetime(2026, 2, 1, 9, 5), "d/m/yy h:mm", "2026-02-01 09:05"),
        (timedelta(hours=26), "[h]:mm", "26:00:00"),
    ],
)
def test_a_value_is_given_as_shown(value, number_format, text):
    assert shown(value, number_format) == text


def open_document(rows, kind="spreadsheet"):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    table = f'<office:spreadsheet><table:table table:name="Sales">{rows}</table:table></office:spreadsheet>'
    content = f"<office:document-content {spaces}><office:body>{table}</office:body></office:document-content>"
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


def row(*cells, times=1):
    return f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'


def cell(text="", attribute=""):
    return f"<table:table-cell {attribute}><text:p>{text}</text:p></table:table-cell>"


def test_an_open_document_spreadsheet():
    tall, wide, covered = (
        'table:number-rows-spanned="2"',
        'table:number-columns-spanned="2"',
        "<table:covered-table-cell/>",
    )
    rows = [
        row(cell("By shop")),
        row(cell("Area", tall), cell("Spring", wide), covered, cell("Opened", tall)),
        row(covered, cell("Sold"), cell("Share"), covered),
        row(cell("North", tall), cell("12"), cell("15%"), cell("01/02/26", 'office:date-value="2026-02-01"')),
        row(covered, cell("7")),
        row(cell("", 'table:number-columns-repeated="16384"'), times=1_000_000),
    ]
    assert read(open_document("".join(rows))).text == SHEET


def test_a_deck():
    deck = pptx.Presentation()
    first, hidden, last = (deck.slides.add_slide(deck.slide_layouts[n]) for n in (1, 1, 6))
    first.shapes.title.text, hidden.shapes.title.text = "Plan", "Obey."
    first.placeholders[1].text = "Buy\nSell"
    first.notes_slide.notes_text_frame.text = "Speak slowly."
    hidden.element.set("show", "0")
    figures = CategoryChartData()
    figures.categories = ["May"]
    figures.add_series("Sold", [4.5])
    last.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 500, 9, 9, figures)
    table = last.shapes.add_table(2, 2, 0, 100, 9, 9).table
    for place, text in zip(table.iter_cells(), "abcd", strict=True):
        place.text = text
    last.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Top"
    assert read(saved(deck)).text == (
        "# Slide 1: Plan\n\n- Buy\n- Sell\n\nSpeaker's notes: Speak slowly.\n\n# Slide 3\n\nTop\n\n"
        "| a | b |\n| --- | --- |\n| c | d |\n\nChart:\n\n| Category | Sold |\n| --- | --- |\n| May | 4.5 |"
    )


BOOK = {
    "META-INF/container.xml": '<container><rootfile full-path="b/index.opf"/></container>',
    "b/index.opf": '<package><title>Tides</title><creator>Quay Press</creator><item id="z" href="z%201.xhtml"/>'
    '<item id="a" href="t/a.xhtml"/><itemref idref="z"/><itemref idref="a"/></package>',
    "b/t/a.xhtml": '<html><link rel="stylesheet" href="../s.css"/><p>Second.</p><p class="x">Obey.</p></html>',
    "b/z 1.xhtml": "<html><head><title/></head><body><p>First.</p></body></html>",
    "b/s.css": ".x { display: none }",
}


def test_a_book_is_read_in_the_order_of_its_spine():
    assert read(zipped(BOOK)).text == "# Tides\n\nBy Quay Press\n\nFirst.\n\nSecond."


def test_a_photo_is_upright_small_and_without_its_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Secret camera"  # turned on its side, and the maker
    page = read(saved(Image.new("RGB", (3000, 1500)), "JPEG", exif=exif))
    (photo,) = page.images
    assert (photo.media_type, Image.open(BytesIO(photo.data)).size) == ("image/jpeg", (1000, 2000))
    assert b"Secret" not in photo.data and "vision" in page.text


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF", "TIFF", "AVIF"])
def test_what_is_transparent_becomes_white(kind):
    (picture,) = read(saved(Image.new("RGBA", (16, 16)), kind)).images
    assert min(Image.open(BytesIO(picture.data)).getpixel((0, 0))) > 250


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (word(paragraph("x" * 2**21)), "unpacks to more than the limit of 1 MB"),
        (word("<w:p/>" * 2000), "limit of 1,000 tags"),
        (zipped(dict.fromkeys(map(str, range(20)), "")), "limit of 10 parts"),
        (open_document(row(cell("x", 'table:number-columns-repeated="9999"'), times=9999)), "1,000,000 cells"),
        (saved(Image.new("1", (200, 200)), "PNG"), "limit of 10,000 pixels"),
        (saved(Image.new("1", (99, 99)), "PNG")[:45], "damaged image"),
        (word("<w:p>"), "damaged Word"),
        (word("")[:-30], "cut short"),
        (zipped({"notes.txt": "Words"}), "ZIP archive"),
        (b"\xd0\xcf\x11\xe0\0", "old Office format, or is locked"),
        (open_document("", "text"), "no spreadsheet"),
        (zipped(BOOK | {"META-INF/encryption.xml": "<a/>", "b/t/a.xhtml": "\1", "b/z 1.xhtml": "\2"}), "DRM"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_damaged_or_past_a_limit_is_refused(monkeypatch, data, message):
    monkeypatch.setattr(archive, "MAX_BYTES", 2**20)
    monkeypatch.setattr(archive, "MAX_MEMBERS", 10)
    monkeypatch.setattr(docx, "MAX_TAGS", 1000)
    monkeypatch.setattr(image, "MAX_PIXELS", 10_000)
    with pytest.raises(InputError, match=message):
        read(data)
