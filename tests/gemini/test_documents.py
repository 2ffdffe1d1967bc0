"""Several documents, and images."""

import asyncio
import threading

import pytest

from aioverlay.backends.gemini import documents
from aioverlay.backends.gemini.reply import PendingReply
from aioverlay.core import events
from aioverlay.core.page import Image, Page, Source
from aioverlay.core.persona import Persona
from aioverlay.core.tools import Tool, ToolResult
from tests.support.fakes import silence, until, voice
from tests.support.gemini_server import Reply

FERRY = Page("https://ferry.example", "Ferry", "The ferry leaves the north pier at nine.")
BUS = Page("https://bus.example", "Bus", "The bus leaves the market square at ten.")
PICTURE = Image("image/png", b"\x89PNG of a heron")
PHOTO = Page("file:///photo.png", "photo.png", images=(PICTURE,))
MODELS = ["gemini-3.8-live", "gemini-3.1-flash-live-preview"]


async def ask(stage, how):
    count = len(stage.seen(events.Reply))
    if how == "live":
        await stage.microphone.feed(voice(20), silence(30))
        await until(lambda: len(stage.seen(events.Reply)) > count)
    else:
        await stage.talk.ask("What is it?" if how == "typed" else voice(10))
    return stage.seen(events.Reply)[-1].text


@pytest.mark.parametrize("persona", ["Be brief.", "${title} ${pageContent}"])
async def test_each_document_is_given_once_under_its_name(start, server, persona):
    await start(page=FERRY, documents=[BUS], persona=Persona(persona))
    for page in (FERRY, BUS):
        (part,) = (part for part in server.connections[0].instruction if page.text in part)
        assert page.name in part


@pytest.mark.parametrize("how", ["typed", "recorded", "live"])
async def test_a_reply_carries_the_passage_and_the_document_that_it_rests_on(start, how):
    replies = ("It leaves the market square at ten.", "You are welcome.")
    stage = await start(*replies, page=FERRY, documents=[BUS], live=how == "live")
    assert (await ask(stage, how), await ask(stage, how)) == replies
    assert [reply.source for reply in stage.seen(events.Reply)] == [Source("Bus", BUS.text), None]


async def test_a_reply_that_is_cut_during_the_search_does_not_end_the_next(start, server, monkeypatch):
    searching, may_end = threading.Event(), threading.Event()

    def slow_search(_):
        searching.set()
        may_end.wait(30)

    monkeypatch.setattr(PendingReply, "source", slow_search)
    stage = await start("One.", Reply("Two is longer.", pace=0.05), page=FERRY, player=None)
    stage.talk.send("first")
    await until(searching.is_set)
    asking = asyncio.create_task(stage.talk.ask("second"))
    await until(lambda: len(server.questions) == 2)
    may_end.set()
    assert (await asking).text == "Two is longer."


async def test_documents_may_be_added_and_dropped(start, server):
    stage = await start(page=FERRY)
    for others in ([BUS], []):
        stage.talk.set_documents(others)
        await stage.talk.ask("When?")
        assert (BUS.text in str(server.connections[-1].instruction)) == bool(others)


async def test_long_documents_share_the_room_that_short_ones_leave(start, server):
    long = [Page(title=letter, text=letter * 300_000) for letter in "λж"]
    stage = await start(page=long[0], documents=[BUS, long[1]])
    given = "".join(server.connections[0].instruction)
    assert BUS.text in given and abs(given.count("λ") - given.count("ж")) < 5
    assert 0.99 < 2 * (given.count("λ") + given.count("ж")) / documents.MAX_BYTES <= 1
    assert [page.name in notice.message for page, notice in zip(long, stage.seen(events.Notice), strict=True)] == [1, 1]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("how", ["typed", "recorded", "live"])
async def test_a_documents_image_is_given_once_under_its_name(start, server, model, how):
    stage = await start("A heron.", "Grey.", page=FERRY, documents=[PHOTO], live=how == "live", gemini={"model": model})
    assert [await ask(stage, how), await ask(stage, how)] == ["A heron.", "Grey."]
    assert server.connections[-1].images == [PICTURE.data] and "photo.png" in server.connections[-1].history[0][1]


async def test_a_new_connection_is_given_the_image_again(start, server):
    stage = await start("A heron.", Reply(fault="drop"), "Grey.", page=PHOTO)
    server.playback = 10_000
    assert [await ask(stage, "typed"), await ask(stage, "typed")] == ["A heron.", "Grey."]
    assert [connection.images for connection in server.connections] == [[PICTURE.data]] * 2


async def test_many_documents_that_are_cut_get_one_notice(start):
    stage = await start(documents=[Page(title=f"{n}.pdf", text="word " * 2000, images=(PICTURE,)) for n in range(40)])
    texts, images = (notice.message for notice in stage.seen(events.Notice))
    assert "start of 40 documents: 200,000 of their 400,000 characters" in texts and "20 of the 40 images" in images


async def test_both_sides_are_told_of_images_past_the_limit(start, server):
    stage = await start(page=Page(title="scan.pdf", images=(PICTURE,) * 25))
    await stage.talk.ask("What is it?")
    assert len(server.connections[0].images) == 20 and "20 of the 25" in server.connections[0].history[0][1]
    assert "20 of the 25 images of scan.pdf" in stage.seen(events.Notice)[0].message


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("how", ["typed", "recorded", "live"])
async def test_a_tools_image_comes_with_the_question(start, server, model, how):
    async def look():
        return ToolResult("Took a screenshot.", images=(PICTURE,))

    tools = [Tool("look", "Look.", look)]
    stage = await start(
        Reply(calls=[("look", {})]), "A heron.", tools=tools, live=how == "live", gemini={"model": model}
    )
    assert await ask(stage, how) == "A heron."
    last = server.connections[-1]
    assert last.images == [PICTURE.data] and "Took a screenshot." in str(last.history)
    assert stage.turns == [server.questions[-1], "A heron."]
