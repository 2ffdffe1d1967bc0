from tests.support.chromium import Chromium
from tests.support.terminal import Terminal
from tests.support.web import WebServer, html


def test_the_bar_follows_the_tab_and_only_a_tab_that_is_asked_about_is_uploaded(gemini, tmp_path):
    pages = {"/a": html("Passed", "<p>Private words."), "/b": html("Wanted", "<p>Public words.")}
    with WebServer(pages) as web, Chromium(tmp_path) as chrome:
        [tab] = chrome.tabs()
        chrome.call("Page.navigate", tab, url=f"{web.url}/a")
        with Terminal("chat", "--browser-url", chrome.url) as repl:
            repl.expect(status="Passed")
            chrome.call("Page.navigate", tab, url=f"{web.url}/b")
            repl.expect(status="Wanted")
            repl.enter("What is this?")
            repl.expect("You said: What is this?")
    sent = str(gemini.frames)
    assert "Public words." in sent and "Passed" not in sent and "Private" not in sent
