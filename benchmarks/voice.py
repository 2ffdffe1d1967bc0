"""Voice to voice, beside Pipecat on the same models, through the virtual sound card.

Each side is launched once a page, with its models' files in the disk's cache, and is asked the first question as soon
as it listens. The other questions follow once it has gone idle. Both sides get the same file, which is the page's text
cut to 1,500 words, and the same recordings. The third side, `typed`, is `aioverlay chat` on the same questions.

A side's figures are saved as SIDE.json, and the table is of all the sides that have been saved. The questions and
replies go to SIDE.log, so that they can stay unseen. Pipecat needs llama.cpp 1.0's `llama-server`, which should be a
native build, and `portaudio19-dev` and a compiler to install.
"""

import argparse
import asyncio
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, groupby
from pathlib import Path
from typing import Any

import numpy as np

from aioverlay.models import catalog, loading, store
from aioverlay.sources.load import read_page
from benchmarks import speech
from benchmarks.answers import read_lines
from benchmarks.asking import converse
from benchmarks.marks import Record, mark
from benchmarks.meter import Meter
from benchmarks.peer import models
from benchmarks.peer.install import installed
from benchmarks.peer.llama_server import PROGRAM
from benchmarks.questions import FOLDER
from benchmarks.rig import RATE, Rig
from benchmarks.voice_commands import give_commands
from benchmarks.voice_figures import SIDES, Figures, table

PIPECAT = "pipecat-ai[local,whisper,piper]==1.15.0"
MOST_WORDS = 1500
FIRST_PATIENCE = 400  # seconds, for an answer to begin while the page is still being read
# Each of these is spoken over the answer to the one before.
INTERRUPTIONS = (
    "What is this page about?",
    "Wait, why is the sky blue?",
    "Sorry, how do bees make honey?",
    "Actually, what is a volcano?",
    "Hold on, why do we have seasons?",
    "Never mind, what is two plus two?",
)
EXTRAS = ("barge-in", "commands")


@dataclass(frozen=True)
class Subject:
    """A page as both sides get it, and the questions about it."""

    path: Path
    words: int
    questions: list[Record]


@dataclass(frozen=True)
class Run:
    model: str
    subjects: list[Subject]
    extras: set[str]
    patience: float
    figures: Figures
    log: Callable[[str], None]

    def record(self, subject: Subject, question: Record, reply: str, heard: str = "", **measured: Any) -> None:
        marked = mark({"set": "questions", **question, "reply": reply})
        self.figures.turns.append({"words": subject.words, "kind": question["kind"], "mark": marked, **measured})
        self.log(f"{marked} {measured}\n  asked: {question['q']}\n  heard: {heard}\n  reply: {reply}")


def ours(run: Run) -> None:
    needed = [catalog.language_model(run.model), catalog.WHISPER, catalog.voice(), catalog.EMBEDDER]
    asyncio.run(loading.ensure(needed))
    warm(*map(store.folder, needed))
    talk = [sys.executable, "-m", "aioverlay", "talk", "--json", "-v", "--no-save", "-m", run.model]
    speak_to([*talk, "--page"], run)
    if "commands" in run.extras:
        for milliseconds, line in give_commands(talk, run.patience):
            run.figures.commands.append(milliseconds)
            run.log(line)


def pipecat(run: Run) -> None:
    python, script = installed("pipecat", PIPECAT) / "python", Path(models.__file__).with_name("assistant.py")
    files = [models.language_model(catalog.language_model(run.model)), models.whisper(), models.voice()]
    warm(*files)
    version = subprocess.check_output([PROGRAM, "--version"], stderr=subprocess.STDOUT, text=True)
    run.figures.setup += f", {PIPECAT}, llama.cpp " + "".join(re.findall(r"version: (.*)", version))
    speak_to([python, script, *files], run)


def typed(run: Run) -> None:
    for subject in run.subjects:
        outcomes = converse(["-m", run.model, "--page", str(subject.path)], [each["q"] for each in subject.questions])
        for question, outcome in zip(subject.questions, outcomes, strict=True):
            run.record(subject, question, outcome["reply"])
            run.figures.errors += bool(outcome["error"])


def warm(*paths: Path) -> None:
    """Puts the files, and those in the folders, in the disk's cache."""
    for file in (each for path in paths for each in (path, *path.rglob("*")) if each.is_file()):
        with file.open("rb") as stream:
            while stream.read(1 << 24):
                pass


def speak_to(command: list[Any], run: Run) -> None:
    """`command` lacks only the page's path. Barge-in is tried on the last page."""
    figures = run.figures
    for subject in run.subjects:
        first, *others = zip(subject.questions, spoken([each["q"] for each in subject.questions]), strict=True)
        with Rig() as rig, Meter(rig, [*command, subject.path], FIRST_PATIENCE) as meter:
            measured = take_turn(meter, first[1])
            launch_seconds = (meter.asked[1] - meter.launched_at) / RATE + measured["ms"] / 1000
            run.record(subject, first[0], **measured, ready_seconds=meter.ready_seconds, launch_seconds=launch_seconds)
            meter.patience = run.patience
            meter.until_page_is_read()
            for question, sound in others:
                run.record(subject, question, **take_turn(meter, sound))
            meter.until_page_is_read()
            figures.idle_cpu.append(meter.idle_cpu(5))
            if subject is run.subjects[-1] and "barge-in" in run.extras:
                figures.barge_ins = meter.interrupt(*spoken(INTERRUPTIONS))
                run.log(f"barge-in: {figures.barge_ins}")
            figures.peak_mib.append(meter.peak_mib)
            figures.errors += len(meter.of("error"))
            run.log(f"errors: {meter.of('error')}")


def spoken(texts: Sequence[str]) -> list[np.ndarray]:
    return [speech.samples(*each) for each in zip(texts, cycle(speech.SPEAKERS))]


def take_turn(meter: Meter, sound: np.ndarray) -> dict[str, Any]:
    heard, logged, cpu_seconds = len(meter.of("user")), len(meter.stderr), meter.cpu_seconds()
    milliseconds, reply, silence = meter.turn(sound)
    stages = "".join(re.findall(r"stages: (.*)", meter.stderr[logged:])[-1:])
    return {
        "reply": reply,
        "heard": " / ".join(filter(None, meter.texts("user")[heard:])),
        "ms": milliseconds if milliseconds == math.inf else round(milliseconds),
        "silence_ms": round(silence),
        "talked_over": meter.sounded(*meter.asked),
        "cpu_seconds": round(meter.cpu_seconds() - cpu_seconds, 2),
        "stages": {name: int(span) for name, span in re.findall(r"(\w[\w ]*) (\d+) ms", stages)},
    }


def subjects(questions: list[Record], pages: Path, most: int | None, folder: Path) -> Iterator[Subject]:
    for name, asked in groupby(questions, lambda each: each["page"]):
        words = re.findall(r"\S+\s*", read_page(pages / name).text)[:MOST_WORDS]
        (path := folder / f"{Path(name).stem}.md").write_text("".join(words), "utf-8")
        yield Subject(path, len(words), list(asked)[:most])


def measure(side: str, chosen: list[Subject], options: argparse.Namespace) -> None:
    """The figures are saved with each line of the log, so that a run that is stopped keeps what it has."""
    vnni = "with" if "vnni" in Path("/proc/cpuinfo").read_text() else "without"
    cores, began = len(os.sched_getaffinity(0)), time.monotonic()
    figures = Figures(f"-m {options.model}, {options.questions.name}, {cores} cores {vnni} VNNI")
    with (options.out / f"{side}.log").open("w", encoding="utf-8") as file:

        def log(line: str) -> None:
            for stream in (file, sys.stderr) if options.verbose else (file,):
                print(line, file=stream, flush=True)
            figures.seconds = time.monotonic() - began
            figures.save(options.out / f"{side}.json")

        run = Run(options.model, chosen, {*EXTRAS} - {*options.skip}, options.patience, figures, log)
        {"ours": ours, "pipecat": pipecat, "typed": typed}[side](run)
        log("done")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("out", type=Path, help="the folder for the figures and logs")
    add("--pages", type=Path, metavar="FOLDER", help="where the pages are; without it, the table alone is printed")
    add("--questions", type=Path, default=FOLDER / "held_out_spoken.jsonl", metavar="FILE")
    add("--first", type=int, metavar="N", help="ask only this many questions a page")
    add("-m", "--model", default="default")
    add("--llama", metavar="FOLDER", help=f"where {PROGRAM} is; default: on the PATH")
    add("--patience", type=float, default=45, metavar="SECONDS", help="for an answer to begin; default: 45")
    add("--only", choices=SIDES, action="append", help="run this side alone; repeatable")
    add("--skip", choices=EXTRAS, action="append", default=[], help="repeatable")
    add("-v", "--verbose", action="store_true", help="print the log, with its questions and replies")
    options = parser.parse_args()
    if options.llama:
        os.environ["PATH"] = os.pathsep.join([options.llama, os.environ["PATH"]])
    if options.pages:
        sides = options.only or SIDES
        if "pipecat" in sides and not shutil.which(PROGRAM):
            parser.error(f"Pipecat needs {PROGRAM} on the PATH, or in the folder that --llama names")
        options.out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            chosen = list(subjects(read_lines(options.questions), options.pages, options.first, Path(folder)))
            for side in sides:
                measure(side, chosen, options)
    print(*table(options.out), sep="\n")


if __name__ == "__main__":
    main()
