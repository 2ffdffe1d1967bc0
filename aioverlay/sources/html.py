"""HTML as Markdown: all that a reader would see, with the navigation moved to the end."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from aioverlay.core.errors import InputError
from aioverlay.core.page import Link, Page
from aioverlay.sources.tables import Cell, table_blocks
from aioverlay.sources.urls import absolute

MAX_DEPTH = 20_000  # parsing takes time in the square of the depth
MAX_SHELL_CHARS = 200
MAX_CONTENTS = 500  # terms of a definition list that may be a table of contents

Attributes = dict[str, str | None]
Visit = Iterator[None]  # yields once, where the element's children belong

_UNSEEN = re.compile("script|style|template|noscript|svg|iframe|object|canvas|video|audio|datalist|rp|title|annotation")
_BLOCK = re.compile(
    "p|div|section|article|main|header|footer|nav|aside|address|blockquote|figure|figcaption|form|fieldset|legend"
    "|details|summary|dialog|dd|hr|center|caption"
)
_NESTING = re.compile(r"<(/?)(?:div|span|section|article|blockquote|table|[uod]l|b|i|em|font)[\s>]", re.I)
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_NAVIGATION = re.compile(
    r"(?:^|\s)(?:(?:site|main|top)[-_]?)?(?:nav(?:bar|igation|header)?|breadcrumbs?)(?:\s|$)", re.I
)
_PLACEHOLDER = re.compile(r"\bloading\b|javascript|please wait|just a moment", re.I)
_ITEM = re.compile(r" *(?:-|\d+\.) ")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\ufeff"))


def read_html(markup: str, name: str, url: str) -> Page:
    """A page as it was served or saved."""
    if max(accumulate(-1 if end else 1 for end in _NESTING.findall(markup)), default=0) > MAX_DEPTH:
        raise InputError(f"{name} nests its elements deeper than the limit of {MAX_DEPTH:,}.")
    tree = LexborHTMLParser(markup)
    page = _convert(tree, url)
    if page.text.count("\ufffd") > len(page.text) / 200:
        raise InputError(f"{name} is not in the encoding that it states, or states none. Save it as UTF-8.")
    if len(page.text) < MAX_SHELL_CHARS and tree.css_first("script"):
        mount = tree.css_first("#root, #app, #__next, #__nuxt, app-root")
        if not page.text or _PLACEHOLDER.search(page.text) or (mount and not mount.text(strip=True)):
            raise InputError(f"{name} is an empty shell that scripts fill in. Open it in Chrome and use --browser.")
    return page


def html_page(markup: str, url: str) -> Page:
    """Whatever the markup holds, even nothing."""
    return _convert(LexborHTMLParser(markup), url)


def _convert(tree: LexborHTMLParser, url: str) -> Page:
    base, title = tree.css_first("base[href]"), tree.css_first("head > title") or tree.css_first("h1")
    writer = _Writer(absolute(base.attributes["href"] or "", url) if base else url)
    if tree.body:
        writer.walk(tree.body)
    return Page(url, title.text().rstrip("¶") if title else "", writer.text(), tuple(writer.links))


def _is_hidden(tag: str, attributes: Attributes) -> bool:
    return (
        attributes.get("hidden", "until-found") != "until-found"
        or bool(_HIDING.search(attributes.get("style") or ""))
        or (tag == "dialog" and "open" not in attributes)
    )


def _number(value: str | None) -> int:
    return int(value) if value and value.isdecimal() and len(value) < 9 else 1


class _Writer:
    def __init__(self, base: str) -> None:
        self.links: dict[Link, None] = {}
        self._base = base
        self._content: list[str] = []
        self._navigation: list[str] = []
        self._blocks = self._content  # where finished blocks go now
        self._pieces: list[str] = []  # of the block being written
        self._label: list[str] | None = None  # of the link being written
        self._prefix = ""
        self._literal = False  # in a heading or code, which nothing splits
        self._prose = False  # whether there has been any content that is not a link
        self._lists: list[int | None] = []  # the next number of each open list
        self._tables: list[list[list[Cell]]] = []
        self._level = 1
        self._in_main = self._titled = False
        self._visitors: dict[str, Callable[[str, Attributes], Visit]] = {
            **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "dt"), self._heading),
            **dict.fromkeys(("ul", "ol", "menu"), self._list),
            **dict.fromkeys(("td", "th"), self._cell),
            **{"li": self._item, "dl": self._definitions, "pre": self._code, "table": self._table, "tr": self._row},
        }

    def text(self) -> str:
        self._flush()
        divider = ["# Navigation"] if self._content and self._navigation else []
        blocks = ["", *self._content, *divider, *self._navigation]
        joined = (("\n" if _ITEM.match(a) and _ITEM.match(b) else "\n\n") + b for a, b in pairwise(blocks))
        return "".join(joined).strip().translate(_INVISIBLE)

    def walk(self, root: LexborNode) -> None:
        """Depth first, on a stack of our own, so that no page is too deep."""
        stack: list[tuple[LexborNode, list[Visit]]] = []
        node = root.first_child
        while node is not None or stack:
            if node is None:
                node, visits = stack.pop()
                for visit in reversed(visits):
                    next(visit, None)
            elif (tag := node.tag or "-") == "-text":
                self._write(node.text_content or "")
            elif tag[0] != "-" and not _UNSEEN.fullmatch(tag) and not _is_hidden(tag, attributes := node.attributes):
                visits = self._visits(tag, attributes)
                for visit in visits:
                    next(visit)
                stack.append((node, visits))
                node = node.first_child
                continue
            node = node.next

    def _visits(self, tag: str, attributes: Attributes) -> list[Visit]:
        if tag == "a":
            return [self._link(attributes)]
        if tag == "br":
            self._write("\n" if self._literal else "\0")
        elif tag == "img" and (alt := attributes.get("alt")):
            self._write(f" {alt} " if self._label is not None or self._tables or self._literal else f" (image: {alt}) ")
        elif tag in ("button", "option", "label", "textarea"):
            return [self._between(" ", " ")]
        elif tag == "sup" and self._pieces and self._pieces[-1][-1:].isdigit():
            return [self._exponent()]
        elif tag in ("del", "s", "strike"):
            return [self._between("(struck out: ", ")")]
        elif tag in self._visitors or _BLOCK.fullmatch(tag):
            if self._literal:
                return [self._between("", "\n")]
            return [*self._region(tag, attributes), self._visitors.get(tag, self._block)(tag, attributes)]
        return []

    def _region(self, tag: str, attributes: Attributes) -> list[Visit]:
        role = attributes.get("role")
        if tag == "main" or role == "main":
            return [self._main()]
        named = _NAVIGATION.search(f"{attributes.get('id')} {attributes.get('class')}")
        aside = (tag == "aside" or named) and not self._in_main
        return [self._aside()] if aside or tag == "nav" or role in ("navigation", "search") else []

    def _write(self, text: str) -> None:
        self._pieces.append(text)
        if self._label is not None:
            self._label.append(text)
        elif not self._prose and self._blocks is not self._navigation:
            self._prose = any(map(str.isalnum, text))

    def _flush(self) -> None:
        if not self._pieces:
            return
        lines = (" ".join(line.split()) for line in "".join(self._pieces).split("\0"))
        self._pieces = []
        if self._label is not None:
            self._label.append(" ")
        if text := "\n".join(filter(None, lines)):
            menu = not self._prose and self._blocks is self._content and not self._literal
            (self._navigation if menu else self._blocks).append(self._prefix + text)
            self._prefix = ""

    def _between(self, before: str, after: str) -> Visit:
        self._write(before)
        yield
        self._write(after)

    def _exponent(self) -> Visit:
        """Keeps 10<sup>3</sup> from reading as 103."""
        self._write("^")
        yield

    def _block(self, *_: object) -> Visit:
        self._flush()
        yield
        self._flush()

    def _into(self, blocks: list[str]) -> Visit:
        self._flush()
        outer, self._blocks = self._blocks, blocks
        yield
        self._flush()
        self._blocks = outer

    def _aside(self) -> Visit:
        return self._into(self._navigation)

    def _main(self) -> Visit:
        self._flush()
        if not self._titled:  # then all before it was the site's banner
            self._navigation[:0] = self._content
            self._content.clear()
        outer, self._in_main, self._titled, self._prose = self._in_main, True, True, True
        yield from self._into(self._content)
        self._in_main = outer

    def _link(self, attributes: Attributes) -> Visit:
        target = attributes.get("href")
        if target is None or self._label is not None:
            yield
            return
        pieces, start = self._pieces, len(self._pieces)
        written: list[str] = []
        self._label = written
        yield
        self._label = None
        label = " ".join("".join(written).replace("\0", " ").split())
        if "#" in target and label.translate(_INVISIBLE) in ("¶", "#", "§", "🔗", ""):
            del pieces[start:]
            return
        if target.lower().startswith(("mailto:", "tel:")):
            address = unquote(target.partition(":")[2].partition("?")[0])
            digits = target[0] in "tT" and len(re.findall(r"\d", label)) > 5
            if address.lower() not in label.lower() and not digits:
                self._write(f" ({address})" if label else f" {address} ")
        label = label or attributes.get("aria-label") or attributes.get("title") or ""
        if label and (url := absolute(target, self._base)):
            self.links[Link(label, url)] = None

    def _heading(self, tag: str, _: Attributes) -> Visit:
        self._flush()
        if tag != "dt" and self._blocks is not self._navigation:
            self._level, self._prose = int(tag[1]), True
            self._titled |= tag == "h1"
        self._prefix, self._literal = "#" * (min(self._level, 6) if tag == "dt" else int(tag[1])) + " ", True
        yield
        self._flush()
        self._prefix, self._literal = "", False

    def _definitions(self, *_: object) -> Visit:
        self._flush()
        outer, start = self._level, len(self._blocks)
        self._level += 1
        yield from self._block()
        self._level = outer
        terms = self._blocks[start:] if len(self._blocks) - start <= MAX_CONTENTS else []
        if terms and all(term.startswith("#") for term in terms):  # none of them is defined
            self._blocks[start:] = ["-" + term.lstrip("#") for term in terms]

    def _code(self, *_: object) -> Visit:
        self._flush()
        self._literal = True
        yield
        code, self._pieces, self._literal = "".join(self._pieces).strip("\n").rstrip(), [], False
        if code:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
            self._blocks.append(f"{fence}\n{code}\n{fence}")

    def _list(self, tag: str, attributes: Attributes) -> Visit:
        self._lists.append(_number(attributes.get("start")) if tag == "ol" else None)
        yield from self._block()
        self._lists.pop()

    def _item(self, *_: object) -> Visit:
        self._flush()
        number = self._lists[-1] if self._lists else None
        if number is not None:
            self._lists[-1] = number + 1
        self._prefix = "  " * min(len(self._lists) - 1, 8) + ("- " if number is None else f"{number}. ")
        yield
        self._flush()
        self._prefix = ""

    def _table(self, *_: object) -> Visit:
        self._flush()
        self._tables.append([])
        yield
        self._flush()
        self._blocks += table_blocks(self._tables.pop())

    def _row(self, *_: object) -> Visit:
        if self._tables:
            self._tables[-1].append([])
        yield

    def _cell(self, tag: str, attributes: Attributes) -> Visit:
        cell = Cell(tag == "th", _number(attributes.get("colspan")), _number(attributes.get("rowspan")))
        if not (self._tables and self._tables[-1]):  # as in MathML, where these names mean nothing
            return self._block()
        self._tables[-1][-1].append(cell)
        return self._into(cell.blocks)
