"""Spoken commands in Chromium, each timed from its last sound until its tool has reported success."""

import math
import tempfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

from benchmarks import speech
from benchmarks.meter import Meter, milliseconds
from benchmarks.rig import Rig
from tests.support.chromium import Chromium
from tests.support.web import WebServer, html

PAGES = {
    "/": html(
        "Harbour office",
        "<h1>Harbour office</h1><p>We are open on weekdays. See the <a href=/tides>tide tables</a> before you sail."
        "<p style='margin-top: 4000px'>The ferry leaves from the north pier.",
    ),
    "/tides": html("Tide tables", "<h1>Tide tables</h1><p>High water is at ten, and low water at four."),
}
COMMANDS = {
    "Scroll down a bit.": "scroll",
    "Find the word ferry on this page.": "find_text",
    "Take me to the top of the page.": "scroll",
    "Open the link to the tide tables.": "follow_link",
    "Go back to the previous page.": "go_back",
    "Reload this page.": "reload",
}


def give_commands(talk: list[Any], patience: float) -> Iterator[tuple[float, str]]:
    """Yields each command's milliseconds, which are infinite if it was not carried out, and a line for the log."""
    sounds = [speech.samples(*each) for each in zip(COMMANDS, cycle(speech.SPEAKERS))]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        WebServer(PAGES) as web,
        Chromium(Path(profile)) as chromium,
        Rig() as rig,
    ):
        chromium.open(f"{web.url}/")
        with Meter(rig, [*talk, "--browser-url", chromium.url], patience) as meter:
            for (command, tool), sound in zip(COMMANDS.items(), sounds, strict=True):
                meter.until_page_is_read()
                before = len(meter.of("tool"))
                _, reply, _ = meter.turn(sound)
                done = [call["at"] for call in meter.of("tool")[before:] if call["name"] == tool and call["ok"]]
                time = milliseconds(done[0] - meter.asked[1]) if done else math.inf
                yield time, f"{time:.0f} ms: {command} -> {meter.texts('user')[-1:]} -> {reply}"
