import gzip
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.page import Link
from aioverlay.sources import fetch, load, network
from aioverlay.sources.load import is_url, load_page, page_from_bytes, read_page
from aioverlay.sources.urls import mentions
from tests.support.pdfs import pdf
from tests.support.web import Answer, html, redirect


@pytest.mark.parametrize(
    ("text", "encoding", "header", "meta"),
    [
        ("灯塔很高", "gbk", "; charset=gb2312", ""),
        ("灯台は高い", "shift_jis", "", "<meta charset=Shift_JIS>"),
        ("Café “olé”", "cp1252", "", "<meta http-equiv=content-type content='text/html; charset=iso-8859-1'>"),
        ("Маяк", "koi8-r", "; charset=koi8-r", "<meta charset=utf-8>"),
        ("Café", "utf-8-sig", "; charset=latin1", ""),
        ("Café", "utf-16", "", "<meta charset=utf-8>"),
        ("Café", "utf-8", "; charset=nonsense", ""),
    ],
)
async def test_encodings(web, text, encoding, header, meta):
    url = web.add("/", Answer(f"{meta}<p>{text}".encode(encoding), f"text/html{header}"))
    assert (await load_page(url)).text == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("md", "# Café\n\nOpen.\n"),
        ("html", "<h1>Café</h1>\n<pre>a\nb</pre>"),
        ("json", '{\n"a": "é"}'),
        ("xml", "<a>é</a>"),
    ],
)
async def test_a_file_saved_by_notepad_reads_as_a_clean_one(tmp_path, suffix, text, encoding):
    saved = tmp_path / f"my café.{suffix.upper()}"
    saved.write_text(text, encoding, newline="\r\n")
    clean = page_from_bytes(text.encode(), f"clean.{suffix}").text
    assert "é" in clean
    assert read_page(saved).text == (await load_page(saved.as_uri())).text == clean


def test_markdown_passes_through():
    text = "```\n# a comment\n```\n\n# Tower\n\nSee [the map](https://a.test/Map_(old)) or https://b.test/x.\n"
    page = page_from_bytes(text.encode(), "notes.md")
    assert (page.title, page.text) == ("Tower", text)
    assert page.links == (Link("the map", "https://a.test/Map_(old)"), Link("https://b.test/x.", "https://b.test/x"))
    assert page_from_bytes(b"[1] is no JSON", "notes").title == "notes"


def test_json_keeps_each_value_with_its_names():
    data = {"shop": "Quay", "items": [{"name": "Tea", "price": 2.5, "tags": ["hot", "new"]}], "open": None}
    lines = page_from_bytes(json.dumps(data).encode(), "stdin").text.splitlines()
    assert lines == ["- shop: Quay", "- items 1: name: Tea; price: 2.5; tags: hot, new", "- open: null"]


@pytest.mark.parametrize(
    "feed",
    [
        "<rss version='2.0'><channel><title>News</title><item><title>Storm</title><link>https://a.test/1</link>"
        "<pubDate>Monday</pubDate><description>&lt;p&gt;High &lt;b&gt;winds&lt;/b&gt;.</description></item>"
        "</channel></rss>",
        "<?xml version='1.0'?><feed xmlns='http://www.w3.org/2005/Atom'><title>News</title><entry><title>Storm</title>"
        "<link href='https://a.test/1'/><updated>Monday</updated><summary>High winds.</summary></entry></feed>",
    ],
)
def test_feeds(feed):
    page = page_from_bytes(feed.encode(), "stdin")
    assert (page.title, page.text) == ("News", "# News\n\n## Storm\n\nMonday\n\nHigh winds.")
    assert page.links == (Link("Storm", "https://a.test/1"),)


async def test_a_pdf_is_known_by_its_bytes_and_its_lines_are_joined(web):
    first = [
        "History",
        "The tower was built on the rock in 1871 by the firm of",
        "Stevenson and Sons, and its lamp was first lit in the",
        "1",
    ]
    data = pdf([first, ["following spring.", "It is tall."]])
    page = await load_page(web.add("/get", Answer(data, "application/octet-stream")))
    assert page.text.split("\n\n") == ["History", f"{first[1]} {first[2]} following spring.", "It is tall."]


LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >> /ID [<00> <00>]"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pdf([[]]), "no text"),
        (pdf([["Words"]], LOCK), "password"),
        (b"%PDF-1.4 and no more", "damaged"),
        (b"\x7fELF\2\1\1\0", "binary file"),
        (b" \n", "no text"),
        (b"<html><div id=root></div><script src=app.js></script>", "--browser"),
        (b"<html><p>Loading...</p><script>boot()</script>", "--browser"),
        (b"<div>" * 100_000, "deeper than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(data, message):
    with pytest.raises(InputError, match=message):
        page_from_bytes(data, "input")


@pytest.mark.parametrize(
    "text",
    ["[" * 50_000 + "1" + "]" * 50_000, "<?xml version='1.0'?>" + "<a>" * 5000 + "1" + "</a>" * 5000],
    ids=["json", "xml"],
)
def test_data_too_deep_to_lay_out_stays_text(text):
    assert page_from_bytes(text.encode(), "stdin").text == text


async def test_fetch_errors(web, monkeypatch):
    monkeypatch.setattr(load, "MAX_PAGE_BYTES", 2**20)
    monkeypatch.setattr(fetch, "MAX_SILENCE_SECONDS", 1)
    release = threading.Event()
    for path, answer, message in [
        ("/gone", Answer(status=404), "404 Not Found"),
        ("/walled", Answer(status=403), "403.*--browser"),
        ("/loop", redirect("/loop"), "redirects more than 20"),
        ("/file", redirect("file:///nowhere"), "not an http"),
        ("/big", Answer("x" * 2**21), "limit of 1 MB"),
        ("/bomb", Answer(gzip.compress(b"x" * 2**24), headers={"Content-Encoding": "gzip"}), "limit of 1 MB"),
        ("/slow", Answer(wait_for=release), "too long"),
    ]:
        with pytest.raises(AioverlayError, match=message):
            await load_page(web.add(path, answer))
    release.set()


async def test_a_bare_address_is_fetched_and_links_start_from_where_it_led(web):
    web.pages |= {"/old": redirect("/new/"), "/new/": html("New", "<p>See <a href=more>more</a>")}
    page = await load_page(f"127.0.0.1:{web.port}/old")
    assert (page.url, page.links[0].url) == (f"{web.url}/new/", f"{web.url}/new/more")


def test_what_counts_as_a_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("saved.org").touch()
    assert all(map(is_url, ["example.com", "example.com/a.md", "HTTP://x", "localhost:8000/a"]))
    assert not any(
        map(is_url, ["saved.org", "missing.md", "Missing.PDF", "docs/a.com", "./a.com", "notes", "-", "C:\\a.b"])
    )


async def test_the_checked_address_is_the_one_connected_to(web, internet):
    web.add("/", "<p>Words")
    page = await load.fetch_page(f"http://public.test:{web.port}/", private_ok=False)  # no real resolver knows it
    assert (page.url, web.requests[0][1]["Host"]) == (f"http://public.test:{web.port}/", f"public.test:{web.port}")
    internet["public.test"].append("::1")
    with pytest.raises(InputError, match="private"):
        await load.fetch_page(page.url, private_ok=False)


async def test_a_public_server_cannot_redirect_even_the_user_to_a_private_one(web, internet):
    with pytest.raises(InputError, match="private"):
        await load_page(web.add("/", redirect(f"http://intranet.test:{web.port}/")))


def test_which_addresses_are_public():
    private = (
        "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 ::1 :: fe80::1 fd00::1"
    )
    disguised = "::ffff:127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: fec0::1"
    assert not any(map(network.is_public, f"{private} {disguised}".split()))
    assert all(map(network.is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))


def test_an_address_is_the_users_only_if_they_gave_all_of_it():
    assert mentions("Go to Example dot com.", "https://www.example.com/")
    assert not mentions("Go to example.com.", "https://example.com/?stolen=1")
    assert not mentions("Go to example.com.", "https://ample.com")


def test_a_text_file_loads_no_heavy_library(tmp_path):
    (tmp_path / "a.md").write_text("# A")
    script = "import sys, pathlib; from aioverlay.sources.load import read_page; read_page(pathlib.Path(sys.argv[1]))"
    heavy = "{'httpx2', 'selectolax', 'pypdfium2', 'websockets', 'psutil', 'chardet', 'lxml', 'PIL', 'pathspec'}"
    script += "; assert 'asyncio' not in sys.modules; import aioverlay.tools.page_tools"
    script += f"; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.md"], check=True)


def test_decomposed_accents_and_pasted_spaces_read_as_typed_ones():
    pasted = page_from_bytes("#\xa0Menu\n\nThe cafe\u0301 opens at\xa0nine.".encode(), "menu.md")
    assert (pasted.title, pasted.text) == ("Menu", "# Menu\n\nThe café opens at nine.")
