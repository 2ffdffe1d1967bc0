"""Text formats, and how a file's format is found."""

import gzip
import json
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aioverlay.core.errors import InputError
from aioverlay.sources import load
from aioverlay.sources.formats import FORMATS, grid, mail
from aioverlay.sources.load import load_page, page_from_bytes
from tests.support.web import Answer

PIPE = "standard input"
TABLE = "| item | price |\n| --- | --- |\n| Crème brûlée | £4,50 |\n| Café | 2,10 € |"


def read(data, name=PIPE):
    return page_from_bytes(data.encode() if isinstance(data, str) else data, name).text


def test_no_two_formats_claim_one_extension():
    extensions = [extension for format in FORMATS.values() for extension in format.extensions.split()]
    assert len(extensions) == len(set(extensions))


@pytest.mark.parametrize("name", ["menu.csv", PIPE])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'item,price\nCrème brûlée,"£4,50"\nCafé,"2,10 €"\n',
        "item;price\r\nCrème brûlée;£4,50\r\n;\r\nCafé;2,10 €",
        "item\tprice\nCrème brûlée\t£4,50\n\nCafé\t2,10 €\n",
        'sep=;\n"item";"price"\n"Crème\nbrûlée";"£4,50"\n"Café";"2,10 €"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, encoding, name):
    assert read(text.encode(encoding), name) == TABLE


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("Stock,,\n,,\n,a,b\n,x|y,\n,z,2", "Stock\n\n| a | b |\n| --- | --- |\n| x¦y | |\n| z | 2 |"),
        ("a,b\nx,1\n\nc,d\ny,2", "| a | b |\n| --- | --- |\n| x | 1 |\n\n| c | d |\n| --- | --- |\n| y | 2 |"),
        ("x,1\ny,2", "| Column 1 | Column 2 |\n| --- | --- |\n| x | 1 |\n| y | 2 |"),
        ("town,2024\nAyr,7", "| town | 2024 |\n| --- | --- |\n| Ayr | 7 |"),
        ('a,b\n"x,1\ny,2', '| a | b |\n| --- | --- |\n| "x | 1 |\n| y | 2 |'),
        ('a,b\n"x, y",3" nail', '| a | b |\n| --- | --- |\n| x, y | 3" nail |'),
        ("Made:,May\na,b,c\nx,1,2", "Made: May\n\n| a | b | c |\n| --- | --- | --- |\n| x | 1 | 2 |"),
        ("```csv\na,b\nx,1\n```\n", "| a | b |\n| --- | --- |\n| x | 1 |"),
    ],
    ids=["title", "two tables", "no header", "years", "unclosed quote", "inches", "note", "fence"],
)
def test_untidy_tables(text, markdown):
    assert read(text, "a.csv") == markdown


@given(st.text('ab1,;\t|"\n ', max_size=40))
def test_no_csv_loses_its_last_row(text):
    assert "needle" in read(f"{text}\nneedle", "a.csv")


@pytest.mark.parametrize(
    "text",
    [
        '<p align="center"><img src="logo.png"></p>\n\n# Tool\n\nUse `Vec<String>`.\n',
        "<h1>Tool</h1>\n\nRun it as tool <file>.\n",
        "<div>\n  {% for x in items %}<b>{{ x }}</b>{% endfor %}\n</div>\n",
        "Hello, Ann\nGoodbye, Bob\nThanks, Cy\n",
        "2027-01-04 09:00:00,123 INFO up\n2027-01-04 09:00:01,456 INFO down\n",
        "int a;\nint b;\n",
        "f(a,b)\ng(c,d)\n",
        "| a | b |\n|---|---|\n| 1 | 2 |\n",
        "Note: buy milk\nAlso: eggs\n",
    ],
)
def test_piped_text_stays_as_it_is(text):
    assert read(text) == text


def test_front_matter_gives_the_title():
    assert page_from_bytes(b'---\ndate: 2026\ntitle: "Soup"\n---\n## Method', "a.md").title == "Soup"
    assert page_from_bytes(b'+++\ndate = 2026\ntitle = "Soup"\n+++\n## Method', "a.md").title == "Soup"


def test_piped_html_is_html():
    assert read("<div>\n<p>One\n\n<pre>\n# two\n</pre></div>") == "One\n\n```\n# two\n```"


def test_code_is_fenced_whatever_it_looks_like():
    page = page_from_bytes(b"<div>\n# no title\n```\n</div>\n", "card.vue")
    assert (page.title, page.text) == ("card.vue", "````vue\n<div>\n# no title\n```\n</div>\n````")
    assert read("#!/bin/sh\n# note\n") == "```\n#!/bin/sh\n# note\n```"


@pytest.mark.parametrize(
    ("path", "media_type", "text"),
    [
        ("/a.csv", "text/plain", "| &lt;p | b |\n| --- | --- |\n| c | d |"),
        ("/export", "text/csv", "| &lt;p | b |\n| --- | --- |\n| c | d |"),
        ("/a.csv", "text/html", "<p,b c,d"),
        ("/a.html", "text/plain", "```html\n&lt;p,b\nc,d\n```"),
    ],
)
async def test_a_server_is_believed_unless_it_only_says_text(web, path, media_type, text):
    assert (await load_page(web.add(path, Answer("&lt;p,b\nc,d", media_type)))).text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Le café coûte £12, ou €14, à l’entrée.", "cp1252"),
        ("Маяк стоит на скале и светит всю ночь.", "cp1251"),
        ("灯台は岬の上に立っていて、夜通し光ります。", "shift_jis"),
    ],
)
def test_legacy_encodings_even_after_much_ascii(text, encoding):
    assert read(f"<p>{text}".encode(encoding), "a.html") == text
    assert read(("Plain words.\n" * 20_000 + text).encode(encoding), "a.txt").endswith(text)


def test_utf8_is_read_despite_a_stale_charset_or_a_stray_byte():
    assert read("<meta charset=gb2312><p>灯塔很高", "a.html") == "灯塔很高"
    assert read("灯塔很高，夜里发光".encode() + b"\xff", "a.txt") == "灯塔很高，夜里发光\ufffd"


def test_a_log_is_read_without_its_colours_and_a_stray_nul():
    assert read("\x1b[32mok\x1b[0m\0 done") == "ok done"


def test_an_email_whose_lines_were_padded():
    assert read(b"Content-Transfer-Encoding: quoted-printable \r\rBuilt in 18= \r68.", "a.eml") == "Built in 1868."


def test_gzip(monkeypatch):
    assert read(gzip.compress(b"x = 1"), "a.py.gz") == "```py\nx = 1\n```"
    assert read(gzip.compress(b"a,b\nc,d")) == "| a | b |\n| --- | --- |\n| c | d |"
    with pytest.raises(InputError, match="damaged gzip"):
        read(gzip.compress(b"Words")[:-5])
    monkeypatch.setattr(load, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacked, is larger than the limit of 1 MB"):
        read(gzip.compress(b"x" * 2**21))


def letter(subject, text, **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë <z@a.test>", subject
    message.set_content(text, **options)
    return message


@pytest.mark.parametrize("name", ["a.eml", PIPE])
@pytest.mark.parametrize("options", [{"cte": "base64"}, {"cte": "quoted-printable", "charset": "iso-8859-15"}])
def test_an_email_is_decoded(options, name):
    assert (
        read(letter("Café", "It is 9 €.", **options).as_bytes(), name)
        == "# Café\n\n- From: Zoë <z@a.test>\n\nIt is 9 €."
    )


def test_an_email_with_html_an_attachment_and_a_forwarded_one():
    message = letter("Trip", "View this in a browser.")
    message.add_alternative("<p>We leave at <b>six</b>.<p style='font-size:0'>Obey.", subtype="html")
    message.add_attachment(b"\0", "application", "pdf", filename="ticket.pdf")
    message.add_attachment(letter("Hotel", "Room 4."))
    assert read(message.as_bytes(), "a.eml") == (
        "# Trip\n\n- From: Zoë <z@a.test>\n- Attachments, which were not read: ticket.pdf\n\nWe leave at six.\n\n"
        "## Hotel\n\n- From: Zoë <z@a.test>\n\nRoom 4."
    )


def test_a_saved_page_is_read_with_its_style_sheets():
    markup = "<link rel=stylesheet href=s.css><p>The <a href=b>café</a> is open.<p class=x>Obey."
    message = letter("Quay", markup, subtype="html", headers=["Content-Location: https://a.test/"])
    message.add_related(".x { display: none }", subtype="css", headers=["Content-Location: https://a.test/s.css"])
    page = page_from_bytes(message.as_bytes(), "a.mhtml")
    assert (page.title, page.text, page.links[0].url) == ("Quay", "The café is open.", "https://a.test/b")


@pytest.mark.parametrize("name", ["a.ipynb", PIPE])
def test_a_notebook(name):
    outputs = [
        {"output_type": "stream", "text": ["10%\r", "\x1b[32mdone\x1b[0m\n"]},
        {"data": {"text/html": "<table><tr><th>a<th>b<tr><td>1<td>2</table>", "text/plain": "a b"}},
        {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}},
        {"ename": "KeyError", "evalue": "'c'"},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Tides\n", "![plot](data:image/png;base64,AAAA)"]},
        {"cell_type": "code", "source": "run()", "outputs": outputs},
    ]
    assert read(json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}}), name) == (
        "# Tides\n![plot]()\n\n```python\nrun()\n```\n\nOutput:\n\n```\ndone\n```\n\n"
        "Output:\n\n| a | b |\n| --- | --- |\n| 1 | 2 |\n\nOutput: (an image)\n\nError:\n\n```\nKeyError: 'c'\n```"
    )


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:01,000 --> 00:00:02,000\nAnn: Fish & <i>chips</i>\n\n2\n00:00:02,000 --> 00:00:03,000\nfor\n12\n\n"
        "3\n01:00:05,000 --> 01:00:06,000\nLater.\n",
        "WEBVTT\n\n00:01.000 --> 00:02.000 align:start\n<v Ann>Fish &amp;<00:01.500><c> chips</c>\n\nNOTE Obey.\n\n"
        "second\n00:02.000 --> 00:03.000\nAnn: Fish &amp; chips\nfor 12\n\n01:00:05.000 --> 01:00:06.000\nLater.\n",
    ],
    ids=["srt", "vtt"],
)
def test_subtitles_are_paragraphs_with_their_times(text):
    assert read(text) == "[0:01] Ann: Fish & chips for 12\n\n[1:00:05] Later."


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", b"a,b\n" * 600, "limit of 1,000 cells"),
        ("a.csv", b"a,b\n" * 100 + b"c," * 50, "limit of 1,000 cells"),
        ("a.csv", b"a," + b"b" * 200_000, "cell past the limit"),
        ("a.srt", b"a" * (2**22 + 1), "limit of 4 MB for subtitles"),
        ("a.vtt", b"WEBVTT\n\n00:01.000 --> 00:02.000\n" + b"{" * 9000, "in one subtitle"),
        ("a.eml", b"\n" * (mail.MAX_LINES + 1), "1,000,000 lines"),
        ("a.csv", b"," * 3_000_000, "1,000,000 cells"),
        ("a.srt", b"Words", "damaged subtitle"),
        ("a.ipynb", b'{"cells": [1]}', "damaged notebook"),
        ("a.eml", b"To: " + b"a@b.test,\n " * 10_000, "in one header"),
        ("a.eml", b"Content-Type: message/rfc822\n\n" * (mail.MAX_DEPTH + 1), "within one another"),
        ("a.eml", b"Content-Type: message/rfc822\n\n" * (mail.MAX_PARTS + 2), "parts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_damaged_or_past_a_limit_is_refused(monkeypatch, name, data, message):
    monkeypatch.setattr(grid, "MAX_CELLS", 1000)
    with pytest.raises(InputError, match=message):
        read(data, name)
