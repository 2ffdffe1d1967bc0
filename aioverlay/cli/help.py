"""Help that fits the terminal, however narrow it is."""

import shutil
import textwrap
from collections.abc import Sequence

import typer
from typer._click.formatting import HelpFormatter

WIDEST = 80
ROOM_FOR_TWO_COLUMNS = 64


class _Formatter(HelpFormatter):
    def write_dl(self, rows: Sequence[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        rows = [(term.partition(" <")[0], text) for term, text in rows]  # typer adds Python's types, as in <list[str]>.
        super().write_dl(rows, col_max if self.width >= ROOM_FOR_TWO_COLUMNS else 2, col_spacing)

    def getvalue(self) -> str:
        return "\n".join(map(self._folded, super().getvalue().split("\n")))

    def _folded(self, line: str) -> str:
        """Only an example can still be too long. It goes on as a shell command does."""
        if len(line) <= self.width + 2:
            return line
        pieces = textwrap.wrap(
            line, self.width - 1, subsequent_indent=" " * 6, break_long_words=False, break_on_hyphens=False
        )
        return " \\\n".join(pieces)


class FittingContext(typer.Context):
    def make_formatter(self) -> HelpFormatter:
        return _Formatter(width=self.terminal_width or min(shutil.get_terminal_size().columns, WIDEST) - 2)
