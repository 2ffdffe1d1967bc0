"""Voice to voice, beside Pipecat, through the virtual sound card."""

import argparse
import re
import sys
import tempfile
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from aioverlay.models import catalog
from aioverlay.sources.load import read_page
from benchmarks import questions, speech
from benchmarks.meter import Meter
from benchmarks.peer import models
from benchmarks.peer.install import installed
from benchmarks.rig import Rig

PIPECAT = "pipecat-ai[local,whisper,piper]==1.15.0"
INTERRUPTIONS = ("Wait, how tall is it?", "Sorry, who was the keeper?", "Stop, when was it built?")


@dataclass
class Figures:
    latencies: dict[str, list[float]] = field(default_factory=dict)  # by page
    right: int = 0
    silences: list[float] = field(default_factory=list)
    ready: list[float] = field(default_factory=list)
    barge_ins: list[float] = field(default_factory=list)
    idle_cpu: float = 0
    peak_mib: int = 0
    stages: list[list[int]] = field(default_factory=list)

    def rows(self) -> dict[str, float]:
        latencies = np.concatenate(list(self.latencies.values()))
        return {
            "voice to voice, median ms": np.median(latencies),
            "voice to voice, 90th percentile ms": np.percentile(latencies, 90, method="nearest"),
            **{f"median on {page}, ms": np.median(times) for page, times in self.latencies.items()},
            f"right answers of {len(latencies)}": self.right,
            "longest silence within an answer, ms": max(self.silences),
            "barge-in, median ms": np.median(self.barge_ins),
            "launch to listening, first page, s": self.ready[0],
            "CPU while listening, % of a core": self.idle_cpu,
            "peak memory, MiB": self.peak_mib,
        }


def ours(model: str, page: Path) -> list[Any]:
    return [sys.executable, "-m", "aioverlay", "talk", "--json", "-v", "--no-save", "-m", model, "--page", page]


def pipecat(model: str, page: Path) -> list[Any]:
    python, script = installed("pipecat", PIPECAT) / "python", Path(models.__file__).with_name("assistant.py")
    return [
        python,
        script,
        models.language_model(catalog.language_model(model)),
        models.whisper(),
        models.voice(),
        page,
    ]


def measure(assistant: Any, model: str, name: str) -> Figures:
    figures = Figures()
    for source, asked in questions.by_page(name).items():
        sounds = [speech.samples(each.question, speaker) for each, speaker in zip(asked, cycle(speech.SPEAKERS))]
        with tempfile.TemporaryDirectory() as folder, Rig() as rig:
            page = Path(folder, f"{source.stem}.md")
            page.write_text(read_page(source).text)
            if not figures.ready:
                Meter(rig, assistant(model, page)).__exit__()  # warms the disk's cache
            with Meter(rig, assistant(model, page)) as meter:
                figures.ready.append(meter.ready_seconds)
                meter.until_page_is_read()
                for question, sound in zip(asked, sounds, strict=True):
                    latency, reply, silence = meter.turn(sound)
                    figures.latencies.setdefault(source.stem, []).append(latency)
                    figures.silences.append(silence)
                    figures.right += (right := question.is_right(reply))
                    print(
                        f"{latency:5.0f} ms {'right' if right else 'WRONG'}",
                        *meter.texts("user")[-1:],
                        reply,
                        file=sys.stderr,
                    )
                stages = [line for line in meter.stderr.splitlines() if "stages:" in line]
                figures.stages += [list(map(int, re.findall(r"(\d+) ms", line))) for line in stages]
                if not figures.barge_ins:
                    figures.idle_cpu = meter.idle_cpu(10)
                    question = speech.samples("Who was the first keeper?")
                    interruptions = [
                        speech.samples(*each) for each in zip(INTERRUPTIONS, speech.SPEAKERS, strict=False)
                    ]
                    figures.barge_ins = [meter.interrupt(question, each) for each in interruptions]
                figures.peak_mib = max(figures.peak_mib, meter.peak_mib)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["default", "small"])
    parser.add_argument("--questions", default="spoken")
    parser.add_argument("--alone", action="store_true", help="leave Pipecat out")
    options = parser.parse_args()
    for model in options.models:
        mine = measure(ours, model, options.questions)
        theirs = {} if options.alone else measure(pipecat, model, options.questions).rows()
        print(f"\n| -m {model} | aioverlay | Pipecat | ratio |\n|---|---|---|---|")
        for name, value in mine.rows().items():
            other = theirs.get(name, np.nan)
            print(f"| {name} | {value:.4g} | {other:.4g} | {value / other:.2f} |")
        print("Our median stages in ms (transcribe, plan, prefill, first phrase, speak):", np.median(mine.stages, 0))


if __name__ == "__main__":
    main()
