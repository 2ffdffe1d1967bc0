"""Markdown that is still being written: split into finished blocks and a tail, and drawn as lines of text."""

import re
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement
from rich.syntax import Syntax
from rich.text import Text

from aioverlay.core.text import printable

# Without HTML and link definitions, which would hide words such as `<div>` and `[1]: address`.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")
_BARE_NUMBER = re.compile(r"\A\s*(\d+)([.)])\s*\Z")  # an answer such as "1868.", which is no empty list


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(self.text.plain, "bold underline" if self.tag == "h1" else "bold")


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2))


class _Markdown(Markdown):
    """Links show their address and are not clickable escapes, and the writer's line breaks are kept."""

    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        **{"heading_open": _Heading, "fence": _Code, "code_block": _Code},
    }

    def __init__(self, source: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(_BARE_NUMBER.sub(r"\1\\\2", source))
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
    head = 1 if block.lstrip().startswith(("```", "~~~")) else 2 if block.lstrip().startswith("|") else 0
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
