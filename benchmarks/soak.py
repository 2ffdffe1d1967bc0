"""A long spoken conversation in the virtual room, with tab switches and interruptions. Does anything grow?"""

import argparse
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks import speech
from benchmarks.meter import Meter
from benchmarks.questions import FOLDER
from benchmarks.rig import Rig
from tests.support.chromium import Chromium
from tests.support.folder_server import serve

PERIODS = 6
PATIENCE = 240  # seconds; after a tab switch, one slow core reads the whole page before it answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model", default="default")
    parser.add_argument("--minutes", type=float, default=30)
    options = parser.parse_args()
    path = FOLDER / "gannet_rock.txt"
    sounds = [speech.samples(line) for line in (FOLDER / "gannet_rock_questions.txt").read_text().splitlines()]
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(folder) as site,
        Chromium(Path(folder, "profile")) as chrome,
        Rig() as rig,
    ):

        def open_tab(number: int) -> str:
            Path(folder, f"{number}.html").write_text(
                f"<title>Visit {number}</title><p>" + path.read_text().replace("\n\n", "<p>") + f"<p>Copy {number}."
            )
            return chrome.open(f"{site}/{number}.html")

        tab = open_tab(0)
        command = [sys.executable, "-m", "aioverlay", "talk", "--json", "--no-save", "-m", options.model]
        with Meter(rig, [*command, "--browser-url", chrome.url], PATIENCE) as meter:
            turns, spoken, began = count(1), 0, time.monotonic()
            print("| minute | turns spoken | heard | unanswered | median ms | MiB | threads | descriptors |")
            print("|---" * 8 + "|")
            for period in range(1, PERIODS + 1):
                latencies = []
                while time.monotonic() - began < 60 * options.minutes * period / PERIODS:
                    turn = next(turns)
                    sound, spoken = sounds[turn % len(sounds)], spoken + 1 + (turn % 7 == 0)
                    if turn % 5 == 0:
                        tab, old = open_tab(turn), tab
                        chrome.call("Target.closeTarget", targetId=old)
                        time.sleep(2)
                    if turn % 7:
                        latencies.append(meter.turn(sound)[0])
                    else:
                        meter.interrupt(sound, sounds[0])
                if not latencies:  # One slow turn can outlast a short period.
                    continue
                process = meter.process
                row = (spoken, len(meter.of("user")), latencies.count(np.inf), np.median(latencies))
                row += (process.memory_info().rss >> 20, process.num_threads(), process.num_fds())
                minute = (time.monotonic() - began) / 60
                print(f"| {minute:.1f} |", " | ".join(f"{value:.0f}" for value in row), "|", flush=True)
            print(f"{len(meter.of('page'))} pages, {len(meter.of('error'))} errors", meter.stderr)


if __name__ == "__main__":
    main()
