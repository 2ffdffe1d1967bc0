"""Markdown that is still being written: split into finished blocks and a tail, and drawn as lines of text."""

from typing import ClassVar, Self

from markdown_it.token import Token
from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, ListItem, Markdown, MarkdownContext, MarkdownElement, TableElement
from rich.syntax import Syntax
from rich.table import Column, Table
from rich.text import Text

from aioverlay.core.text import printable
from aioverlay.language.markdown import parser

NARROWEST_COLUMN = 8  # With its padding. A table that has less room than this is shown as one cell a line.

_PARSER = parser()
_HEAD_LINES = {"fence": 1, "table_open": 2}  # How many of a block's first lines give the others their meaning.


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(self.text.plain, "bold underline" if self.tag == "h1" else "bold")


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2))


class _Item(ListItem):
    """Keeps the number that was written. It may be a year, or a step that is quoted from a page."""

    token: Token
    empty = True

    @classmethod
    def create(cls, markdown: Markdown, token: Token) -> Self:
        item = cls()
        item.token = token
        return item

    def on_child_close(self, context: MarkdownContext, child: MarkdownElement) -> bool:
        self.empty = False
        return super().on_child_close(context, child)

    def render_number(self, console: Console, options: ConsoleOptions, number: int, last_number: int) -> RenderResult:
        if self.empty:  # An answer such as "1868." is parsed as an empty item.
            return [Text(self.token.info + self.token.markup)]
        written = int(self.token.info)
        return super().render_number(console, options, written, max(written, last_number))


class _Table(TableElement):
    """Folds a cell that is too wide, where rich would cut it."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        names = [cell.content for cell in self.header.row.cells] if self.header and self.header.row else []
        rows = [[cell.content for cell in row.cells] for row in self.body.rows] if self.body else []
        if rows and len(names) * NARROWEST_COLUMN > options.max_width:
            for row in rows:
                yield from (Text(": ").join(filter(None, pair)) for pair in zip(names, row, strict=True))
                yield Text()
            return
        table = Table(*(Column(name, overflow="fold") for name in names), box=box.SIMPLE, pad_edge=False)
        for row in rows:
            table.add_row(*row)
        yield table


class _Markdown(Markdown):
    """Links show their address and are not clickable escapes, and the writer's line breaks are kept."""

    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        **{"heading_open": _Heading, "fence": _Code, "code_block": _Code},
        **{"list_item_open": _Item, "table_open": _Table},
    }

    def __init__(self, source: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(source)
        for token in self.parsed:
            for child in token.children or ():
                child.type = "hardbreak" if child.type == "softbreak" else child.type


def finished_length(text: str) -> int:
    """How much of the text lies in blocks that no further text can change."""
    lines = text.split("\n")
    tokens = _PARSER.parse("\n".join(lines[:-1]))
    starts = [token.map[0] for token in tokens if token.level == 0 and token.map]
    return sum(len(line) + 1 for line in lines[: starts[-1]]) if len(starts) > 1 else 0


def ending(block: str, height: int) -> str:
    """No more of a long block than is needed to draw its last lines, with the fence or header that they depend on."""
    lines = block.split("\n")
    head = next((_HEAD_LINES.get(token.type, 0) for token in _PARSER.parse("\n".join(lines[:2]))), 0)
    return block if len(lines) <= 2 * height + head else "\n".join(lines[:head] + lines[-2 * height :])


def draw(console: Console, source: str, width: int) -> list[Text]:
    """Its lines, with no padding to their right and no blank ones around them."""
    lines = []
    for segments in console.render_lines(_Markdown(source), console.options.update_width(width), pad=False):
        line = Text.assemble(*((printable(segment.text), segment.style or "") for segment in segments))
        line.rstrip()
        lines.append(line)
    filled = [number for number, line in enumerate(lines) if line]
    return lines[filled[0] : filled[-1] + 1] if filled else []
