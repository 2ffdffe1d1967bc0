"""What one side of the voice benchmark measured, as it is saved, and the table of all sides."""

import json
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

SIDES = ("ours", "pipecat", "typed")


@dataclass
class Figures:
    """It holds no question and no reply.

    Each of `turns` has its page's `words`, its `kind` and its `mark`. A spoken one also has `ms`, `silence_ms`,
    `talked_over`, `cpu_seconds` and `stages`, and the first on a page has `ready_seconds` and `launch_seconds`.
    """

    setup: str
    turns: list[dict[str, Any]] = field(default_factory=list)
    barge_ins: list[float] = field(default_factory=list)
    commands: list[float] = field(default_factory=list)  # infinite for one that was not carried out
    idle_cpu: list[float] = field(default_factory=list)
    peak_mib: list[int] = field(default_factory=list)
    errors: int = 0
    seconds: float = 0

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text()))

    @property
    def warm(self) -> list[dict[str, Any]]:
        """The turns that were spoken once the page had been read."""
        return [turn for turn in self.turns if "ms" in turn and "launch_seconds" not in turn]

    def rows(self) -> dict[str, float | str]:
        times = [turn["ms"] for turn in self.warm]
        answerable = [turn["ms"] for turn in self.warm if turn["kind"] != "absent"]
        rows: dict[str, float | str] = {
            "voice to voice, page already read, median ms": _rank(times, 0.5),
            "the same, 90th percentile": _rank(times, 0.9),
            "the same, median where there is an answer": _rank(answerable, 0.5),
            "a spoken command to its action, median ms": _rank(self.commands, 0.5),
            "the same, slowest": _rank(self.commands, 1),
            "commands carried out": _share([math.isfinite(each) for each in self.commands]),
        }
        for first in (turn for turn in self.turns if "launch_seconds" in turn):
            page = f"{first['words']:,}-word page"
            on_page = [turn["ms"] for turn in self.warm if turn["words"] == first["words"]]
            rows[f"{page}: launch to the first answer's first sound, s"] = first["launch_seconds"]
            rows[f"{page}: launch to listening, s"] = first["ready_seconds"]
            rows[f"{page}: that first answer"] = first["mark"]
            rows[f"{page}: later answers, median ms"] = _rank(on_page, 0.5)
        return rows | {
            "right answers": _right(self.turns),
            "right, where there is an answer": _right([turn for turn in self.turns if turn["kind"] != "absent"]),
            "questions that got no sound": _share([math.isinf(turn["ms"]) for turn in self.turns if "ms" in turn]),
            "questions that it talked over": _share([turn["talked_over"] for turn in self.turns if "ms" in turn]),
            "longest silence within an answer, median ms": _rank([turn["silence_ms"] for turn in self.warm], 0.5),
            "barge-in, median ms": _rank(self.barge_ins, 0.5),
            "CPU while listening, page read, % of a core": _rank(self.idle_cpu, 0.5),
            "CPU seconds a turn, median": _rank([turn["cpu_seconds"] for turn in self.warm], 0.5),
            "peak memory, with any server, MiB": _rank(self.peak_mib, 1),
        }

    def stages(self) -> str:
        logged = [turn["stages"] for turn in self.warm if turn["stages"]]
        names = dict.fromkeys(name for stages in logged for name in stages)
        return ", ".join(f"{name} {_rank([each[name] for each in logged if name in each], 0.5):.0f}" for name in names)


def table(folder: Path) -> Iterator[str]:
    """Markdown lines, for the sides that have been saved in the folder."""
    saved = {side: Figures.load(path) for side in SIDES if (path := folder / f"{side}.json").exists()}
    ours, theirs, typed = (saved[side].rows() if side in saved else {} for side in SIDES)
    yield "| Measure | aioverlay | Pipecat | ratio | aioverlay, typed |\n|---|---|---|---|---|"
    for name in ours | theirs | typed:
        mine, other = ours.get(name, ""), theirs.get(name, "")
        ratio = "" if isinstance(mine, str) or isinstance(other, str) or not other else f"{mine / other:.2f}"
        if any(cells := [_cell(mine), _cell(other), ratio, _cell(typed.get(name, ""))]):
            yield f"| {name} | {' | '.join(cells)} |"
    yield ""
    for side, figures in saved.items():
        yield f"{side}: {figures.setup}; {figures.errors} errors; took {figures.seconds / 60:.1f} minutes"
    if "ours" in saved:
        yield f"our median stages in ms: {saved['ours'].stages()}"


def _rank(values: Sequence[float], share: float) -> float | str:
    """The median, or a percentile by the nearest rank. Without values, an empty cell."""
    if not values:
        return ""
    return statistics.median(values) if share == 0.5 else sorted(values)[math.ceil(share * len(values)) - 1]


def _right(turns: list[dict[str, Any]]) -> str:
    return _share([turn["mark"] == "right" for turn in turns])


def _share(flags: list[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}" if flags else ""


def _cell(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:,.{0 if value >= 100 else 1}f}"
