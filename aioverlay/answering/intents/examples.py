"""The example utterances: a file for each language, with lines of `intent<TAB>utterance[<TAB>JSON arguments]`."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Example:
    intent: str
    utterance: str
    arguments: Mapping[str, Any]


def read(path: Path) -> list[Example]:
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return [Example(intent, utterance, json.loads(rest[0]) if rest else {}) for intent, utterance, *rest in rows]


def read_all() -> list[Example]:
    return [example for path in sorted(FOLDER.glob("*.tsv")) for example in read(path)]


def read_frames() -> list[Example]:
    return read(FOLDER / "frames.txt")


def digest(examples: Sequence[Example]) -> str:
    """Kept with the weights, to tell whether they were fitted on these examples."""
    rows = [(example.intent, example.utterance, example.arguments) for example in examples]
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()
