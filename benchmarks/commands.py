"""How long the commands take, from launch: on small inputs beside `llm --help`, and on large ones.

python -m benchmarks.commands                    # every row
python -m benchmarks.commands serve --runs 1     # the rows that are named, once each
python -m benchmarks.commands page -m small
"""

import argparse
import asyncio
import compileall
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
import soundfile

import aioverlay
from aioverlay import language_model as lm
from aioverlay.app.history import History
from aioverlay.core.transcript import Turn
from aioverlay.models import store
from aioverlay.sources.load import read_page
from benchmarks import gemini_overhead, speech
from benchmarks.rig import RATE
from tests.support.command import EXAMPLES
from tests.support.gemini_server import GeminiServer
from tests.support.pdfs import pdf
from tests.support.terminal import Terminal

AIOVERLAY = Path(sys.executable).with_name("aioverlay")
MANUAL = Path("/usr/share/doc/python3.11/html/library")
FACT, QUESTION = "The harbour master of Port Ansel is called Odile Brandt.", "Who is the harbour master?"
LIGHTHOUSE = EXAMPLES / "lighthouse.md"
QUESTIONS = ("How tall is it?", "When was it built?", "Which birds nest there?", "Is it open on Mondays?")


class Run(NamedTuple):
    first_word: float
    seconds: float
    peak_mib: int
    succeeded: bool
    output: str


def launch(*command: Any) -> Run:
    began = time.perf_counter()
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        output, first = process.stdout.read(1), time.perf_counter()
        output += process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    return Run(first - began, time.perf_counter() - began, usage.ru_maxrss >> 10, status == 0, output.decode())


def timed(name: str, *command: Any, runs: int, expect: str = "", first_word: bool = False) -> None:
    done = [launch(*command) for _ in range(runs)]
    seconds = statistics.median(run.first_word if first_word else run.seconds for run in done)
    name += "" if all(run.succeeded and expect in run.output for run in done) else " WRONG"
    peak, inherited = done[-1].peak_mib, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"| {name} | {seconds:.2f} s | {f'{peak} MiB' if peak > inherited else ''} |", flush=True)


def peer(runs: int) -> None:
    from benchmarks.peer.install import installed

    timed("`llm --help`", installed("llm", "llm==0.36") / "llm", "--help", runs=runs)


def start_up(runs: int) -> None:
    persona = (EXAMPLES / "persona.txt", "--var", "title=Example")
    timed("`render-persona`", AIOVERLAY, "render-persona", *persona, runs=runs)
    timed("`--help`", AIOVERLAY, "--help", runs=runs)
    with GeminiServer(playback=0) as server:
        gemini = ("--api-key", "k", "--endpoint", server.url, "--model", "gemini")
        timed("`chat PROMPT`, instant Gemini server", AIOVERLAY, "chat", "Hi", *gemini, runs=runs)


def on_device(name: str, *arguments: Any, runs: int) -> None:
    timed(f"{name}, first word", AIOVERLAY, "chat", *arguments, runs=runs, first_word=True)


def served(runs: int) -> None:
    """The server has seen the page with another question, and never with one that is timed."""
    chat, questions = (AIOVERLAY, "chat", "--no-save", "-p", LIGHTHOUSE), QUESTIONS[:runs]
    with subprocess.Popen([AIOVERLAY, "serve"], stderr=subprocess.PIPE) as server:
        try:
            assert server.stderr and b"Serving" in server.stderr.readline()
            launch(*chat, "What colour is it?")
            warm = [launch(*chat, question) for question in questions]
        finally:
            server.terminate()
    cold = [launch(*chat, question) for question in questions]
    same = sum(a.succeeded and a.output == b.output for a, b in zip(warm, cold, strict=True))
    for measure, until in (("first_word", "first word"), ("seconds", "whole command")):
        with_it, without = (statistics.median(getattr(run, measure) for run in each) for each in (warm, cold))
        name = f"`chat` about a page, with `serve` running and the page seen before, against without: {until}"
        print(f"| {name} | {with_it:.2f} s against {without:.2f} s | {with_it / without:.2f} of the time |")
    print(f"{same} of {len(questions)} replies were the same.", flush=True)


@cache
def prose() -> list[str]:
    lines = [line for path in sorted(MANUAL.glob("*.html"))[::2] for line in read_page(path).text.splitlines()]
    return [line for line in lines if line.endswith(".") and line.isascii()]


def paragraphs(words: int) -> list[str]:
    chosen = (prose() * 4)[: int(words / sum(len(line.split()) for line in prose()) * len(prose()))]
    return [*chosen[: len(chosen) * 3 // 4], FACT, *chosen[len(chosen) * 3 // 4 :]]


def markdown(words: int) -> bytes:
    return "\n\n".join(paragraphs(words)).encode()


def html() -> bytes:
    return "<p>".join(each.replace("<", "&lt;") for each in paragraphs(800_000)).encode()


def long_pdf() -> bytes:
    wrapped = " ".join(paragraphs(150_000)).translate(str.maketrans("", "", "()\\")).split()
    rows = [" ".join(wrapped[at : at + 12]) for at in range(0, 300 * 45 * 12, 12)]
    return pdf([rows[at : at + 45] for at in range(0, len(rows), 45)])


def large_page(name: str, path: Path, make: Callable[[], bytes]) -> None:
    path.write_bytes(make())
    timed(f"`chat --page`, {name}", AIOVERLAY, "chat", QUESTION, "-p", path, runs=1, expect="Odile")


def summary(path: Path) -> None:
    path.write_bytes(markdown(10_000))
    for flags in ((), ("--read-all",)):
        on_device(" ".join(("a summary of 10,000 words", *flags)), "Summarise this.", "-p", path, *flags, runs=1)


def large_template(folder: Path) -> None:
    (folder / "t.txt").write_text("#{1}. ?${isLoaded}[${title}]{else}[none]{}? and some words\n" * 18_000)
    timed("`render-persona`, 1 MB template", AIOVERLAY, "render-persona", folder / "t.txt", runs=1, expect="18000.")


def long_recording(folder: Path) -> None:
    sentence = np.r_[
        speech.samples("The weather on the island is cold and wet for most of the year."), speech.silence(1)
    ]
    soundfile.write(folder / "r.wav", np.resize(sentence, 600 * RATE), RATE)
    timed(
        "`talk`, 10-minute recording, until it is heard",
        AIOVERLAY,
        "talk",
        "--mock-audio",
        folder / "r.wav",
        runs=1,
        first_word=True,
    )


def long_history(runs: int) -> None:
    with History(create=True) as history:
        for number in range(10_000):
            saved = history.add(None, Turn("user", f"Question {number}?"), "local", "small")
            history.add(saved, Turn("assistant", prose()[number % len(prose())]), "local", "small")
    timed("`history list`, 10,000 conversations", AIOVERLAY, "history", "list", runs=runs)
    timed("the same, searching", AIOVERLAY, "history", "list", "-s", "Question 9999?", runs=runs, expect="9999")


def long_conversation(turns: int) -> None:
    asked = "".join(f"{QUESTIONS[turn % len(QUESTIONS)]}\n" for turn in range(turns))
    command = [AIOVERLAY, "chat", "--lines", "--json", "-p", LIGHTHOUSE]
    events = map(json.loads, subprocess.check_output(command, input=asked, text=True).splitlines())
    latencies, tenth = [event["latency_ms"] for event in events if event["type"] == "reply"], max(turns // 10, 1)
    early, late = np.median(latencies[:tenth]), np.median(latencies[-tenth:])
    print(f"First word in the first tenth of {turns} turns: {early} ms; in the last tenth: {late} ms")


def keystrokes() -> None:
    with Terminal("chat", "--no-save") as terminal:
        terminal.until(lambda: "ready" in terminal.status)
        terminal.enter("Write a very long story about a dragon.")
        time.sleep(2)
        delays = []
        for length in range(1, 31):
            began = time.perf_counter()
            terminal.press("z")
            while "› " + "z" * length not in terminal.text:
                terminal.read(0.001)
            delays.append(1000 * (time.perf_counter() - began))
            time.sleep(0.1)
        busy = psutil.Process(terminal.process.pid).cpu_percent(0.5)
    print(f"Keystroke echo at {busy:.0f}% CPU: median {np.median(delays):.0f} ms, worst {max(delays):.0f} ms")


async def prompt_api(model: str) -> None:
    session = await lm.create(model=model, system_prompt=LIGHTHOUSE.read_text(), temperature=0, top_k=1)
    for name in ("first prompt, after a 330-token system prompt", "the same on a clone"):
        began, stream = time.perf_counter(), (await session.clone()).prompt_streaming("Write a long poem about rain.")
        text, first = await anext(stream), time.perf_counter()
        while len(text) < 300 and (piece := await anext(stream, "")):
            text += piece
        rate = await session.count_prompt_tokens(text) / (time.perf_counter() - first)
        print(f"Python, {name}: first word in {1000 * (first - began):.0f} ms, then {rate:.0f} tokens a second")
        await stream.aclose()


def rows(folder: Path, runs: int, turns: int, model: str) -> dict[str, Callable[[], object]]:
    return {
        "llm": partial(peer, runs),
        "start": partial(start_up, runs),
        "gemini": lambda: print("Added to a Gemini reply, ms:", gemini_overhead.measure()),
        "prompt": partial(on_device, "`chat PROMPT`", "What is the capital of France?", runs=runs),
        "page": partial(on_device, "`chat PROMPT --page`", QUESTIONS[0], "-p", LIGHTHOUSE, runs=min(runs, 5)),
        "serve": partial(served, runs),
        "summary": partial(summary, folder / "long.md"),
        "long-page": partial(large_page, "40,000-word page", folder / "a.md", partial(markdown, 40_000)),
        "huge-page": partial(large_page, "400,000-word page", folder / "b.md", partial(markdown, 400_000)),
        "html": partial(large_page, "5 MB HTML page", folder / "c.html", html),
        "pdf": partial(large_page, "300-page PDF", folder / "d.pdf", long_pdf),
        "template": partial(large_template, folder),
        "recording": partial(long_recording, folder),
        "history": partial(long_history, runs),
        "conversation": partial(long_conversation, turns),
        "repl": keystrokes,
        "python": lambda: asyncio.run(prompt_api(model)),
    }


def main() -> None:
    names = list(rows(Path(), 0, 0, ""))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", default=names, help=f"any of: {', '.join(names)}")
    parser.add_argument("--runs", type=int, default=9, help="the most runs of a row, of which the median is given")
    parser.add_argument("--turns", type=int, default=200, help="of the conversation")
    parser.add_argument("-m", "--model", default="default")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.rows if name not in names]:
        parser.error(f"no such row: {', '.join(unknown)}")
    compileall.compile_dir(Path(aioverlay.__file__).parent, quiet=1)  # as an installed copy is
    with tempfile.TemporaryDirectory() as folder:
        # The user's models are used, but not their history, their settings or their server.
        os.environ |= {"AIOVERLAY_MODELS_DIR": str(store.root()), "AIOVERLAY_MODEL": arguments.model}
        os.environ |= {f"XDG_{kind}_HOME": f"{folder}/{kind.lower()}" for kind in ("DATA", "CONFIG", "CACHE")}
        table = rows(Path(folder), arguments.runs, arguments.turns, arguments.model)
        for name in arguments.rows:
            table[name]()


if __name__ == "__main__":
    main()
