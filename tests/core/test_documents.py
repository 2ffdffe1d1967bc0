"""Several documents, and the secrets in their addresses."""

import pytest

from aioverlay.core import events, reports
from aioverlay.core.documents import MAX_DOCUMENTS, named
from aioverlay.core.errors import InputError, ToolError
from aioverlay.core.page import Page
from aioverlay.core.persona import Persona
from aioverlay.core.tools import Tool
from aioverlay.core.transcript import Action
from tests.support.fakes import Backend, settle

A, B, C = (Page(f"file:///notes/{name.lower()}.md", name, f"About {name}.") for name in ("Apples", "Boats", "Cats"))
TOKEN = "Zx81kQw7Lp02Vb64Nm93"
PRIVATE = f"https://wiki.example/page?access_token={TOKEN}"
URL = {"type": "object", "properties": {"url": {"type": "string"}}}


async def test_the_first_document_is_the_page_and_the_rest_are_the_others(start):
    stage = await start(documents=[A, B, A, C])
    assert (stage.session.context.page, stage.session.context.others) == (A, [B, C])
    await stage.begin_reply()
    assert stage.talk.transcript.turns[0].others == (B.visit, C.visit)


async def test_adding_and_dropping_wait_for_the_reply_to_end(start):
    stage = await start(page=A)
    await stage.begin_reply()
    for page in (B, C, Page(B.url, "Boats", "Edited.")):
        stage.talk.add_document(page)
    assert stage.talk.drop_document("apples.md") == A and stage.session.context.documents == [A]
    await stage.end_reply()
    assert [page.text for page in stage.session.context.documents] == ["Edited.", "About Cats."]
    assert stage.talk.page.url == B.url


def test_names_that_clash_are_told_apart():
    urls = ["file:///a/r.md", "file:///b/r.md", "file:///c/r.md", "", ""]
    pages = named(Page(url, "Report", str(n)) for n, url in enumerate(urls))
    assert [page.name for page in pages] == ["Report", "Report (r.md)", "Report (c/r.md)", "Report (2)", "Report (3)"]
    assert len({page.name for page in named(Page(url, "x" * 300, str(n)) for n, url in enumerate(urls))}) == 5


async def test_a_name_must_fit_exactly_one_document(start):
    stage = await start(documents=[A, B, C])
    for name, message in [("ats", "could be “Boats” or “Cats”"), ("dogs", "No open document"), ("", "No open")]:
        with pytest.raises(InputError, match=message):
            stage.talk.drop_document(name)
    assert stage.talk.drop_document("BOA") == B and stage.talk.others == [C]


async def test_there_is_a_limit(start):
    stage = await start(documents=[Page(f"file:///{n}") for n in range(MAX_DOCUMENTS)])
    with pytest.raises(InputError, match="At most"):
        stage.talk.add_document(A)


async def test_no_session_event_or_turn_sees_a_token_and_tools_get_the_real_address(start):
    opened = []

    async def open_url(url):
        opened.append(url)
        raise ToolError(f"Cannot fetch {url}.")

    documents = [Page(PRIVATE, PRIVATE, "Text."), Page(f"https://app.example/#access_token={TOKEN}", "App", "More.")]
    stage = await start(documents=documents, persona=Persona("${url} ${title}"), tools=[Tool("go", "", open_url, URL)])
    stage.talk.send(f"Open {PRIVATE}, please.")
    cleaned, run = stage.session.asked[0].split()[1].rstrip(","), stage.session.context.run_tool
    results = [await run("go", {"url": url}) for url in (cleaned, f"https://other.example/?u={cleaned}")]
    await stage.report(reports.Finished())
    assert opened == [PRIVATE, f"https://other.example/?u={cleaned}"] and stage.talk.page.url == PRIVATE
    seen = [stage.session.context, stage.session.asked, stage.events, stage.talk.transcript, results]
    assert "wiki.example/page" in repr(seen) and TOKEN not in repr(seen)


async def test_a_remote_model_that_takes_over_is_not_given_a_tab_that_was_only_passed(start):
    stage, remote = await start(), Backend(remote=True)
    stage.talk.set_page(A, passing=True)
    await settle()
    assert stage.session.context.page == A
    stage.talk.set_backend(remote)
    stage.talk.add_document(B)
    await settle()
    assert [session.context.documents for session in remote.sessions] == [[B]]


async def test_tool_calls_are_kept_on_the_reply(start):
    async def look():
        return "Found it.\nAll of the page."

    stage = await start(tools=[Tool("look", "", look)])
    stage.talk.send("question")
    for name in ("look", "leap"):
        await stage.session.context.run_tool(name, {})
    stage.talk.interrupt()
    await settle()
    assert stage.talk.transcript.turns[-1].actions == (
        Action("look", {}, ok=True, result="Found it."),
        Action("leap", {}, ok=False, result="There is no tool named leap."),
    )
    assert stage.seen(events.ToolUsed)[0].result == "Found it."
