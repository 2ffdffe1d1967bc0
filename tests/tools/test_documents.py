"""Other tabs, earlier pages, screenshots and searches: what reaches the model, and when."""

from aioverlay.sources.load import load_page
from tests.support.web import Answer, html


async def test_the_other_tab_is_sent_only_when_the_user_asks(start, chromium, web):
    chromium.open(f"{web.url}/pricing")
    chromium.open(web.url)
    talk = await start(chromium=chromium)
    await talk.on("Home")
    assert not (await talk.call("What is this?", "add_document", which="other")).ok
    assert talk.asked == ["Send the other tab to the model?"] and "12 pounds" not in talk.uploaded
    result = await talk.call("Compare this with the other tab.", "add_document", which="the other tab")
    assert result.text.startswith("Added Pricing.\n") and "12 pounds" in result.text
    assert [page.title for page in talk.conversation.documents] == ["Home", "Pricing"]


async def test_a_tab_by_name_and_a_question_when_there_are_several(start, chromium, web):
    for path in ("/pricing", "/secret", "/"):
        chromium.open(web.url + path)
    talk = await start(chromium=chromium)
    await talk.on("Home")
    said = await talk.says("Compare this with the other tab.", "add_document", which="other")
    assert said == "There are 2 other tabs. Which one do you mean?"
    assert not (await talk.call("Compare it with the pricing tab.", "add_document", which="diagnosis")).ok
    assert await talk.says("Compare it with the pricing tab.", "add_document", which="pricing") == "Added Pricing."
    assert "Confidential" not in talk.uploaded


async def test_the_last_page(start, web):
    talk = await start(page=await load_page(web.url))
    said = "Compare this with the last page."
    assert await talk.says(said, "add_document", which="last") == "There is no earlier page in this conversation."
    await talk.call("Go to pricing.", "follow_link", link="pricing")
    assert await talk.says(said, "add_document", which="previous page") == "Added Home."
    assert [page.title for page in talk.conversation.documents] == ["Pricing", "Home"] and not talk.asked


async def test_a_screenshot_is_taken_only_when_the_user_asks(showing):
    talk = await showing("")
    assert not (await talk.call("Sum this up.", "look")).images
    assert talk.asked == ["Show the model a screenshot of this tab?"]
    (image,) = (await talk.call("Look at this.", "look")).images
    assert image.media_type == "image/jpeg" and image.data.startswith(b"\xff\xd8")


async def test_a_robot_challenge_is_not_taken_for_results(start, web):
    talk = await start(page=await load_page(web.url))
    web.add("/search", Answer(html("Search", "<p>Show that you are a human.<a href=/help>Help</a>"), status=202))
    assert "proof that you are a person" in await talk.says("Look up pies.", "search_web", query="pies")
    assert talk.conversation.page.title == "Home"
    web.add("/search", html("Search", "<p>Pies for every human. <a href=http://pies.test/>Pies</a>"))
    assert await talk.says("Look up pies.", "search_web", query="pies") == "Searched for pies."


async def test_addresses_in_results_are_cleaned_and_still_open(start, web):
    web.add("/", html("Home", "<p>See <a href=/pricing?access_token=s3cr3t0123456789>the prices</a>"))
    talk = await start(page=await load_page(web.url))
    cleaned = (await talk.call("Links?", "list_links")).text.splitlines()[2].partition(": ")[2]
    assert await talk.says("Open the prices.", "open_url", url=cleaned) == "Opened Pricing."
    await talk.calls("Remind me.", ("recall", {}), ("read_page", {}))
    assert "s3cr3t" in web.paths[-1] and "s3cr3t" not in talk.uploaded
