"""How often the installed command answers rightly, admits that the page does not say, and does as it is told.

The pages belong to their publishers: questions/held_out_pages.tsv says where on GitHub each is, and what to call it.
Only totals are printed, so that the questions stay unseen. The command can reach loopback only, so fetch its models
first. Options that are not listed here, such as --backend and --endpoint, are passed on to it.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from benchmarks.asking import ask, converse, page_names
from benchmarks.marks import Record, mark, totals
from benchmarks.questions import FOLDER

SETS = {"questions": "held_out.jsonl", "jobs": "jobs.jsonl", "commands": "commands.jsonl"}


def ask_questions(items: list[Record], options: list[str], pages: Path) -> Iterator[Record]:
    """One conversation a page, as a user would have it."""
    for names, asked in groupby(items, page_names):
        opened = [word for name in names for word in ("--page", str(pages / name))]
        yield from converse([*options, *opened], [each["q"] for each in asked])


def run_jobs(items: list[Record], options: list[str]) -> Iterator[Record]:
    for each in items:
        yield ask(options, each["q"], each["input"])


def give_commands(items: list[Record], options: list[str]) -> Iterator[Record]:
    from benchmarks.browsing import browsing

    with browsing() as browser:
        for each in items:
            browser.start_on(each["start"])
            yield ask([*options, "--browser-url", browser.chromium.url], each["q"].replace("{site}", browser.site))


def measure(sets: dict[str, list[Record]], options: list[str], pages: Path, replies: Path) -> Iterator[Record]:
    runs = {
        "questions": lambda items: ask_questions(items, options, pages),
        "jobs": lambda items: run_jobs(items, options),
        "commands": lambda items: give_commands(items, options),
    }
    with replies.open("w", encoding="utf-8") as file:
        for name, items in sets.items():
            for item, outcome in zip(items, runs[name](items), strict=True):
                record = {"set": name, **item, **outcome}
                print(json.dumps(record | {"mark": mark(record)}, ensure_ascii=False), file=file, flush=True)
                if record["error"]:
                    print(record["error"], file=sys.stderr)
                yield record


def relabelled(records: list[Record], sets: dict[str, list[Record]]) -> list[Record]:
    """Earlier replies with today's patterns. One whose item is gone keeps the patterns that it had."""
    today = {_key(name, each): each for name, items in sets.items() for each in items}
    return [each | today.get(_key(each["set"], each), {}) for each in records if each["set"] in sets]


def _key(name: str, item: Record) -> tuple[str, ...]:
    return name, str(item.get("page")), item["q"]


def read_lines(path: Path) -> list[Record]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--pages", type=Path, metavar="FOLDER", help="where the pages of the questions are")
    for name, file in SETS.items():
        parser.add_argument(f"--{name}", type=Path, default=FOLDER / file, metavar="FILE", help=f"default: {file}")
    parser.add_argument("-m", "--model")
    parser.add_argument("--only", choices=SETS, action="append", help="run this set alone; repeatable")
    parser.add_argument("--replies", type=Path, default=os.devnull, metavar="FILE", help="write each reply and mark")
    parser.add_argument("--score", type=Path, metavar="FILE", help="run nothing, and mark these replies again")
    chosen, options = parser.parse_known_args()
    sets = {name: read_lines(getattr(chosen, name)) for name in chosen.only or SETS}
    if chosen.score:
        records = relabelled(read_lines(chosen.score), sets)
    else:
        for page in (name for each in sets.get("questions", []) for name in page_names(each)):
            if not (chosen.pages and (chosen.pages / page).is_file()):
                parser.error(f"--pages must be a folder that holds {page}")
        options += ["--model", chosen.model] if chosen.model else []
        records = list(measure(sets, options, chosen.pages, chosen.replies))
    print(*totals(records), sep="\n")


if __name__ == "__main__":
    main()
