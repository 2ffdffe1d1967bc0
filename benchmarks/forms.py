"""Fills and sends three forms by voice: the real command, on the virtual sound card, beside a real Chromium.

A form counts if the site receives just what was dictated, case and a last full stop aside. A question of consent is
answered with a spoken yes. Options that are not listed here, such as -m, are passed on to the command.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from benchmarks import speech
from benchmarks.meter import Meter
from benchmarks.rig import Rig, until
from tests.support.chromium import Chromium
from tests.support.web import WebServer, html

SEARCH = "<form action=/sent><input type=search name=q placeholder='Search recipes'></form>"
BOOKING = """<form action=/sent><label>Full name <input name=name required></label>
<label>Town <input name=town></label> <label>Room <select name=room><option>Single<option>Double</select></label>
<label><input type=checkbox name=breakfast>Breakfast</label> <button>Book now</button></form>"""
SCRIPTED = """<x-app id=app></x-app><script>
const root = app.attachShadow({mode: 'open'});
root.innerHTML = `<input placeholder="New task"><div role=button>Add task</div><ul></ul>`;
let task = '';
root.querySelector('input').addEventListener('input', (e) => { if (e.isTrusted) task = e.target.value });
root.querySelector('div').addEventListener('pointerup', (e) => {
  if (!e.isTrusted) return;
  root.querySelector('ul').append(Object.assign(document.createElement('li'), {innerText: task}));
  fetch('/sent?' + new URLSearchParams({task}));
});
</script>"""

FORMS = {
    "Search": (SEARCH, ["Type fish pie in the search box.", "Submit it."], {"q": "fish pie"}),
    "Booking": (
        BOOKING,
        [
            "Type Susan Clark in the name field.",
            "Put London in the town field.",
            "Choose double for the room.",
            "Tick the breakfast box.",
            "Click book now.",
        ],
        {"name": "susan clark", "town": "london", "room": "double", "breakfast": "on"},
    ),
    "Tasks": (
        SCRIPTED,
        ["Type water the plants in the new task box.", "Press add task."],
        {"task": "water the plants"},
    ),
}


def dictate(meter: Meter, words: str, speaker: str) -> float:
    """The milliseconds from the last sound of the words to the first of the reply."""
    latency, reply, _ = meter.turn(speech.samples(words, speaker))
    print(f"{latency:6.0f} ms  {meter.texts('user')[-1:]} {reply}", file=sys.stderr)
    if reply.endswith('"?'):
        dictate(meter, "Yes, please.", speaker)
    return latency


def received(web: WebServer) -> list[dict[str, str]]:
    queries = [urlsplit(path).query for path in web.paths if path.startswith("/sent")]
    return [{name: value.lower().rstrip(".") for name, value in parse_qsl(query)} for query in queries]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--speaker", action="append", choices=speech.SPEAKERS, help="repeatable; default: john")
    chosen, options = parser.parse_known_args()
    pages = {f"/{title}": html(title, f"<h1>{title}</h1>{body}") for title, (body, _, _) in FORMS.items()}
    latencies = []
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        WebServer(pages | {"/sent": html("Sent", "<p>Thank you.")}) as web,
        Chromium(Path(profile)) as chromium,
        Rig() as rig,
    ):
        command = [sys.executable, "-m", "aioverlay", "talk", "--json", "--no-save", "--browser-url", chromium.url]
        with Meter(rig, [*command, *options]) as meter:
            for speaker in chosen.speaker or speech.SPEAKERS[:1]:
                for title, (_, turns, wanted) in FORMS.items():
                    web.requests.clear()
                    chromium.open(f"{web.url}/{title}")
                    until(lambda title=title: [each["title"] for each in meter.of("page")[-1:]] == [title], 60)
                    meter.until_page_is_read()
                    latencies += [dictate(meter, words, speaker) for words in turns]
                    sent = received(web)
                    outcome = "sent as dictated" if sent == [wanted] else f"sent as {sent}" if sent else "not sent"
                    print(f"{title}, {speaker}: {outcome}", flush=True)
    print(f"voice to voice, median: {statistics.median(latencies):.0f} ms")


if __name__ == "__main__":
    main()
