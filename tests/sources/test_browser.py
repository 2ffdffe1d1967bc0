import asyncio
import threading
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from aioverlay.core.errors import AioverlayError
from aioverlay.sources.browser import Browser, discovery, find_endpoint
from tests.support.chromium import Chromium, until
from tests.support.pdfs import pdf
from tests.support.web import Answer, html


@asynccontextmanager
async def following(chromium, address=None):
    pages, notices = [], []
    async with Browser(address or chromium.url, pages.append, notices.append) as browser:
        browser.given, browser.notices = pages, notices
        yield browser


async def shows(browser, text):
    await until(lambda: browser.page and browser.page.loaded and text in browser.page.text)
    return browser.page


async def test_follows_tab_switches_and_navigation(chromium, web):
    first = chromium.open(web.add("/a", html("First", "<p>Apples")))
    async with following(chromium) as browser:
        assert (await shows(browser, "Apples")).title == "First"
        second = chromium.open(web.add("/b", html("Second", "<p>Pears")))
        await shows(browser, "Pears")
        chromium.activate(first)
        await shows(browser, "Apples")
        web.add("/c", html("Third", "<p>Plums"))
        chromium.run(first, f"location = 'http://other.test:{web.port}/c'")
        await shows(browser, "Plums")
        chromium.run(first, "history.pushState(0, '', '/route'); document.body.innerText = 'Figs'")
        assert (await shows(browser, "Figs")).url.endswith("/route")
        chromium.call("Target.closeTarget", targetId=first)
        chromium.activate(second)
        await shows(browser, "Pears")
        assert browser.given[-1] == browser.page


async def test_tells_apart_two_tabs_at_one_address(chromium, web):
    url = web.add("/", html("Same", "<p>Original"))
    first = chromium.open(url)
    async with following(chromium) as browser:
        await shows(browser, "Original")
        chromium.run(first, "document.body.innerText = 'Edited'")
        await shows(browser, "Edited")
        chromium.open(url)
        await shows(browser, "Original")


async def test_follows_a_new_window(chromium, web):
    chromium.open(web.add("/a", html("First", "<p>Apples")))
    async with following(chromium) as browser:
        await shows(browser, "Apples")
        chromium.open(web.add("/b", html("Second", "<p>Pears")), newWindow=True)
        await shows(browser, "Pears")


async def test_follows_by_visibility_when_the_browser_does_not_name_the_active_tab(chromium, web, monkeypatch):
    async def untold(self, tabs=Browser.tabs):
        return [replace(tab, active=None) for tab in await tabs(self)]

    monkeypatch.setattr(Browser, "tabs", untold)
    first = chromium.open(web.add("/a", html("First", "<p>Apples")))
    chromium.open(web.add("/b", html("Second", "<p>Pears")))
    async with following(chromium) as browser:
        await shows(browser, "Pears")
        chromium.activate(first)
        await shows(browser, "Apples")


async def test_reads_what_is_rendered_and_no_password(chromium, web):
    body = """<style>.gone {display: none} .ghost {visibility: hidden} .row {display: flex}</style>
    <h1>Account</h1><p class=gone>styled away<p class=ghost>ghostly</p>
    <div class=row><span>Left</span><span>Right</span></div>
    <form><input name=childNodes><input name=localName><input type=password id=p value=hunter2>
    <input value=shown-hunter2><textarea>A draft</textarea></form>
    <x-card id=card><b>slotted</b></x-card><iframe srcdoc="<p>Framed words"></iframe><a href=/next>Next</a>
    <script>card.attachShadow({mode: 'open'}).innerHTML = '<p>In the shadow, <slot></slot></p>';
    p.focus(); p.select()</script>"""
    chromium.open(web.add("/", html("Account", body)))
    async with following(chromium) as browser:
        page = await shows(browser, "Framed words")
    assert page.text.split("\n\n") == [
        "# Account",
        "Left Right",
        "A draft",
        "In the shadow, slotted",
        "Framed words",
        "Next",
    ]
    assert page.selection == ""
    assert [link.url for link in page.links] == [f"{web.url}/next"]


async def test_the_page_can_neither_see_nor_fool_the_reader(chromium, web):
    script = """<p>Real words</p><script>
    var touched = 0;
    for (const name of ['getComputedStyle', 'getSelection', 'MutationObserver']) window['_' + name] = window[name];
    window.getComputedStyle = window.getSelection = window.MutationObserver = () => { touched++; return 'Fake' };
    Object.defineProperty(document, 'title', {get() { touched++; return 'Fake' }});
    window[Symbol.for('aioverlay')] = {read() { touched++ }};
    const everything = {subtree: true, childList: true, attributes: true};
    onload = () => new _MutationObserver(() => touched++).observe(document, everything);
    </script>"""
    tab = chromium.open(web.add("/", html("Real", script)))
    async with following(chromium) as browser:
        assert (await shows(browser, "Real words")).title == "Real"
    assert chromium.run(tab, "touched") == 0
    assert web.paths.count("/") == 1


async def test_selection_and_late_content_arrive_but_a_clock_does_not_tick_through(chromium, web):
    body = """<p id=words>Choose these words<p id=clock></p><p id=price>Price 0</p>
    <script>var ticks = 0; setInterval(() => document.title = clock.innerText = 'Time ' + ++ticks, 100)</script>"""
    tab = chromium.open(web.add("/", html("Clock", body)))
    async with following(chromium) as browser:
        await shows(browser, "Time")
        await asyncio.sleep(1.5)
        before = len(browser.given)
        await asyncio.sleep(2)
        assert len(browser.given) - before <= 2
        chromium.run(tab, "price.innerText = 'Price 42'")
        await shows(browser, "Price 42")
        chromium.run(tab, "getSelection().selectAllChildren(words)")
        await until(lambda: browser.page.selection == "Choose these words")


async def test_is_not_loaded_while_loading(chromium, web):
    release = threading.Event()
    web.add("/slow.png", Answer(wait_for=release))
    async with following(chromium) as browser:
        chromium.open(web.add("/", html("Slow", "<p>Early words<img src=/slow.png>")))
        await until(lambda: "Early words" in browser.page.text)
        assert not browser.page.loaded
        release.set()
        await shows(browser, "Early words")


async def test_a_hung_tab_does_not_hold_up_the_next(chromium, web):
    hung = chromium.open(web.add("/a", html("First", "<p>Apples")))
    release = threading.Event()
    web.add("/never", Answer(wait_for=release))
    async with following(chromium) as browser:
        await shows(browser, "Apples")
        chromium.run(
            hung, "setTimeout(() => { const r = new XMLHttpRequest; r.open('GET', '/never', false); r.send() })"
        )
        await until(lambda: "/never" in web.paths)
        web.add("/b", html("Second", "<p>Pears"))
        chromium.open(f"http://other.test:{web.port}/b")
        await shows(browser, "Pears")
    release.set()


async def test_reads_pdf_and_plain_text_tabs_but_not_the_browsers_own(chromium, web):
    async with following(chromium) as browser:
        chromium.open(web.add("/a.pdf", Answer(pdf([["The tower is tall."]]), "application/pdf")))
        await shows(browser, "The tower is tall.")
        chromium.open(web.add("/a.txt", Answer("Plain words", "text/plain")))
        assert (await shows(browser, "Plain")).text == "Plain words"
        chromium.open("chrome://version")
        await until(lambda: browser.page.url.startswith("chrome:") and browser.page.loaded)
        assert browser.page.text == ""


async def test_a_closed_browser_is_reported_and_its_page_kept(tmp_path, web, monkeypatch):
    monkeypatch.setattr(discovery, "profile_folders", lambda: [tmp_path / "none", tmp_path])
    monkeypatch.setattr(discovery, "_from_processes", lambda: iter(()))
    with Chromium(tmp_path) as chromium:
        assert find_endpoint() == chromium.url
        chromium.open(web.add("/", html("Last", "<p>Words")))
        notices = []
        async with Browser(None, lambda page: None, notices.append) as browser:
            await shows(browser, "Words")
            chromium.close()
            await until(lambda: any("has closed" in notice for notice in notices))
            assert (browser.page.title, browser.tab) == ("Last", None)
    with pytest.raises(AioverlayError, match=r"No browser.*chrome://inspect"):
        await Browser(None, print, print).__aenter__()


async def test_takes_an_http_address_or_a_port(chromium):
    host = chromium.url.split("/")[2]
    for address in (f"http://{host}/", host.partition(":")[2]):
        async with following(chromium, address) as browser:
            assert browser.page.url == "about:blank"


@pytest.mark.parametrize("answer", [Answer("Hello"), Answer(status=404)])
async def test_an_address_that_is_no_browser_is_explained(web, answer):
    web.add("/json/version", answer)
    with pytest.raises(AioverlayError, match=r"Cannot connect.*remote-debugging"):
        await Browser(web.url, print, print).__aenter__()


@pytest.mark.parametrize(
    ("command", "endpoint"),
    [
        ("chrome --remote-debugging-port=4567 --user-data-dir=/x", "http://127.0.0.1:4567"),
        ("chrome --remote-debugging-port=4567 --headless", None),
        ("chrome --type=renderer --remote-debugging-port=4567", None),
        ("chrome", None),
    ],
)
def test_a_command_line_gives_an_endpoint(command, endpoint):
    assert discovery.endpoint_in(command) == endpoint


async def test_follows_into_a_prerendered_page_and_back(chromium, web):
    rules = '<script type=speculationrules>{"prerender": [{"urls": ["/ahead"]}]}</script>'
    web.add("/ahead", html("Ahead", "<p>Pears"))
    tab = chromium.open(web.add("/", html("First", f"<p>Apples{rules}")))
    async with following(chromium) as browser:
        await shows(browser, "Apples")
        await asyncio.sleep(1)
        assert "Ahead" not in [page.title for page in browser.given]
        chromium.run(tab, "setTimeout(() => location = '/ahead')")
        await shows(browser, "Pears")
        assert (await browser.tab.step(-1)).title == "First"
        await shows(browser, "Apples")
