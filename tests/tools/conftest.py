"""A real Conversation with a remote backend, whose model is scripted."""

# ruff: noqa: F811

import json
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from aioverlay.backends.gemini import GeminiBackend
from aioverlay.core import tools
from aioverlay.core.conversation import Conversation
from aioverlay.sources.browser import Browser
from aioverlay.tools.registry import Registry
from tests.sources.conftest import chromium, internet, no_proxy_and_no_known_hosts, running_chromium, web  # noqa: F401
from tests.support.chromium import until
from tests.support.gemini_server import GeminiServer, Reply
from tests.support.web import html


class Recording(GeminiBackend):
    """Keeps each result as its session gets it."""

    def session(self, context):
        async def run_tool(name, args):
            self.results.append(result := await context.run_tool(name, args))
            return result

        return super().session(replace(context, run_tool=run_tool))


class Talk:
    def __init__(self, server, web):
        self.server, self.web, self.asked, self.agrees = server, web, [], False
        self.conversation = Conversation(Recording("k", endpoint=server.url))
        self.conversation.backend.results = []

    async def ask(self, question):
        self.asked.append(question.text)
        return tools.Answer.ONCE if self.agrees else tools.Answer.NO

    async def calls(self, said, *calls):
        """The results of the calls that the model makes when the user says this."""
        results = self.conversation.backend.results = []
        self.server.replies.append(Reply("Done.", calls=list(calls)))
        await self.conversation.ask(said)
        return results

    async def call(self, said, name, **args):
        (result,) = await self.calls(said, (name, args))
        return result

    async def says(self, said, name, **args):
        return (await self.call(said, name, **args)).text.partition("\n")[0]

    async def on(self, title):
        await until(lambda: (page := self.conversation.page) and page.title == title and page.loaded)

    @property
    def uploaded(self):
        return json.dumps(self.server.frames)


@pytest.fixture
async def start(web):
    async def begin(*, page=None, chromium=None, can_ask=True, allow=()):
        talk, browser = Talk(stack.enter_context(GeminiServer(playback=0)), web), None
        conversation = talk.conversation
        conversation.set_page(page)
        if chromium:
            browser = Browser(chromium.url, lambda page: conversation.set_page(page, passing=True), print)
            await stack.enter_async_context(browser)
        ask = talk.ask if can_ask else None
        talk.registry = Registry(conversation, browser=browser, ask=ask, allow=allow, search_url=f"{web.url}/search?q=")
        await stack.enter_async_context(conversation)
        return talk

    web.pages |= {
        "/": html("Home", "<p>Welcome home. <a href=/pricing>Pricing and plans</a> <a href=/away>Away</a>"),
        "/pricing": html("Pricing", "<p>It costs 12 pounds.<p style='margin-top: 300vh'>It's a \"bargain\"');"),
        "/search": html("Results", "<p>Some results."),
        "/secret": html("Diagnosis", "<p>Confidential words."),
    }
    async with AsyncExitStack() as stack:
        yield begin


@pytest.fixture
def showing(start, chromium, web):
    """Starts a conversation about a tab with this body. `talk.run` runs a script there."""

    async def show(body, **options):
        tab = chromium.open(web.add("/form", html("Form", f"<p>A page.</p>{body}")))
        talk = await start(chromium=chromium, **options)
        talk.run = lambda script: chromium.run(tab, script)
        await talk.on("Form")
        return talk

    return show
