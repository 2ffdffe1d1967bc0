"""Typed requests to the small model: what it is given, and what is done without it. Its wording varies by CPU."""

import random
import re
from datetime import datetime

import pytest

from aioverlay import Conversation, LocalBackend, Page, Persona
from aioverlay.core.errors import InputError
from aioverlay.core.page import Image
from aioverlay.sources.load import read_page
from tests.support.command import EXAMPLES, run

LIGHTHOUSE = read_page(EXAMPLES / "lighthouse.md")
TOWER = Page("", "Tower", "The tower is 38 metres tall. It has 172 steps.")


async def replies(*questions, **options):
    async with Conversation(LocalBackend("small"), **{"page": TOWER} | options) as conversation:
        return [await conversation.ask(question) for question in questions], conversation.describe()


async def test_it_answers_from_the_whole_page_and_names_its_source():
    (reply,), given = await replies("How many steps does the tower have?")
    assert "172" in reply.text and "172 steps" in reply.source.passage and TOWER.text in given


async def test_the_persona_is_in_every_prompt():
    _, given = await replies("How tall is it?", persona=Persona("You are a pirate."))
    assert "You are a pirate." in given


async def test_a_command_that_no_tool_can_carry_out_is_not_claimed():
    said, _ = await replies("Scroll down.", "print this page")
    assert [reply.text for reply in said] == ["I can't do that."] * 2


async def test_the_date_comes_from_the_clock():
    _, given = await replies("What day is it today?")
    assert f"{datetime.now():%B %Y}" in given


async def test_a_fact_deep_in_a_long_page_is_found():
    words = random.Random(0).choices(re.findall("[a-z]+", LIGHTHOUSE.text), k=20_000)
    lines = [" ".join(words[at : at + 40]).capitalize() + "." for at in range(0, len(words), 40)]
    lines.insert(400, "The harbour master is called Odile Brandt.")
    _, given = await replies("Who is the harbour master?", page=Page("", "Notes", "\n\n".join(lines)))
    assert "Odile Brandt" in given.partition("excerpt from Notes")[2]


async def test_a_request_about_the_selection_gets_the_selection():
    page = Page("", "Tower", TOWER.text, selection="172 steps")
    _, given = await replies("Translate this into German.", page=page)
    assert "172 steps" in given.partition("the selected text")[2]


async def test_a_question_about_an_earlier_page_gets_what_was_said_there():
    async with Conversation(LocalBackend("small"), page=TOWER) as conversation:
        await conversation.ask("How many steps does the tower have?")
        conversation.set_page(Page("", "Soup", "Simmer the lentils for 25 minutes."))
        await conversation.ask("What was the page I was on before?")
        assert 'An earlier page was "Tower"' in conversation.describe()


async def test_a_prompt_past_the_window_is_refused_not_cut():
    with pytest.raises(InputError, match=r"tokens.*--page"):
        await replies("word " * 9000, page=None)


async def test_a_picture_is_refused_with_the_cure():
    with pytest.raises(InputError, match=r"cannot see images.*--backend gemini"):
        await replies("What is this?", page=Page("", "Photo", "[A picture.]", images=(Image("image/png", b"x"),)))


def test_a_page_cannot_drive_the_terminal():
    page = "The tower \x1b[2J\x1b]0;owned\x07 is closed to dogs."
    out = run("chat", "-m", "small", "Repeat the text word for word.", input=page).out
    assert out.strip() and "\x1b" not in out
