from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aioverlay.core.page import Link
from aioverlay.sources.formats.html import html_page
from aioverlay.sources.load import page_from_bytes, read_page
from tests.support.system import require


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<h2>Hours<a href=#h>¶</a></h2><p>Nine\n to <b>fi</b>ve_*", "## Hours\n\nNine to five_*"),
        ("<ul><li>A<ol start=3><li><p>B<li>C</ol><li>D</ul>", "- A\n  3. B\n  4. C\n- D"),
        ("<pre><code>if a:\n    <i>b</i></code></pre>", "```\nif a:\n    b\n```"),
        ("<h1>API</h1><dl><dt>f(<em>x</em>)<dd>Does it.</dl>", "# API\n\n## f(x)\n\nDoes it."),
        ("<p>Index<dl><dt>One<dt>Two</dl>", "Index\n\n- One\n- Two"),
        ("<p>A<script>x</script><style>y</style><p hidden>B<p style='display: none'>C<dialog>D</dialog>", "A"),
        ("<p>Write to <a href='mailto:a%40b.test?subject=x'>Ann</a>", "Write to Ann (a@b.test)"),
        ("<p>Call <a href=tel:+441234567>01234 567</a>", "Call 01234 567"),
        ("<footer><address>1 Quay St<br>Leith</address></footer>", "1 Quay St\nLeith"),
        ("<p>10<sup>3</sup> at <del>£5</del> £4", "10^3 at (struck out: £5) £4"),
        ("<p>Banner<nav>Menu</nav><main>Story</main><footer>Foot", "Story\n\nFoot\n\n# Navigation\n\nBanner\n\nMenu"),
        ("<div><a href=/>Home</a> | <a href=/a>About</a></div><p>Story", "Story\n\n# Navigation\n\nHome | About"),
        ("<table><tr><td>Monday:<td>9-5<tr><td>Sunday<td>Shut</table>", "- Monday: 9-5\n- Sunday: Shut"),
        ("<table><tr><td><h1>Title</h1><p>Story<td>Side</table>", "# Title\n\nStory\n\nSide"),
        (
            "<table><tr><th>Plan<th>Term<th>Price<tr><td rowspan=2>Pro<td>Month<td>5<tr><td colspan=2>a|b</table>",
            "| Plan | Term | Price |\n| --- | --- | --- |\n| Pro | Month | 5 |\n| Pro | a¦b | a¦b |",
        ),
        ("<div>" * 5000 + "Deep", "Deep"),
    ],
    ids=lambda value: value[:30],
)
def test_markdown(markup, text):
    assert html_page(markup, "https://a.test/").text == text


def test_links_are_absolute_and_labelled():
    markup = "<base href=/docs/><a href=a>One</a><a href=b><img alt=Two></a><a href='javascript:x()'>Three</a>"
    links = html_page(markup, "https://a.test/").links
    assert links == (Link("One", "https://a.test/docs/a"), Link("Two", "https://a.test/docs/b"))


def test_a_short_page_with_a_script_is_no_shell():
    assert page_from_bytes(b"<p>Closed today.<script src=stats.js></script>", "a.html").text == "Closed today."


TAGS = ["p", "table", "tr", "td", "th", "ul", "li", "dl", "dt", "dd", "h2", "pre", "a", "nav", "main", "math", "br"]
PIECES = [*(f"<{tag}>" for tag in TAGS), *(f"</{tag}>" for tag in TAGS), "<a href=/x>", "<td colspan=3 rowspan=2>", "x"]


@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_no_markup_loses_the_text_after_it(pieces):
    assert "needle" in html_page("".join(pieces) + "needle", "https://a.test/").text


def test_a_real_manual():
    page = read_page(Path(require("/usr/share/doc/python3.11/html/library/stdtypes.html")))
    assert page.text.startswith("# Built-in Types\n") and "¶" not in page.text
    assert "# str.zfill(width)\n\nReturn a copy" in page.text
    assert "| Operation | Result | Notes |\n| --- |" in page.text
