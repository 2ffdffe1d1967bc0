"""How often the installed command picks the right tool, with the right arguments.

Each page of the folder `--pages` gets one conversation in a real Chromium, with the real time and git servers on offer
throughout. A request is right if it leads to one call, of a tool that matches `tool`, whose arguments match the
patterns in `args`, and which succeeds or stops at a question of consent. An argument that has no pattern must be left
out, or have its usual value. Only totals are printed. Options that are not listed here are passed on to the command:
with `--allow time --allow git` the servers' tools run too, and the model words their results, which takes longer.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from itertools import groupby
from pathlib import Path

from aioverlay.language.languages import CODES
from aioverlay.tools.consent import NOBODY
from aioverlay.tools.translation import translated
from benchmarks.answers import read_lines
from benchmarks.asking import converse
from benchmarks.marks import Record, actions
from benchmarks.questions import FOLDER
from tests.support.chromium import Chromium
from tests.support.web import WebServer

USUAL = {"repo_path": r"\./?", "context_lines": r"\d+", "max_count": "10", "ticked": "true|false"}
UNASKED = (*(translated(NOBODY, code) for code in CODES), "--allow")  # what a refusal for want of consent says


def is_right(record: Record) -> bool:
    if record["error"] or len(calls := actions(record)) != 1:
        return False
    (call,) = calls
    given = {name: value for name, value in call["args"].items() if value is not None}
    patterns = USUAL | record["args"]
    return (
        bool(re.fullmatch(record["tool"], call["name"]))
        and given.keys() >= record["args"].keys()
        and all(name in patterns and re.fullmatch(patterns[name], str(given[name]), re.I) for name in given)
        and (call["ok"] or any(words in record["reply"] for words in UNASKED))
    )


def make_repository(folder: Path) -> None:
    """Two commits and a second branch, with a change that is staged, one that is not, and a new file."""

    def git(*words: str) -> None:
        subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True)

    git("init", "--initial-branch=main")
    git("config", "user.name", "Test")
    git("config", "user.email", "test@example.com")
    for name in ("README.md", "plan.txt"):
        (folder / name).write_text("One\n")
        git("add", name)
        git("commit", "-m", f"Add {name}")
    git("branch", "develop")
    for name in ("README.md", "plan.txt", "notes.txt"):
        (folder / name).write_text("Two\n")
    git("add", "README.md")


def run(items: list[Record], folder_of_pages: Path, options: list[str]) -> Iterator[Record]:
    """An item's `before` is said first, and is not marked."""
    pages = {f"/{path.stem}": path.read_text("utf-8") for path in folder_of_pages.glob("*.html")}
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        WebServer(pages) as web,
        Chromium(Path(folder, "profile")) as chromium,
    ):
        servers = {
            "time": {"command": sys.executable, "args": ["-m", "mcp_server_time"]},
            "git": {"command": sys.executable, "args": ["-m", "mcp_server_git", "--repository", "."]},
        }
        (config := Path(folder, "mcp.json")).write_text(json.dumps({"mcpServers": servers}))
        options = [*options, "--browser-url", chromium.url, "--mcp", str(config)]
        for page, group in groupby(items, lambda each: each["page"]):
            chromium.reset()
            chromium.open(f"{web.url}/{page}")
            make_repository(repository := Path(tempfile.mkdtemp(dir=folder)))
            turns = [turn for each in group for turn in ([{"q": each["before"]}] if "before" in each else []) + [each]]
            with chdir(repository):
                for turn, outcome in zip(turns, converse(options, [each["q"] for each in turns]), strict=True):
                    if "tool" in turn:
                        yield turn | outcome


def totals(records: list[Record]) -> Iterator[str]:
    for kind in [*sorted({each["kind"] for each in records}), "all"]:
        group = [each for each in records if kind in (each["kind"], "all")]
        wait = statistics.median(each["latency_ms"] or 0 for each in group)
        right = list(filter(is_right, group))
        ran = sum(actions(each)[0]["ok"] for each in right)
        yield f"{kind}: {len(right)} of {len(group)} right, of which {ran} ran; median {wait:.0f} ms to the first word"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--requests", type=Path, default=FOLDER / "tools.jsonl", metavar="FILE")
    parser.add_argument("--pages", type=Path, default=FOLDER / "tool_pages", metavar="FOLDER")
    parser.add_argument("--replies", type=Path, default=os.devnull, metavar="FILE", help="write each reply and mark")
    chosen, options = parser.parse_known_args()
    records = []
    with chosen.replies.open("w", encoding="utf-8") as file:
        for record in run(read_lines(chosen.requests), chosen.pages, options):
            print(json.dumps(record | {"right": is_right(record)}, ensure_ascii=False), file=file, flush=True)
            records.append(record)
    print(*totals(records), sep="\n")


if __name__ == "__main__":
    main()
