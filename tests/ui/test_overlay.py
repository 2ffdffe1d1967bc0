import json
from functools import reduce
from itertools import product

import pytest
from rich.console import Console

from aioverlay.core.events import Activity, Delta, Doing, Error, Notice, PageChanged, Reply, State, StateChanged, Usage
from aioverlay.core.page import Source
from aioverlay.ui.overlay import Loading, Mode, Muted, Overlay, step
from aioverlay.ui.plain import JsonLines
from aioverlay.ui.scrollback import Scrollback
from aioverlay.ui.status_bar import Setup, bars, status_bar

CONNECTING, RECONNECTING, CONNECTED, HEARING, THINKING, NOTHING = map(Activity, Doing)
TALKING = StateChanged(State.TALKING)
WAYS_IN = {
    "loading": [],
    "connecting": [CONNECTING],
    "listening": [CONNECTED],
    "hearing": [CONNECTED, HEARING],
    "thinking": [CONNECTED, THINKING],
    "talking": [CONNECTED, THINKING, TALKING],
    "muted": [CONNECTED, Muted(True)],
    "reconnecting": [CONNECTED, RECONNECTING],
    "error": [CONNECTED, Error("Oops")],
}
# The mode after each event, from each of the modes above in order; a dash is no change.
TABLE = [
    (CONNECTING, "connecting - connecting - - - connecting connecting -"),
    (RECONNECTING, "reconnecting " * 9),
    (CONNECTED, "listening listening - - - - - listening -"),
    (HEARING, "hearing " * 7 + "- hearing"),
    (THINKING, "thinking " * 7 + "- thinking"),
    (NOTHING, "- - - listening listening - - - -"),
    (TALKING, "talking " * 7 + "- talking"),
    (Reply("Hi"), "- - - listening listening listening - - listening"),
    (Error("Oops"), "error error error error error - error error -"),
    (Muted(True), "- - muted - - - - - muted"),
    (Muted(False), "- - - - - - listening - listening"),
    (Loading(True), "- loading loading - - - loading - loading"),
    (PageChanged("url", "Title"), "- " * 8 + "listening"),
    *((event, "- " * 9) for event in (Delta("Hi"), Notice("Hm"), Usage(1, 2), Loading(False))),
]
FULL = Overlay(None, title="Skerry Point Lighthouse", usage=Usage(1024, 4096), latency_ms=480)
LOCAL = Setup("local", "smollm2-1.7b", "on-device", hears=True, speaks=True)


def after(*events):
    return reduce(step, events, Overlay())


@pytest.mark.parametrize(("event", "outcomes"), TABLE)
def test_every_mode_and_event(event, outcomes):
    for (name, way), outcome in zip(WAYS_IN.items(), outcomes.split(), strict=True):
        assert after(*way).mode is Mode[name.upper()]
        assert after(*way, event).mode is Mode[(name if outcome == "-" else outcome).upper()], name


def test_a_reply_that_a_cough_paused_is_speaking_again():
    assert after(*WAYS_IN["talking"], HEARING, NOTHING).mode is Mode.TALKING


def test_the_last_latency_outlives_a_reply_that_never_began():
    assert after(Reply("Hi", latency_ms=300), Reply("", True)).latency_ms == 300


def test_the_bar_shows_everything_where_there_is_room():
    assert status_bar(FULL, LOCAL, 2, 100).plain == (
        "● listening ▁▂▁▁▁ · Skerry Point Lighthouse · on-device · smollm2-1.7b · context 25% · 480 ms"
    )


def test_the_bar_always_fits_and_always_says_where_the_model_runs():
    for width, title, way in product(
        range(39, 100, 3), ["", "Short", "長い" * 80, "[red]a\x1b[2J\nb"], WAYS_IN.values()
    ):
        bar = status_bar(after(*way, PageChanged("", title), Usage(1, 2), Reply("", latency_ms=5)), LOCAL, 5, width)
        assert bar.cell_len <= width and "on-device" in bar.plain and bar.plain.isprintable()


def test_a_quiet_room_does_not_move_the_meter():
    assert [bars(level) for level in (float("-inf"), -70, -50, -30, 0)] == [0, 0, 0, 3, 5]


def test_a_long_source_is_wrapped_between_words():
    scrollback = Scrollback(Console(width=30), spaced=False)
    scrollback(Reply("", source=Source("Log", "The build stopped, since a subcommand failed.")))
    assert [line.strip() for line in scrollback.take().splitlines()] == [
        "↳ Log: “The build stopped,",
        "since a subcommand failed.”",
    ]


def test_a_replys_source_is_dim_beneath_it_and_an_object_in_json():
    reply = Reply("It is 38 m.", source=Source("Tower [b]", "The tower\nis 38 m\x1b[2J tall."))
    scrollback, lines = Scrollback(Console(force_terminal=True, color_system="standard", width=80)), []
    for view in (scrollback, JsonLines(lines.append, lambda: 0)):
        view(reply)
    assert scrollback.take() == "It is 38 m.\n\x1b[2m↳ Tower [b]: “The tower is 38 m[2J tall.”\x1b[0m\n\n"
    assert json.loads(lines[0])["source"] == {"document": "Tower [b]", "passage": reply.source.passage}
