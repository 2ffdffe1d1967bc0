"""What a command means after the last thing that was done."""

import pytest

from aioverlay.answering.actions import in_context
from aioverlay.answering.intents import Intent
from aioverlay.core.transcript import Action, Turn


@pytest.mark.parametrize(
    ("last", "said", "meant"),
    [
        (("scroll", {"direction": "up"}), ("control_reading", {"action": "resume"}), ("scroll", {"direction": "up"})),
        (("find_text", {"text": "x"}), ("control_reading", {"action": "next"}), ("next_match", {})),
        (("read_aloud", {}), ("control_reading", {"action": "next"}), ("control_reading", {"action": "next"})),
        (("find_text", {"text": "x"}), ("control_reading", {"action": "skip_section"}), ("next_match", {})),
        (("read_aloud", {}), ("go_back", {}), ("control_reading", {"action": "back"})),
        (("reload", {}), ("go_back", {}), ("go_back", {})),
        (("reload", {}), ("control_reading", {"action": "repeat"}), ("repeat", {})),
    ],
)
def test_a_command_follows_on(last, said, meant):
    found = in_context(Intent(said[0], 1, said[1]), [Turn("assistant", "Done.", actions=(Action(*last, True),))])
    assert (found.name, found.arguments) == meant


@pytest.mark.parametrize(("last", "meant"), [("find_text", "next_match"), ("reload", "ask")])
def test_a_vague_request_after_a_search_goes_on_with_it(last, meant):
    vague = Intent("ask", 0.3, {}, rivals=[Intent("next_match", 0.3, {})])
    assert in_context(vague, [Turn("assistant", "Done.", actions=(Action(last, {}, True),))]).name == meant
