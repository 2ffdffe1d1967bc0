"""A long spoken conversation in the virtual room, with tab switches and interruptions. Does anything grow?"""

import argparse
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks import questions, speech
from benchmarks.meter import Meter
from benchmarks.rig import Rig
from tests.support.chromium import Chromium
from tests.support.folder_server import serve

PERIODS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model", default="default")
    parser.add_argument("--minutes", type=float, default=30)
    options = parser.parse_args()
    path, asked = next(iter(questions.by_page("spoken").items()))
    sounds = [speech.samples(each.question) for each in asked]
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
        with Meter(rig, [*command, "--browser-url", chrome.url]) as meter:
            turns, spoken, began = count(1), 0, time.monotonic()
            print(
                "| minute | turns spoken | turns heard | median ms | MiB | threads | descriptors |\n" + "|---" * 7 + "|"
            )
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
                process = meter.process
                row = (options.minutes * period / PERIODS, spoken, len(meter.of("user")), np.median(latencies))
                row += (process.memory_info().rss >> 20, process.num_threads(), process.num_fds())
                print("|", " | ".join(f"{value:.0f}" for value in row), "|", flush=True)
            print(f"{len(meter.of('page'))} pages, {len(meter.of('error'))} errors", meter.stderr)


if __name__ == "__main__":
    main()
