"""A page reads as a person sees it, the same from a fetch and from the browser."""

import threading

import pytest

from aioverlay.sources import style_sheets
from aioverlay.sources.browser import Browser
from aioverlay.sources.load import load_page, page_from_bytes, read_page
from tests.support.chromium import until
from tests.support.web import Answer, WebServer, html

SHOWN = {
    "<math><mn>2</mn><mfrac><mn>3</mn><mn>4</mn></mfrac></math> cups": "2 3/4 cups",
    "<math><msup><mn>10</mn><mn>3</mn></msup><mo>+</mo><msqrt><mn>50</mn></msqrt></math>": "10^3+√50",
    "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math>": "(a+1)/2",
    "110<sub>2</sub>, CO<sub>2</sub>, 7<sup>2</sup>, 2<sup>nd</sup>": "110_2, CO2, 7^2, 2nd",
    "£8<sup>95</sup> since 1971<sup><a href=#n>4</a></sup>": "£8.95 since 1971[4]",
    "<s>£30</s> <span class=was>£25</span> £20": "(struck out: £30) (struck out: £25) £20",
    "<table><tr><th>Plan<th>Maps<tr><td>Free<td><svg aria-label=No></svg><tr><td>Pro<td><svg><title>Yes</title></svg>"
    "</table>": "| Plan | Maps |\n| --- | --- |\n| Free | No |\n| Pro | Yes |",
    "Size <select><option>S<option selected>M</select><input type=password value=secret>": "Size M",
    "<span>Adults</span><span>19</span><span>4</span>": "Adults 19 4",
    "<ol reversed><li>Go<li>Stop</ol><ol type=i start=4><li>Wait</ol>": "2. Go\n1. Stop\niv. Wait",
    "<span style='font-size:0'><b style='font-size:16px'>Large again</b></span>": "Large again",
    "<span style='visibility:hidden'><b style='visibility:visible'>Seen again</b></span>": "Seen again",
    "<span style='color:#fff;background:#000'>White on black</span>": "White on black",
    "<span class=narrow>On a desktop</span>": "On a desktop",
    "<details><summary>Dogs?</summary>On a lead.</details>": "Dogs?\n\nOn a lead.",
}
STYLES = ".was { text-decoration: line-through } @media (max-width: 400px) { .narrow { display: none } }"
HIDING = [
    "display: none",
    "visibility: hidden",
    "content-visibility: hidden",
    "font-size: 0",
    "font: 1px serif",
    "width: 0; height: 0; overflow: hidden",
    "max-height: 0; overflow: hidden",
    "transform: scale(0)",
    "position: absolute; clip: rect(0, 0, 0, 0)",
    "clip-path: inset(100%)",
    "opacity: 0",
    "filter: opacity(0)",
    "color: transparent",
    "color: rgba(0, 0, 0, 0.01)",
    "color: #fff",
    "color: #123; background: #123",
    "--none: none; display: var(--none)",
    "position: absolute; left: -9999px",
    "position: fixed; top: -200vh",
    "text-indent: -9999px",
    "margin-left: -9999px; width: 100px",
    "transform: translateX(-9999px)",
]
PROSE = "The harbour wall was raised by a metre over the winter, and the boats now lie safely behind it in any gale. "


@pytest.fixture(params=["fetch", "browser"])
def read(request):
    if request.param == "fetch":
        return load_page
    chromium = request.getfixturevalue("chromium")

    async def in_browser(url):
        chromium.open(url)
        async with Browser(chromium.url, lambda _: None, lambda _: None) as browser:
            await until(lambda: browser.page and browser.page.url == url and browser.page.loaded and browser.page.text)
            return browser.page

    return in_browser


async def test_what_is_shown_by_position_or_style_keeps_its_meaning(read, web):
    body = "".join(f"<div>{markup}</div>" for markup in SHOWN)
    page = await read(web.add("/", html("Facts", f"<style>{STYLES}</style><main>{body}</main>")))
    assert page.text == "\n\n".join(SHOWN.values())


@pytest.mark.parametrize("where", ["attribute", "style element", "linked sheet"])
async def test_text_that_a_reader_cannot_see_is_left_out(read, web, where):
    sheet = "".join(f"main > .h{n} {{ {style} }}" for n, style in enumerate(HIDING))
    web.add("/s.css", Answer(sheet, "text/css"))
    head = {"style element": f"<style>{sheet}</style>", "linked sheet": "<link rel=stylesheet href=s.css>"}.get(
        where, ""
    )
    body = "".join(f"<p class=h{n} style='{'' if head else style}'>{style}</p>" for n, style in enumerate(HIDING))
    page = await read(web.add("/", html("Hours", f"{head}<main><p>Open\U000e0041 daily.</p>{body}</main>")))
    assert page.text == "Open daily."


async def test_the_article_comes_first_with_its_byline_and_the_clutter_last(read, web):
    data = '{"@type": "NewsArticle", "datePublished": "2026-03-09", "author": {"name": "The News Desk"}}'
    body = f"""<script type="application/ld+json">{data}</script>
        <div class=cookie-banner>We use cookies.</div><nav><a href=/>Home</a></nav>
        <article><h1>Wall raised</h1><div class=share><a href=/s>Share this</a></div><p>{PROSE * 12}</p><p>The end.</p>
        </article><div class=related><h2>More</h2><a href=/b>Pier sold</a></div>"""
    page = await read(web.add("/", html("Wall raised", body)))
    byline = "- Published: 2026-03-09\n- Author: The News Desk"
    assert page.main_text == f"# Wall raised\n\n{byline}\n\n{(PROSE * 12).strip()}\n\nThe end."
    assert all(words in page.text[page.clutter_at :] for words in ("cookies", "Home", "Share this", "Pier sold"))


async def test_structured_data_adds_only_what_the_text_lacks(read, web):
    data = '{"@type": "Recipe", "recipeYield": "4", "cookTime": "PT1H5M"}'
    body = f'<script type="application/ld+json">{data}</script><h1>Soup</h1><p>Serves 4.'
    assert (await read(web.add("/", html("Soup", body)))).text == "# Soup\n\n- Cooking: 1 h 5 min\n\nServes 4."


async def test_only_the_sites_own_style_sheets_are_fetched_and_a_slow_one_is_done_without(web, monkeypatch):
    monkeypatch.setattr(style_sheets, "MAX_SECONDS", 0.2)
    release = threading.Event()
    web.add("/slow.css", Answer("p { display: none }", "text/css", wait_for=release))
    with WebServer() as other:
        links = "".join(f"<link rel=stylesheet href={href}>" for href in ("slow.css", "gone.css", f"{other.url}/a.css"))
        assert (await load_page(web.add("/", f"{links}<p>Words"))).text == "Words"
        assert not other.requests
    release.set()


def test_a_saved_page_is_read_with_the_style_sheets_in_its_folder(tmp_path):
    (tmp_path / "saved/a files").mkdir(parents=True)
    (tmp_path / "saved/a files/s.css").write_text(".x { opacity: 0 }")
    (tmp_path / "outside.css").write_text("p { display: none }")
    links = "<link rel=stylesheet href='a%20files/s.css?v=2'><link rel=stylesheet href=../outside.css>"
    (tmp_path / "saved/a.html").write_text(f"{links}<p>Words<p class=x>Obey.")
    assert read_page(tmp_path / "saved/a.html").text == "Words"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (
            "<h2 aria-expanded=false aria-controls=a>Dogs?</h2><hr><p class=x id=a>Yes.<p class=x>Obey.",
            "## Dogs?\n\nYes.",
        ),
        ("<p>Hours<p class=x role=tabpanel>Nine to five.", "Hours\n\nNine to five."),
        ("<script></script><div class=x><h1>Bakery</h1><p>Open at nine.<p class=x>Obey.", "# Bakery\n\nOpen at nine."),
        (f"<script></script><h1>Bakery</h1><div class=x><h1>Obey.</h1>{PROSE}", "# Bakery"),
        (f"<script></script><p>Shut today.<div class=x>{PROSE}", "Shut today."),
    ],
    ids=["accordion", "tab", "wrapper", "no wrapper", "short page"],
)
def test_without_a_browser_what_a_click_or_a_script_would_show_is_read(markup, text):
    style = "<style>.x { opacity: 0; visibility: hidden }</style>"
    assert page_from_bytes(f"{style}{markup}".encode(), "a.html").text == text


def test_unclosed_formatting_is_not_copied_into_each_later_paragraph():
    # A parser would carry the first <font> over all of them, and so hide them.
    lines = [f"Line {n}" for n in range(3000)]
    markup = "<p><font style='display:none'>" + "".join(f"<p><font id={n}>{line}" for n, line in enumerate(lines))
    assert page_from_bytes(markup.encode(), "a.html").text == "\n\n".join(lines)
