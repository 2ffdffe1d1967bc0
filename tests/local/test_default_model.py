"""The default model's answers. Each test checks a fact or an action, never a wording."""

import json

import pytest

from aioverlay import Conversation, LocalBackend, Page, Tool
from aioverlay import language_model as lm
from aioverlay.core.errors import AioverlayError
from aioverlay.tools.registry import Registry
from benchmarks.questions.wordings import DECLINES
from tests.support.command import run

MILL = Page(
    title="Ashby Mill",
    text="""# Ashby Mill

The mill was built in 1791 and still grinds rye. Dogs may not come inside.

| Ticket | Weekday | Weekend |
| --- | --- | --- |
| Adult | £6 | £9 |
| Child | £3 | £4 |
""",
)
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


async def reply(question, **options):
    async with Conversation(LocalBackend(), **{"page": MILL} | options) as conversation:
        return await conversation.ask(question)


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("when was it bilt", "1791"),
        ("Tell me what an adult pays on Saturday.", "9"),
        ("Welches Getreide wird dort gemahlen?", "Roggen"),
        ("What is the capital of France?", "Paris"),
    ],
)
async def test_it_answers(question, fact):
    assert fact in (await reply(question)).text


@pytest.mark.parametrize("question", ["What time does it open?", "How much is a senior ticket?"])
async def test_it_says_when_the_page_does_not(question):
    said = await reply(question)
    assert DECLINES.search(said.text)


async def test_the_clutter_is_read_before_the_page_is_said_to_lack_a_fact():
    menu = "\n\n".join(f"Who built mill {n}?" for n in range(30))
    page = Page(title=MILL.title, text=f"{MILL.text}\n{menu}\n\nText by Odile Brandt.", clutter_at=len(MILL.text))
    assert "Brandt" in (await reply("Who wrote this about the mill?", page=page)).text


async def test_a_schema_s_field_that_the_page_lacks_is_left_out_or_named():
    schema = {"type": "object", "properties": {"year_built": {"type": "integer"}, "architect": {"type": "string"}}}
    assert json.loads((await reply("The facts.", schema=schema)).text) == {"year_built": 1791}
    with pytest.raises(AioverlayError, match="does not give architect"):
        await reply("The facts.", schema=schema | {"required": ["architect"]})


async def test_a_command_in_loose_words_runs_a_tool_and_says_what_came_of_it():
    async with Conversation(LocalBackend(), page=MILL) as conversation:
        Registry(conversation)
        said = await conversation.ask("could you search this page for the word rye")
        (action,) = conversation.transcript.turns[-1].actions
    assert (action.name, action.args, said.text) == ("find_text", {"text": "rye"}, action.result)


async def test_it_calls_the_user_s_own_tool_in_both_apis():
    cities = []

    async def weather(city):
        cities.append(city)
        return "17 degrees and cloudy"

    tools = [Tool("weather", "The weather in a city now.", weather, CITY)]
    assert "17" in (await reply("What's the weather in Oslo?", page=None, tools=tools)).text
    async with await lm.create(tools=tools, temperature=0, top_k=1) as session:
        assert "17" in await session.prompt("What's the weather in Lima?")
    assert cities == ["Oslo", "Lima"]


def test_piped_input_is_the_subject_of_the_request():
    log = "INFO started\nERROR disk /dev/sdb1 is full\nINFO stopped\n"
    assert "sdb1" in run("chat", "Print the error line.", input=log).out
