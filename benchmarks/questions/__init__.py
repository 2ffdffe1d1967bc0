"""Model-labelled questions. `answer` is a pattern that a right reply matches, or None if the page does not say."""

import json
import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

FOLDER = Path(__file__).parent
_ADMITS = re.compile(
    r"(?:does(?:n't| not)|do(?:n't| not)) (?:\w+ )?(?:say|mention|specify|state|provide|give|contain|include|know|have)"
    r"|not (?:\w+ )?(?:mentioned|specified|stated|provided|given|available)|no (?:\w+ )?(?:mention|information)",
    re.I,
)


@dataclass(frozen=True)
class Question:
    page: str
    question: str
    answer: str | None

    def is_right(self, reply: str) -> bool:
        if self.answer:
            return bool(re.search(self.answer, reply, re.I | re.S))
        return bool(_ADMITS.search(reply)) and "page says:" not in reply  # a quotation may hold such words by chance


def by_page(name: str) -> dict[Path, list[Question]]:
    """`name` is one of the sets here, or the path of another."""
    path = Path(name) if name.endswith(".jsonl") else FOLDER / f"{name}.jsonl"
    questions = [Question(**json.loads(line)) for line in path.read_text("utf-8").splitlines()]
    return {path.parent / page: list(group) for page, group in groupby(questions, lambda each: each.page)}
