"""How long the commands take, from launch: on small inputs beside `llm --help`, and on large ones."""

import argparse
import asyncio
import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import soundfile

import aioverlay
from aioverlay import language_model as lm
from aioverlay.app.history import History
from aioverlay.core.transcript import Turn
from aioverlay.sources.load import read_page
from benchmarks import gemini_overhead, speech
from benchmarks.peer.install import installed
from benchmarks.rig import RATE
from tests.support.command import EXAMPLES
from tests.support.gemini_server import GeminiServer
from tests.support.pdfs import pdf
from tests.support.terminal import Terminal

AIOVERLAY = Path(sys.executable).with_name("aioverlay")
MANUAL = Path("/usr/share/doc/python3.11/html/library")
FACT, QUESTION = "The harbour master of Port Ansel is called Odile Brandt.", "Who is the harbour master?"


def timed(name: str, *command: Any, runs: int = 9, expect: str = "", first_word: bool = False) -> None:
    seconds, peak = [], 0
    for _ in range(runs):
        began = time.perf_counter()
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            assert process.stdout
            output, first = process.stdout.read(1), time.perf_counter()
            output += process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds.append((first if first_word else time.perf_counter()) - began)
        peak = usage.ru_maxrss >> 10
        name += "" if status == 0 and expect in output.decode() else " WRONG"
    print(f"| {name} | {statistics.median(seconds):.2f} s | {f'{peak} MiB' if runs == 1 else ''} |", flush=True)


def small() -> None:
    timed("`llm --help`", installed("llm", "llm==0.36") / "llm", "--help")
    timed("`render-persona`", AIOVERLAY, "render-persona", EXAMPLES / "persona.txt", "--var", "title=Example")
    timed("`--help`", AIOVERLAY, "--help")
    with GeminiServer(playback=0) as server:
        timed(
            "`chat PROMPT`, instant Gemini server",
            AIOVERLAY,
            "chat",
            "Hi",
            "--api-key",
            "k",
            "--endpoint",
            server.url,
        )
    for model in ("default", "small"):
        chat = (AIOVERLAY, "chat", "-m", model)
        timed(f"`chat PROMPT -m {model}`, first word", *chat, "What is the capital of France?", first_word=True)
        page = ("How tall is it?", "-p", EXAMPLES / "lighthouse.md")
        timed("the same with a page", *chat, *page, runs=5, first_word=True)
    print("Added to a Gemini reply, ms:", gemini_overhead.measure())


def large(folder: Path) -> None:
    lines = [line for path in sorted(MANUAL.glob("*.html"))[::2] for line in read_page(path).text.splitlines()]
    prose = [line for line in lines if line.endswith(".") and line.isascii()]
    counts = np.cumsum([len(line.split()) for line in prose])

    def paragraphs(words: int) -> list[str]:
        chosen = (prose * 4)[: int(words / counts[-1] * len(prose))]
        return [*chosen[: len(chosen) * 3 // 4], FACT, *chosen[len(chosen) * 3 // 4 :]]

    wrapped = " ".join(paragraphs(150_000)).translate(str.maketrans("", "", "()\\")).split()
    rows = [" ".join(wrapped[at : at + 12]) for at in range(0, 300 * 45 * 12, 12)]
    pages = {
        "40,000-word page": ("a.md", "\n\n".join(paragraphs(40_000)).encode()),
        "400,000-word page": ("b.md", "\n\n".join(paragraphs(400_000)).encode()),
        "5 MB HTML page": ("c.html", "<p>".join(each.replace("<", "&lt;") for each in paragraphs(800_000)).encode()),
        "300-page PDF": ("d.pdf", pdf([rows[at : at + 45] for at in range(0, len(rows), 45)])),
    }
    for name, (file, data) in pages.items():
        (folder / file).write_bytes(data)
        timed(f"`chat --page`, {name}", AIOVERLAY, "chat", QUESTION, "-p", folder / file, runs=1, expect="Odile")
    (folder / "t.txt").write_text("#{1}. ?${isLoaded}[${title}]{else}[none]{}? and some words\n" * 18_000)
    timed("`render-persona`, 1 MB template", AIOVERLAY, "render-persona", folder / "t.txt", runs=1, expect="18000.")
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
    with History(create=True) as history:
        for number in range(10_000):
            saved = history.add(None, Turn("user", f"Question {number}?"), "local", "small")
            history.add(saved, Turn("assistant", prose[number % len(prose)]), "local", "small")
    timed("`history list`, 10,000 conversations", AIOVERLAY, "history", "list")
    timed("the same, searching", AIOVERLAY, "history", "list", "-s", "Question 9999?", expect="9999")


def long_conversation() -> None:
    asked = [
        f"{question}\n"
        for question in ("How tall is it?", "When was it built?", "Which birds nest there?", "Is it open on Mondays?")
    ]
    command = [AIOVERLAY, "chat", "--lines", "--json", "-p", EXAMPLES / "lighthouse.md"]
    events = map(json.loads, subprocess.check_output(command, input="".join(asked * 50), text=True).splitlines())
    latencies = [event["latency_ms"] for event in events if event["type"] == "reply"]
    print(
        f"First word at turns 1-20: {np.median(latencies[:20])} ms; at turns 181-200: {np.median(latencies[-20:])} ms"
    )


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


async def prompt_api() -> None:
    session = await lm.create(system_prompt=(EXAMPLES / "lighthouse.md").read_text(), temperature=0, top_k=1)
    for name in ("first prompt, after a 330-token system prompt", "the same on a clone"):
        began, stream = time.perf_counter(), (await session.clone()).prompt_streaming("Write a long poem about rain.")
        text, first = await anext(stream), time.perf_counter()
        while len(text) < 300 and (piece := await anext(stream, "")):
            text += piece
        rate = await session.count_prompt_tokens(text) / (time.perf_counter() - first)
        print(f"Python, {name}: first word in {1000 * (first - began):.0f} ms, then {rate:.0f} tokens a second")
        await stream.aclose()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["small", "large", "conversation", "repl", "python"])
    compileall.compile_dir(Path(aioverlay.__file__).parent, quiet=1)  # as an installed copy is
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder  # history
        parts = {"small": small, "large": lambda: large(Path(folder)), "conversation": long_conversation}
        parts |= {"repl": keystrokes, "python": lambda: asyncio.run(prompt_api())}
        for name in parser.parse_args().parts:
            parts[name]()


if __name__ == "__main__":
    main()
