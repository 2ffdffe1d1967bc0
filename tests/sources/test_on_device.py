from aioverlay.backends.cascade import LocalBackend
from aioverlay.core.conversation import Conversation
from aioverlay.sources.browser import Browser
from aioverlay.tools.registry import Registry
from tests.support.chromium import until
from tests.support.web import html


async def test_a_conversation_across_two_tabs(chromium, web):
    tower = "<h1>Skerry Lighthouse</h1><p>The tower is 41 metres tall. It was built in 1871.</p><a href=/p>Pricing</a>"
    web.add("/p", html("Pricing", "<p style='height: 300vh'>A ticket costs 12 pounds."))
    chromium.open(web.add("/tower", html("Skerry Lighthouse", tower)))
    backend = LocalBackend("small")
    await backend.prepare(hears=False, speaks=False)
    conversation = Conversation(backend)

    async def on(title):
        await until(lambda: conversation.page.title == title and conversation.page.loaded)

    async def answer(question):
        return (await conversation.ask(question)).text

    async with Browser(chromium.url, lambda page: conversation.set_page(page, passing=True), print) as browser:
        Registry(conversation, browser=browser)
        async with conversation:
            await on("Skerry Lighthouse")
            assert "41" in await answer("How tall is the tower?")
            chromium.open(web.add("/scones", html("Scones", "<h1>Scones</h1><p>Bake the scones for 18 minutes.")))
            await on("Scones")
            assert "18" in await answer("How long do I bake the scones?")
            assert "41" in await answer("How tall did you say the tower was?")
            assert await answer("Switch to the lighthouse tab.") == "Switched to Skerry Lighthouse."
            assert await answer("Could you open the pricing link, please?") == "Opened Pricing."
            assert await answer("Scroll down.") == "Scrolled down."
            assert await answer("Go back.") == "Went back to Skerry Lighthouse."
