"""Saves the REPL's real screen as docs/screen.svg. Further arguments go to `talk`.

python -m benchmarks.screenshot [-m small]
"""

import io
import re
import sys
from itertools import groupby

from rich.console import Console
from rich.style import Style
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.support.command import ROOT
from tests.support.terminal import Terminal

COMMAND = "talk -i --mock-audio examples/question.wav -p examples/lighthouse.md"
TYPED = ["Can I bring my dog?", "When is it open on Sunday?"]
COLUMNS, ROWS = 104, 24
FIRST_RUN_SECONDS = 1800


def colour(name: str) -> str | None:
    """pyte's name for a colour, as rich has it."""
    name = name.replace("brown", "yellow").replace("bright", "bright_")
    return None if name == "default" else f"#{name}" if all(digit in "0123456789abcdef" for digit in name) else name


def picture(terminal: Terminal) -> str:
    console = Console(file=io.StringIO(), record=True, width=COLUMNS)
    for row in range(terminal.screen.cursor.y + 2):
        cells = (terminal.screen.buffer[row][column] for column in range(COLUMNS))
        looks = groupby(cells, lambda cell: Style(color=colour(cell.fg), bold=cell.bold, italic=cell.italics))
        line = Text.assemble(*(("".join(cell.data for cell in run), style) for style, run in looks))
        line.rstrip()
        console.print(line)
    svg = console.export_svg(title=f"aioverlay {COMMAND}", theme=MONOKAI, unique_id="screen")
    return re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.S)  # it would fetch a font


def main() -> None:
    with Terminal(*COMMAND.split(), "--no-save", *sys.argv[1:], columns=COLUMNS, rows=ROWS, cwd=ROOT) as terminal:

        def answered(question: str) -> None:
            terminal.until(
                lambda: (
                    re.search(rf"{re.escape(question)}.*\n\S(.|\n)*\n\n› ", terminal.text)
                    and "ready" in terminal.status
                ),
                FIRST_RUN_SECONDS,
            )

        answered("» ")
        for question in TYPED:
            terminal.enter(question)
            answered(question)
        terminal.read(0.5)
        (ROOT / "docs/screen.svg").write_text(picture(terminal), "utf-8")
        print(terminal.text)


if __name__ == "__main__":
    main()
