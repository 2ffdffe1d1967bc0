"""Reading aloud, through the installed command.

./run python -m benchmarks.reading start           seconds from launch to the first sound, on the rig
./run python -m benchmarks.reading gaps MINUTES    the longest silence and the memory in a reading, on the rig
./run python -m benchmarks.reading memory MINUTES  memory while that much sound is made, as fast as it can be
./run python -m benchmarks.reading recipe [PAGE QUESTION FLAGS]  a recipe cooked through by voice, on the rig
"""

import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from benchmarks.meter import Meter, audible
from benchmarks.rig import RATE, Rig, until
from benchmarks.speech import samples

AIOVERLAY = [sys.executable, "-m", "aioverlay"]
EXAMPLES = Path(__file__).parents[1] / "examples"
RECIPE = EXAMPLES / "flatbread.md"
VOICE_BYTES_A_SECOND = 2 * 22_050


@contextmanager
def reading(*flags: str, **options: Any) -> Iterator[psutil.Popen]:
    """Of a text that takes some hours."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, "long.md")).write_text(100 * ((EXAMPLES / "lighthouse.md").read_text("utf-8") + "\n"))
        with psutil.Popen([*AIOVERLAY, "read", path, *flags], **options) as process:
            try:
                yield process
            finally:
                process.kill()


def start() -> None:
    waits, busy = [], []
    with Rig() as rig:
        for _ in range(5):
            launched = rig.now
            with reading(env=rig.env, stdout=subprocess.DEVNULL) as process:
                until(lambda at=launched: audible(rig.tape(at)[1]).size, 60)
                busy.append(sum(process.cpu_times()[:2]))
            waits.append(audible(rig.tape(launched)[1])[0] / RATE)
            time.sleep(1)
    print(f"First sound: {statistics.median(waits):.2f} s, after {statistics.median(busy):.2f} s of CPU (medians of 5)")


def gaps(minutes: str) -> None:
    with Rig() as rig, reading(env=rig.env, stdout=subprocess.DEVNULL) as process:
        longest, last, end = 0, None, rig.now
        for minute in range(1, int(minutes) + 1):
            time.sleep(60)
            begin, end = end, rig.now
            sounds = begin + audible(rig.tape(begin, end)[1])
            if not sounds.size:
                sys.exit(f"Minute {minute} was silent.")
            gap = np.diff(sounds, prepend=last or sounds[0], append=end).max()
            longest, last = max(longest, gap), sounds[-1]
            print(
                f"Minute {minute}: longest silence {gap / RATE:.2f} s, {process.memory_info().rss >> 20} MiB",
                flush=True,
            )
        print(f"The longest silence: {longest / RATE:.2f} s. CPU: {sum(process.cpu_times()[:2]):.0f} s.")


def memory(minutes: str) -> None:
    with reading("-o", "-", stdout=subprocess.PIPE) as process:
        for minute in range(1, int(minutes) + 1):
            process.stdout.read(60 * VOICE_BYTES_A_SECOND)
            if minute == 1 or minute % 10 == 0:
                used = sum(process.cpu_times()[:2])
                print(f"{minute} min of sound: {process.memory_info().rss >> 20} MiB, {used:.0f} s of CPU", flush=True)


def recipe(page: str = str(RECIPE), question: str = "How much salt do I need?", *flags: str) -> None:
    """The page is Markdown, with a heading "Ingredients" and three or more numbered steps of one line each."""
    text = Path(page).read_text("utf-8")
    steps = [line.strip() for line in text.split("\n") if re.match(r"\d+\. ", line)]
    ingredients = re.search(r"(?ims)^#+ Ingredients.*?(?=^#)", text)[0].strip()
    endings = [re.split(r"(?<=[a-z)]\.) (?=[A-Z])", step)[-1] for step in steps]
    cut = max(range(1, len(steps)), key=lambda at: (endings[at] != steps[at], len(endings[at])))
    # What is said, the reply that is wanted, and the words of it at which the next turn cuts in.
    script = [("Read me the ingredients.", ingredients, ""), ("Read me the steps.", steps[0], "")]
    for at, said in zip(range(1, len(steps)), cycle(["Next step.", "Next.", "Okay, what's next?"])):
        script.append((said, steps[at], endings[at][:12] * (at == cut)))
        script += [(question, None, ""), ("Go on.", endings[at], "")] * (at == cut)
    script += [
        ("Repeat that step.", steps[-1], ""),
        ("Previous step.", steps[-2], steps[-2][:12]),
        ("Read step two.", steps[1], ""),
        ("Go back.", steps[0], ""),
        ("Read the last step.", steps[-1], ""),
        ("Next step.", "That was the last step.", ""),
    ]
    spoken, right = [samples(said) for said, *_ in script], 0
    with Rig() as rig, Meter(rig, [*AIOVERLAY, "talk", "--json", "--no-save", "-p", page, *flags]) as talk:
        talk.until_page_is_read()
        for (said, wanted, cue), sound in zip(script, spoken, strict=True):
            reply = _reply_to(talk, sound, cue)
            is_right = wanted is None or (cue in reply and wanted.startswith(reply) if cue else reply == wanted)
            right += is_right and wanted is not None
            print(f"{'ok ' if is_right else 'BAD'} {said} -> {talk.texts('user')[-1:]} -> {reply!r}", flush=True)
    print(f"{right} of {len(script) - 1} commands gave the wanted text. The answer to the question is not marked.")


def _reply_to(talk: Meter, sound: np.ndarray, cue: str) -> str:
    """The reply once it is whole, or once it has come to `cue`."""

    def since_turn(kind: str) -> list[str]:
        later = takewhile(lambda event: event["type"] != "user", reversed(list(talk.events)))
        return [event["text"] for event in later if event["type"] == kind][::-1]

    turns = len(talk.of("user"))
    talk.say(sound)
    if not until(lambda: len(talk.of("user")) > turns, 60):
        return ""
    until(lambda: since_turn("reply") or (cue and cue in "".join(since_turn("delta"))), 180)
    return "".join(since_turn("delta"))


if __name__ == "__main__":
    {"start": start, "gaps": gaps, "memory": memory, "recipe": recipe}[sys.argv[1]](*sys.argv[2:])
