"""A Markdown parser for text that was not written with Markdown's rules in mind, and must lose no characters."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis, link

MAX_NESTING = 200  # The parser drops the rest of the text where blocks nest deeper, and a list takes two levels.

_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"  # Thai, CJK and the like.
_WORD_START = re.compile(rf"""(?<![^\s(\[{{"'“‘«—–~{_UNSPACED}])""")
_WORD_END = re.compile(rf"""[.,;:!?…)\]}}"”»~]*(?:\s|$|['’—–{_UNSPACED}]|-[^\W\d]|\]\()""")


def parser() -> MarkdownIt:
    """CommonMark with tables, but without the rules that hide or change characters.

    So `<div>`, `[1]: address`, `&lt;`, `\\\\server`, `__init__.py`, `2*3*4` and `calls[0](x)` all stay as they are.
    """
    markdown = MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING})
    markdown.enable(["table", "strikethrough"]).disable(["reference", "entity", "escape", "image"])
    markdown.inline.ruler.at("emphasis", _emphasis)
    markdown.inline.ruler.at("link", _link)
    markdown.core.ruler.after("block", "extra_cells", _keep_extra_cells)
    return markdown


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Only asterisks mark emphasis, and only around whole words."""
    start, known = state.pos, len(state.delimiters)
    if state.src[start] != "*" or not emphasis.tokenize(state, silent):
        return False
    for delimiter in state.delimiters[known:]:
        delimiter.open = delimiter.open and bool(_WORD_START.match(state.src, start))
        delimiter.close = delimiter.close and bool(_WORD_END.match(state.src, state.pos))
    return True


def _link(state: StateInline, silent: bool) -> bool:
    """A bracket straight after a name is an index."""
    before = state.src[state.pos - 1 : state.pos]
    return not (before.isascii() and (before.isalnum() or before == "]")) and link(state, silent)


def _keep_extra_cells(state: StateCore) -> None:
    """The table rule drops the cells that have no header. They go into the row's last cell instead."""
    lines, cells = state.src.split("\n"), []
    for token in state.tokens:
        if token.type == "tr_open" and token.map:
            cells = escapedSplit(lines[token.map[0]].lstrip("> \t").removeprefix("|"))
        elif token.type == "inline":
            last, cells = token, cells[1:]
        elif token.type == "tr_close" and (extra := "|".join(cells).strip("| \t")):
            last.content += f" | {extra}"
