"""The examples, run as their users run them. Those that must be right use the default model."""

import subprocess
import sys
from datetime import date, datetime, time

import icalendar
import pytest
import vobject

import aioverlay
from examples import contacts_to_vcard, event_to_calendar
from tests.support.command import EXAMPLES, environment, finish
from tests.support.folder_server import serve
from tests.support.openai_server import calls, openai_server, says

AWKWARD = "Fish; chips, \\ é" + "ü" * 80


def example(name, *args, status=0, **env):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, f"{name}.py", *args]
    return finish(subprocess.Popen(command, cwd=EXAMPLES, env=environment(**env), **pipes), status=status)


def test_an_event_becomes_a_calendar():
    [event] = icalendar.Calendar.from_ical(example("event_to_calendar", "event.md").stdout).events
    assert (event.start, event.end) == (datetime(2031, 3, 15, 19), datetime(2031, 3, 15, 21, 30))
    assert "Lantern Night" in event["SUMMARY"] and "Keeper's Cottage" in event["LOCATION"]


def test_contacts_become_vcards():
    cards = vobject.readComponents(example("contacts_to_vcard", "contacts.md").out)
    assert {
        card.fn.value: [line.value for line in card.lines() if line.name in ("TEL", "EMAIL")] for card in cards
    } == {
        "Morag Sinclair": ["01632 960 114", "morag@example.org"],
        "Tomás Okafor": ["visits@example.org"],
        "Priya Raman": ["+44 7700 900 321"],
    }


def test_a_feed_is_filtered():
    with serve(EXAMPLES) as site:
        kept = example("filter_feed", f"{site}/feed.xml", "wildlife").out.splitlines()
    assert [line.split()[-1] for line in kept] == ["https://example.com/1", "https://example.com/5"]


@pytest.mark.parametrize("name", ["event_to_calendar", "contacts_to_vcard"])
def test_nothing_is_made_up_for_a_page_without_it(name):
    result = example(name, "lighthouse.md", status=1, AIOVERLAY_MODEL="small")
    assert result.err.startswith("Error: ") and not result.out


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("June 14-16, 2031", (2031, 6, 14), (2031, 6, 16)),
        ("30 December to 2 January 2032", (2031, 12, 30), (2032, 1, 2)),
        ("3rd of Feb", (2031, 2, 3), (2031, 2, 3)),
        ("25/12/2030", (2030, 12, 25), (2030, 12, 25)),
    ],
)
def test_dates(text, first, last):
    assert event_to_calendar.days(text, date(2030, 6, 1)) == (date(*first), date(*last))


def test_a_date_that_reads_two_ways_is_refused():
    with pytest.raises(aioverlay.AioverlayError):
        event_to_calendar.days("03/04/2031", date(2030, 6, 1))


@pytest.mark.parametrize(("text", "hours"), [("7-9 pm", [19, 21]), ("11 to 1pm", [11, 13]), ("noon", [12])])
def test_times(text, hours):
    assert event_to_calendar.clock(text) == [time(hour) for hour in hours]


def test_a_time_in_a_named_zone_is_the_same_moment_everywhere():
    day = date(2031, 7, 1)
    assert "DTSTART:20310701T170000Z" in event_to_calendar.calendar("A", "", day, day, [time(13)], "America/New_York")


def test_text_stays_text_in_both_formats():
    day = date(2031, 1, 1)
    written = event_to_calendar.calendar(AWKWARD, "a\nEND:VEVENT", day, day, [time(22), time(1)])
    [event] = icalendar.Calendar.from_ical(written).events
    assert (event["SUMMARY"], event["LOCATION"], event.end) == (AWKWARD, "a END:VEVENT", datetime(2031, 1, 2, 1))
    assert max(map(len, written.encode().splitlines())) <= 75
    assert vobject.readOne(contacts_to_vcard.vcard(AWKWARD, [])).fn.value == AWKWARD


def test_own_devices_hear_and_speak():
    out = example("own_devices", "hello.wav", AIOVERLAY_MODEL="small").out
    assert "s of sound" in out and "Reply(text=" in out


def test_own_tool_is_called_by_a_servers_model():
    with openai_server(calls({"id": "1", "function": {"name": "lamp"}}), says("It is lit.")) as server:
        assert "It is lit." in example("own_devices", "hello.wav", AIOVERLAY_ENDPOINT=server.url).out
    assert server.asked[-1]["messages"][-1]["content"] == "The lamp is on."


def test_the_package_offers_its_names_and_loads_none_until_asked():
    assert all(getattr(aioverlay, name).__name__.endswith(name) for name in aioverlay.__all__)
    script = "import sys; before = set(sys.modules); import aioverlay; print(*set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"aioverlay"]
