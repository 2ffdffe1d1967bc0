"""Model-labelled questions.

Those for the spoken benchmarks are read here: `answer` is a pattern that a right reply matches, or None if the page
does not say. The held-out sets (held_out.jsonl, jobs.jsonl and commands.jsonl) are described in benchmarks/marks.py.
So is languages.jsonl, whose pages are in languages_pages.tsv, and whose `kind` is the language.
Nothing may be tuned on them.
"""

import json
import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from benchmarks.questions.wordings import DECLINES

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Question:
    page: str
    question: str
    answer: str | None

    def is_right(self, reply: str) -> bool:
        if self.answer:
            return bool(re.search(self.answer, reply, re.I | re.S))
        return bool(DECLINES.search(reply))


def by_page(name: str) -> dict[Path, list[Question]]:
    """`name` is one of the sets here, or the path of another."""
    path = Path(name) if name.endswith(".jsonl") else FOLDER / f"{name}.jsonl"
    questions = [Question(**json.loads(line)) for line in path.read_text("utf-8").splitlines()]
    return {path.parent / page: list(group) for page, group in groupby(questions, lambda each: each.page)}
