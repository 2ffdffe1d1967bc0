"""Tools, and structured results."""

import asyncio
import json

import pytest

from aioverlay.backends.gemini.result import ResultFunction
from aioverlay.core import events
from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.tools import Tool
from tests.support.fakes import silence, until, voice
from tests.support.gemini_server import Reply, sound

TO = {"type": "object", "properties": {"to": {"enum": ["top", "end"]}}, "additionalProperties": False}
CALL = {"toolCall": {"functionCalls": [{"id": "c1", "name": "scroll", "args": {"to": "end"}}]}}
DONE = {"serverContent": {"turnComplete": True}}
ANSWER = {"serverContent": sound() | {"outputTranscription": {"text": "Done."}, "turnComplete": True}}


class Scroll:
    def __init__(self, slow=False):
        self.runs, self.cancelled, self.may_end = 0, False, asyncio.Event()
        self.tools = [Tool("scroll", "Scroll.", self.run, TO), Tool("back", "Go back.", self.run)]
        if not slow:
            self.may_end.set()

    async def run(self, to="back"):
        self.runs += 1
        try:
            await self.may_end.wait()
        except asyncio.CancelledError:
            self.cancelled = True
            raise
        return f"At the {to}."


async def test_pitfalls_13_and_14_declarations_and_results(start, server):
    calls = [("scroll", {"to": "end"}), ("back", {}), ("missing", {})]
    stage = await start(Reply("Done.", calls=calls), tools=Scroll().tools)
    assert (await stage.talk.ask("Scroll.")).text == "Done."
    parameters = {"type": "OBJECT", "properties": {"to": {"type": "STRING", "enum": ["top", "end"]}}}
    assert list(server.connections[0].functions.values()) == [
        {"name": "scroll", "description": "Scroll.", "behavior": "BLOCKING", "parameters": parameters},
        {"name": "back", "description": "Go back.", "behavior": "BLOCKING"},
    ]
    assert [response for _, response in server.tool_results] == [
        {"output": "At the end."},
        {"output": "At the back."},
        {"error": "There is no tool named missing."},
    ]


async def test_pitfall_15_a_turn_that_ends_at_the_call_does_not_end_the_tool(start, server):
    scroll, frames = Scroll(slow=True), [CALL, DONE, {"usageMetadata": {"totalTokenCount": 1}}]
    stage = await start(Reply(frames=frames), tools=scroll.tools)
    asking = asyncio.create_task(stage.talk.ask("Scroll."))
    await until(lambda: stage.seen(events.Usage))
    scroll.may_end.set()
    await until(lambda: server.tool_results)
    server.push(ANSWER)
    assert (await asking).text == "Done." and not scroll.cancelled


@pytest.mark.parametrize("ending", [[DONE], [{"serverContent": {"generationComplete": True}}, DONE]])
@pytest.mark.parametrize("stray", [sound(), {"outputTranscription": {"text": " "}}], ids=["sound", "transcript"])
async def test_a_stray_frame_after_a_quick_tool_does_not_end_the_reply(start, server, stray, ending):
    stage = await start(Reply(frames=[CALL]), tools=Scroll().tools)
    asking = asyncio.create_task(stage.talk.ask("Scroll."))
    await until(lambda: server.tool_results)
    for frame in ({"serverContent": stray}, *ending, ANSWER):
        server.push(frame)
    assert (await asking).text.strip() == "Done."


async def test_an_answer_may_begin_long_after_the_calling_turn_has_ended(start, server):
    stage = await start(Reply(frames=[CALL]), tools=Scroll().tools, timing={"after_tool": 0.01})
    asking = asyncio.create_task(stage.talk.ask("Scroll."))
    await until(lambda: server.tool_results)
    server.push(DONE)
    await asyncio.sleep(0.3)
    server.push(ANSWER)
    assert (await asking).text == "Done."


async def test_no_answer_after_a_tool_is_an_error(start):
    stage = await start(Reply(frames=[CALL, DONE]), tools=(scroll := Scroll()).tools, timing={"reply": 1})
    with pytest.raises(AioverlayError, match="empty reply"):
        await stage.talk.ask("Scroll.")
    assert scroll.runs == 1


async def test_a_model_that_has_used_its_calls_is_told_to_answer(start, server):
    stage = await start(Reply("Done.", calls=[("back", {})] * 13), tools=(scroll := Scroll()).tools)
    assert (await stage.talk.ask("Back.")).text == "Done."
    assert scroll.runs == 12 and "Answer with what you have" in server.tool_results[-1][1]["error"]


@pytest.mark.parametrize("at_once", [False, True])
async def test_endless_calls_fail_the_turn_and_the_next_starts_afresh(start, at_once):
    many = {"toolCall": {"functionCalls": [{"id": f"c{number}", "name": "back"} for number in range(200)]}}
    endless = Reply(frames=[many, DONE]) if at_once else Reply(calls=[("back", {})] * 200)
    stage = await start(endless, Reply("Done.", calls=[("back", {})]), tools=(scroll := Scroll()).tools)
    with pytest.raises(AioverlayError, match="kept calling tools"):
        await stage.talk.ask("Back.")
    assert (runs := scroll.runs) <= 12
    assert (await stage.talk.ask("Once more.")).text == "Done." and scroll.runs == runs + 1


@pytest.mark.parametrize("how", ["speech", "key"])
async def test_an_interruption_cancels_the_tool(start, server, how):
    scroll = Scroll(slow=True)
    stage = await start(Reply(calls=[("scroll", {"to": "end"})]), "Next.", tools=scroll.tools, live=True)
    stage.talk.send("Scroll.")
    await until(lambda: scroll.runs)
    if how == "key":
        stage.talk.interrupt()
    await stage.microphone.feed(voice(20), silence(30))
    await until(lambda: stage.turns[-1] == "Next.")
    assert scroll.cancelled and not server.tool_results


async def test_pitfall_22_a_drop_during_a_call_neither_resumes_into_it_nor_runs_it_twice(start, server):
    scroll, offer = Scroll(slow=True), {"sessionResumptionUpdate": {"newHandle": "mid-call", "resumable": True}}
    stage = await start(Reply(frames=[CALL, offer]), tools=scroll.tools)
    asking = asyncio.create_task(stage.talk.ask("Scroll."))
    await until(lambda: scroll.runs)
    server.drop()
    with pytest.raises(AioverlayError, match="lost"):
        await asking
    assert (await stage.talk.ask("Hi")).text == "You said: Hi"
    assert (scroll.runs, scroll.cancelled, server.connections[1].handle) == (1, True, None)


async def test_a_tool_has_a_deadline(start, server):
    stage = await start(Reply(calls=[("back", {})]), tools=Scroll(slow=True).tools, timing={"tool": 0.05})
    await stage.talk.ask("Back.")
    assert server.tool_results == [("back", {"error": "The tool took too long."})]


PERSON = {"type": "object", "properties": {"name": {"type": ["string", "null"]}, "age": {"type": "integer"}}}
TREE = {"type": "object", "properties": {"kids": {"type": "array", "items": {"$ref": "#"}}}}
DOUBLING = {f"n{n}": {"properties": {key: {"$ref": f"#/$defs/n{n + 1}"} for key in "ab"}} for n in range(9)}
NUMBERS = {"type": "array", "items": {"type": "integer", "minimum": 1}}


@pytest.mark.parametrize(
    ("schema", "value", "arguments"),
    [
        (PERSON | {"$schema": "http://json-schema.org/draft-07/schema#"}, {"name": None, "age": 3}, "name age"),
        ({"type": "array", "items": {"$ref": "#/$defs/p"}, "$defs": {"p": PERSON}}, [{"name": "Zoë"}], "result"),
        ({"$ref": "#/definitions/p", "definitions": {"p": PERSON}}, {"age": 1}, "name age"),
        ({"anyOf": [PERSON, {"type": "null"}]}, None, "result"),
        ({"oneOf": [{"const": "a"}, {"type": "number"}]}, 1.5, "result"),
        ({"type": "boolean"}, False, "result"),
        (TREE, {"kids": [{"kids": []}]}, "json"),
        ({"$ref": "#/$defs/n0", "$defs": DOUBLING | {"n9": PERSON}}, {}, "json"),
        ({"type": "object", "additionalProperties": {"type": "integer"}}, {"a": 1}, "json"),
        ({"allOf": [PERSON, {"required": ["age"]}]}, {"age": 1}, "json"),
        ({}, "anything", "json"),
    ],
)
async def test_the_result_is_the_only_text(start, server, schema, value, arguments):
    stage = await start(Reply("Chatter.", result=value), Reply("More chatter.", result=value), schema=schema)
    for _ in range(2):
        assert json.loads((await stage.talk.ask("Extract.")).text) == value
    assert len(stage.seen(events.Delta)) == 2 and not stage.player.pcm
    assert list(server.connections[0].functions["give_result"]["parameters"]["properties"]) == arguments.split()


async def test_a_wrong_result_may_be_corrected(start, server):
    stage = await start(Reply(calls=[("give_result", {"result": [0]})], result=[1]), schema=NUMBERS)
    assert (await stage.talk.ask("Count.")).text == "[1]"
    assert "at $[0], 0 is less than the minimum of 1" in server.tool_results[0][1]["error"]


@pytest.mark.parametrize("reply", [Reply(calls=[("give_result", {})] * 3), Reply("I would rather talk.")])
async def test_no_valid_result_is_a_failure_with_no_text(start, reply):
    stage = await start(reply, schema=NUMBERS)
    with pytest.raises(AioverlayError, match="the schema"):
        await stage.talk.ask("Count.")
    assert not stage.seen(events.Delta)


def test_a_reference_is_never_fetched(server):
    server.refusals.append(404)
    with pytest.raises(ValueError, match="cannot be followed"):
        ResultFunction({"$ref": f"http://127.0.0.1:{server.port}/schema.json"}).text({"json": "1"})
    assert server.refusals


def test_a_wrong_schema_is_bad_input():
    with pytest.raises(InputError, match="not a valid JSON schema"):
        ResultFunction({"type": "text"})
