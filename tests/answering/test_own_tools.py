"""What a small model is shown of the user's own tools, and which of its calls are doubted."""

import pytest

from aioverlay.answering.own_tools import call_prompt, invents_a_number
from aioverlay.core.tools import Tool
from aioverlay.core.transcript import Action, Turn
from aioverlay.engines.chat import ToolCall

TOOLS = [Tool("convert", "Converts a time.", print, {"type": "object", "required": ["time", "zone"]})]


@pytest.mark.parametrize(
    ("said", "follows"),
    [("And in Paris?", True), ("what about Lima", True), ("Tokyo time", False), ("new branch: tidy", False)],
)
def test_only_a_request_that_leans_on_the_last_is_shown_with_it(said, follows):
    earlier = [Turn("user", "Nine in Oslo"), Turn("assistant", "Done.", actions=(Action("convert", {}, True),))]
    assert ("Oslo" in call_prompt(TOOLS, said, earlier)[-1]["content"]) is follows


@pytest.mark.parametrize(
    ("said", "invented"),
    [("How late is it in Lima?", True), ("12 in Lima", False), ("twelve in Lima", False), ("noon in Lima", False)],
)
def test_a_number_that_the_user_did_not_give(said, invented):
    assert invents_a_number(ToolCall("convert", '{"time": "12:00", "zone": "Lima"}'), TOOLS, said, []) is invented
