"""Consent by voice, with the test playing the session's part."""

import asyncio
from types import SimpleNamespace

import pytest

from aioverlay.core import events, reports
from aioverlay.core.conversation import Conversation
from aioverlay.core.events import Notice
from aioverlay.core.page import Page
from aioverlay.core.tools import Tool, owed_call
from aioverlay.tools import aloud
from aioverlay.tools.registry import Registry
from tests.support import fakes

QUESTION = 'Click "Buy socks"?'


class Shop:
    """A conversation with a microphone, and one tool that needs consent."""

    def __init__(self):
        self.now, self.bought, self.events = 0, [], []
        self.backend, self.microphone, self.player = fakes.Backend(), fakes.Microphone(), fakes.Player()
        self.conversation = Conversation(
            self.backend, page=Page("https://shop.test/", "Shop"), capturer=self.microphone, player=self.player
        )
        self.conversation.subscribe(self.events.append)
        self.registry = registry = Registry(self.conversation)

        async def buy(what):
            await registry.consent.to_click(f'Click "Buy {what}"?', [f"Buy {what}"], [], undoable=False)
            self.bought.append(what)
            return "Bought."

        registry.register("shop", [Tool("buy", "Buy.", buy, {"properties": {"what": {}}})])

    @property
    def session(self):
        return self.backend.sessions[-1]

    async def hears(self, text, *, after=1):
        self.now += after
        await self.microphone.feed(fakes.voice(8))
        self.now += 1
        self.session.report(reports.TurnEnded(), reports.Heard(text))
        await fakes.settle()

    async def says(self, text, *, to_the_end=True):
        self.session.report(events.Delta(text), reports.Spoke(fakes.voice(30), len(text)), reports.Finished())
        await fakes.settle()
        self.player.advance(1e9 if to_the_end else self.player.queued - 0.001)
        await fakes.settle()

    async def buys(self, what="socks"):
        return await self.session.context.run_tool("buy", {"what": what})

    async def asks(self, **how):
        await self.hears("I have cold feet.")
        result = await self.buys()
        assert result.asks and not result.ok and result.text.startswith(f"{QUESTION}\n")
        await self.says("Shall I read on?", **how)

    @property
    def owed(self):
        return owed_call(self.conversation.tools)


@pytest.fixture
async def shop(monkeypatch):
    async def speak(*_):
        return fakes.voice(30)

    shop = Shop()
    monkeypatch.setattr(aloud.Voices, "speak", speak)
    monkeypatch.setattr(aloud, "time", SimpleNamespace(monotonic=lambda: shop.now))
    async with shop.conversation:
        yield shop


async def test_a_yes_is_for_that_one_action_once(shop):
    await shop.asks()
    assert shop.conversation.transcript.turns[-1].text == QUESTION  # The model's own words are dropped.
    assert Notice("Say yes or no.") in shop.events and not shop.owed
    await shop.hears("Ja, bitte.")
    assert shop.owed == ("buy", {"what": "socks"})
    assert (await shop.buys()).ok
    assert (await shop.buys()).asks and shop.bought == ["socks"]


async def test_a_yes_does_not_cover_another_action(shop):
    await shop.asks()
    await shop.hears("Yes.")
    assert (await shop.buys("boots")).asks and not shop.bought


async def test_a_second_question_does_not_take_the_place_of_the_first(shop):
    await shop.hears("I have cold feet.")
    assert [(await shop.buys(what)).asks for what in ("socks", "boots")] == [True, False]
    await shop.says(QUESTION)
    await shop.hears("Yes.")
    assert shop.owed == ("buy", {"what": "socks"})


async def test_a_no(shop):
    await shop.asks()
    await shop.hears("No, thanks.")
    assert (await shop.buys()).text == "You said no, so I did not do it."


@pytest.mark.parametrize("to_the_end", [False, True])
@pytest.mark.parametrize("echo", ["Yes.", "Click buy socks"])
async def test_our_own_echo_gets_the_question_again(shop, echo, to_the_end):
    await shop.asks(to_the_end=to_the_end)
    await shop.hears(echo, after=0.1)
    assert (await shop.buys()).asks and not shop.bought
    await shop.says(QUESTION)
    await shop.hears("Yes.")
    assert (await shop.buys()).ok


@pytest.mark.parametrize("meanwhile", ["turn", "page", "clear"])
async def test_the_question_lapses(shop, meanwhile):
    await shop.asks()
    if meanwhile == "turn":
        await shop.hears("Is it raining?")
        await shop.says("It is. Shall I say more?")
    elif meanwhile == "page":
        shop.conversation.set_page(Page("https://other.test/", "Other"))
    else:
        shop.conversation.clear()
    await fakes.settle()
    await shop.hears("Yes.")
    assert not shop.owed and (await shop.buys()).asks


async def test_an_earlier_turn_does_not_stand_for_one_whose_words_are_not_known_yet(shop):
    await shop.hears("Buy socks.")
    assert (await shop.buys()).ok
    await shop.says("Bought.")
    await shop.microphone.feed(fakes.voice(8))
    shop.session.report(reports.TurnEnded())
    assert (await shop.buys()).asks


async def test_a_question_at_the_keyboard_can_be_answered_by_voice(shop):
    shop.registry.consent.ask = lambda question: asyncio.Event().wait()
    shop.conversation.send("I have cold feet.")
    waiting = asyncio.create_task(shop.buys())
    await fakes.settle()
    assert not waiting.done()
    await shop.hears("Yes.")
    waiting.cancel()
    assert shop.owed == ("buy", {"what": "socks"}) and (await shop.buys()).ok


async def test_a_question_at_the_keyboard_ends_with_its_reply(shop):
    shop.registry.consent.ask = lambda question: asyncio.Event().wait()
    shop.conversation.send("I have cold feet.")
    waiting = asyncio.create_task(shop.buys())
    await fakes.settle()
    waiting.cancel()
    shop.conversation.interrupt()
    await shop.hears("Yes.")
    assert not shop.owed
