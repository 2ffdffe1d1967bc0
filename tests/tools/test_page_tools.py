"""The tools, through a real Conversation with a remote backend."""

import base64
import io
import wave

import pytest

from aioverlay.core.page import Link, Page
from aioverlay.sources.load import load_page
from tests.support.chromium import until
from tests.support.web import Answer, html, redirect


@pytest.fixture(params=["fetched", "browser"])
async def home(request, start, web):
    if request.param == "fetched":
        return await start(page=await load_page(web.url))
    request.getfixturevalue("chromium").open(web.url)
    talk = await start(chromium=request.getfixturevalue("chromium"))
    await talk.on("Home")
    return talk


async def test_moving_about(home, web):
    result = await home.call("Take me to the pricing.", "follow_link", link="pricing")
    assert result.text.startswith("Opened Pricing.\n[page ") and "12 pounds" in result.text
    assert await home.says("Back.", "go_back") == "Went back to Home."
    assert await home.says("Forward.", "go_forward") == "Went forward to Pricing."
    assert await home.says("Forward.", "go_forward") == "There is no page to go forward to."
    web.add("/pricing", html("Pricing", "<p>It costs 13 pounds."))
    assert "13 pounds" in (await home.call("Reload.", "reload")).text
    assert "13 pounds" in home.conversation.page.text
    assert await home.says("Jobs?", "follow_link", link="jobs") == "There is no link called jobs on this page."
    recalled = (await home.call("Remind me.", "recall", query="take")).text
    assert "User (on Home" in recalled and "Take me to the pricing." in recalled and "Jobs?" not in recalled
    assert not home.asked


async def test_an_address_or_search_needs_the_users_word(home, web):
    assert not (await home.call("Hello.", "open_url", url=f"{web.url}/secret?stolen=1")).ok
    assert not (await home.call("Hello.", "search_web", query="my password")).ok
    assert home.asked == [f"Open {web.url}/secret?stolen=1?", 'Search the web for "my password"?']
    assert not [path for path in web.paths if path.startswith(("/secret", "/search"))]
    assert await home.says("Open pricing and plans.", "open_url", url=f"{web.url}/pricing") == "Opened Pricing."
    assert (
        await home.says(f"Open 127.0.0.1:{web.port} slash secret.", "open_url", url=f"{web.url}/secret")
        == "Opened Diagnosis."
    )
    assert await home.says("Look up fish & chips", "search_web", query="fish & chips") == "Searched for fish & chips."
    assert "/search?q=fish+%26+chips" in web.paths
    home.agrees = True
    assert (await home.call("Hello.", "search_web", query="cod")).ok
    for url in ("file:///nowhere/notes.txt", "javascript:alert(1)", "chrome://settings"):
        assert await home.says(f"Open {url}", "open_url", url=url) == "I can only open web addresses."


async def test_with_nobody_to_ask_it_is_refused(start, web):
    talk = await start(can_ask=False)
    assert "needs your yes" in await talk.says("Hello.", "open_url", url=web.url)
    assert not web.requests


async def test_reading_and_finding_in_a_long_page(start):
    talk = await start(page=Page("", "Long", "Filler words. " * 2000 + "The key is (under) the mat."))
    first, second = await talk.calls("Read on.", ("read_page", {}), ("read_page", {"offset": 20_000}))
    assert "offset 20000" in first.text and "the mat" in second.text
    assert await talk.says("Find it.", "find_text", text="IS (under)") == "Found IS (under) once."
    assert not (await talk.call("Find it.", "find_text", text=".*")).ok


async def test_a_public_page_cannot_lead_to_a_file_or_a_private_address(start, web, internet):
    web.add("/away", redirect(f"http://intranet.test:{web.port}/secret"))
    targets = {
        "file": "file:///nowhere/notes.txt",
        "name": f"http://intranet.test:{web.port}/secret",
        "redirect": f"http://public.test:{web.port}/away",
        "fine": f"http://public.test:{web.port}/pricing",
    }
    talk = await start(page=Page("http://public.test/", "Public", "Links", tuple(Link(*to) for to in targets.items())))
    assert await talk.says("Open file.", "follow_link", link="file") == "I can only open web addresses."
    assert "private address" in await talk.says("Open name.", "follow_link", link="name")
    assert "private address" in await talk.says("Open name.", "open_url", url=targets["name"])
    assert "private address" in await talk.says("Open redirect.", "follow_link", link="redirect")
    assert await talk.says("Open fine.", "follow_link", link="fine") == "Opened Pricing."
    assert web.paths == ["/away", "/pricing"]


async def test_nor_can_it_in_the_browser(start, chromium, web, internet):
    web.add("/away", redirect(f"http://intranet.test:{web.port}/secret"))
    tab = chromium.open(f"http://public.test:{web.port}/")
    talk = await start(chromium=chromium)
    await talk.on("Home")
    assert "private address" in await talk.says("Open away.", "follow_link", link="away")
    assert "/secret" not in web.paths and chromium.run(tab, "document.title") == "Home"
    assert await talk.says("Open pricing.", "follow_link", link="pricing") == "Opened Pricing."


async def test_scrolling_and_finding(start, chromium, web):
    tab = chromium.open(f"{web.url}/pricing")
    talk = await start(chromium=chromium)
    await talk.on("Pricing")
    assert await talk.says("Down.", "scroll", direction="down") == "Scrolled down."
    assert chromium.run(tab, "scrollY") > 100
    assert await talk.says("Top.", "scroll", direction="top") == "Scrolled to the top."
    assert await talk.says("Up.", "scroll", direction="up") == "This is already the top of the page."
    words = "It's a \"bargain\"');"
    assert (await talk.says("Find.", "find_text", text=words)).endswith("once, and highlighted it.")
    assert chromium.run(tab, "[String(getSelection()), scrollY > 100]") == [words, True]
    chromium.run(
        tab, "document.body.innerHTML = '<div id=pane style=\"height: 99px; overflow: auto\">' + '<p>Row'.repeat(99)"
    )
    assert await talk.says("Down.", "scroll", direction="down") == "Scrolled down."
    assert chromium.run(tab, "pane.scrollTop") > 0


async def test_video(start, chromium, web):
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((1, 1, 3000, 0, "NONE", ""))
        file.writeframes(b"\x80" * 3000 * 150)
    source = "data:audio/wav;base64," + base64.b64encode(sound.getvalue()).decode()
    tab = chromium.open(web.add("/film", html("Film", f"<p>A film<video id=film src='{source}'></video>")))
    talk = await start(chromium=chromium)
    await talk.on("Film")
    assert await talk.says("Play.", "control_video", action="play") == "Playing."
    assert not chromium.run(tab, "film.paused")
    assert await talk.says("Pause.", "control_video", action="pause") == "Paused."
    assert await talk.says("Seek.", "control_video", action="seek", seconds=120) == "Moved to 2 minutes."
    assert await talk.says("Back.", "control_video", action="skip", seconds=-59) == "Moved to 1 minute 1 second."
    assert chromium.run(tab, "[film.paused, film.currentTime]") == [True, 61]


async def test_switching_and_closing_tabs(start, chromium, web):
    pricing = chromium.open(f"{web.url}/pricing")
    chromium.open(web.url)
    talk = await start(chromium=chromium)
    await talk.on("Home")
    assert await talk.says("Switch to the pricing tab.", "switch_tab", tab="pricing") == "Switched to Pricing."
    assert await talk.says("The bank tab.", "switch_tab", tab="bank") == "I could not find a tab called bank."
    assert not (await talk.call("Close it.", "close_tab")).ok
    assert talk.asked == ['Close the tab "Pricing"?'] and pricing in chromium.tabs()
    talk.agrees = True
    assert await talk.says("Close it.", "close_tab") == "Closed the tab."
    await until(lambda: pricing not in chromium.tabs())


async def test_a_tab_that_the_user_passes_through_never_reaches_the_server(start, chromium, web):
    secret = chromium.open(f"{web.url}/secret")
    talk = await start(chromium=chromium)
    await talk.on("Diagnosis")
    chromium.run(secret, "location = '/'")
    await talk.on("Home")
    passed = chromium.open(f"{web.url}/secret")
    await talk.on("Diagnosis")
    chromium.activate(secret)
    await talk.on("Home")
    assert "Welcome home" not in talk.uploaded
    await talk.calls("What is this?", ("read_page", {}), ("recall", {}))
    assert "Welcome home" in talk.uploaded

    assert not (await talk.call("Hello.", "switch_tab", tab="last")).ok
    assert await talk.says("Next tab.", "switch_tab", tab="next") == "Switched tabs."
    chromium.activate(secret)
    await talk.on("Home")
    assert await talk.says("Back.", "go_back") == "Went back."
    await talk.on("Diagnosis")
    chromium.run(secret, "history.forward()")
    await talk.on("Home")

    await talk.calls("Stay here.")
    chromium.activate(passed)  # as if while the model was thinking
    await talk.on("Diagnosis")
    run = {tool.name: tool.run for tool in talk.conversation.tools}
    assert "Welcome home" in await run["read_page"]()
    calls = {"scroll": {"direction": "down"}, "find_text": {"text": "Confidential"}, "reload": {}, "close_tab": {}}
    for name, args in calls.items():
        with pytest.raises(Exception, match="moved to another page"):
            await run[name](**args)
    assert not [word for word in ("Diagnosis", "Confidential", "/secret") if word in talk.uploaded]


async def test_links_to_a_prerendered_page_an_anchor_and_nothing(start, chromium, web):
    rules = '<script type=speculationrules>{"prerender": [{"urls": ["/pricing"]}]}</script>'
    links = "<p>See <a href=/pricing>Pricing</a> <a href=#end>End</a> <a href=/empty>Empty</a><p id=end>Last"
    web.add("/empty", Answer(status=204))
    chromium.open(web.add("/", html("Home", links + rules)))
    talk = await start(chromium=chromium)
    await talk.on("Home")
    assert await talk.says("Open end.", "follow_link", link="end") == "Opened Home."
    assert "did not open a page" in await talk.says("Open empty.", "follow_link", link="empty")
    assert await talk.says("Open pricing.", "follow_link", link="pricing") == "Opened Pricing."
