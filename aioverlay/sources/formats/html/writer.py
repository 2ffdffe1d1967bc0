"""Walks a page, and writes what a reader would see as blocks of Markdown."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from aioverlay.core.page import Link
from aioverlay.sources.formats.html import notation
from aioverlay.sources.formats.html.blocks import Block, Region
from aioverlay.sources.formats.html.inline import BREAK, Line, one_line, visible
from aioverlay.sources.formats.html.styles import Attributes, Look, Style, Styles, is_hidden
from aioverlay.sources.formats.html.tables import MAX_CELL_BLOCKS, Cell, table_blocks
from aioverlay.sources.formats.markdown import code_block
from aioverlay.sources.urls import absolute

MAX_CONTENTS = 500  # terms of a definition list that may be a table of contents
MAX_ALT = 200  # characters that may stand for a picture
MAX_ICON_NAME = 40
MAX_BUTTON = 30  # a longer label is content, such as a question that unfolds its answer

Visit = Iterator[None]  # yields once, where the element's children belong

_UNSEEN = re.compile(
    "-.*|script|style|template|noscript|noembed|noframes|iframe|object|canvas|video|audio|datalist|rp|title"
    "|annotation(?:-xml)?|mphantom"
)
_BLOCK = re.compile(
    "p|div|section|article|main|header|footer|nav|aside|address|blockquote|figure|figcaption|form|fieldset|legend"
    "|details|summary|dialog|dd|hr|center|caption|hgroup|search"
)
_BOX = re.compile("span|a|time|small|data|cite|.*-.*")  # inline elements that style sheets often set apart
_LIST_KINDS = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_LIST_KINDS |= {"lower-roman": "i", "upper-roman": "I"}


@dataclass(slots=True)
class _Element:
    node: LexborNode
    tag: str
    attributes: Attributes
    style: Style
    look: Look

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""

    def number(self, name: str, default: int = 1) -> int:
        return int(value) if re.fullmatch(r"-?[0-9]{1,8}", value := self.get(name).strip()) else default


@dataclass
class _Numbering:
    next: int
    step: int
    kind: str


class Writer:
    """After `walk`, holds the page's blocks, the regions that they are in (outermost first), and its links."""

    def __init__(self, base: str, styles: Styles) -> None:
        self.blocks: list[Block] = []
        self.regions = [Region("body", "", "", "", None, 0)]
        self.links: dict[Link, None] = {}
        self._base, self._styles = base, styles
        self._region = self.regions[0]
        self._line = Line()
        self._label: list[str] | None = None  # of the link being written
        self._prefix = ""
        self._literal = False  # in a heading or code, which nothing splits
        self._leads_away = self._acts = False  # whether the open link goes to another page, or only runs a script
        self._struck = False
        self._in_code = self._in_button = 0
        self._lists: list[_Numbering | None] = []
        self._tables: list[list[list[Cell]]] = []
        self._formulas: list[list[str]] = []  # the children's text, for each open MathML element
        self._level = 1
        self._block_visitors: dict[str, Callable[[_Element], Visit]] = {
            **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "dt"), self._heading),
            **dict.fromkeys(("ul", "ol", "menu"), self._list),
            **dict.fromkeys(("td", "th"), self._cell),
            **{"li": self._item, "dl": self._definitions, "pre": self._code, "table": self._table, "tr": self._row},
        }
        self._inline_visitors: dict[str, Callable[[_Element], Visit]] = {
            **dict.fromkeys(("sup", "sub"), self._script),
            **dict.fromkeys(("label", "textarea", "option", "rt"), self._spaced),
            **{"a": self._link, "button": self._button, "code": self._inline_code, "math": self._formula},
        }

    def walk(self, root: LexborNode) -> None:
        """Depth first, on a stack of our own, so that no page is too deep."""
        stack: list[tuple[LexborNode, Look, list[Visit]]] = []
        node, look = root.first_child, self._styles.page
        while node is not None or stack:
            if node is None:
                node, look, visits = stack.pop()
                for visit in reversed(visits):
                    next(visit, None)
            elif (tag := node.tag or "-") == "-text":
                self._write(node.text_content or "" if look.legible else " ")
            elif (element := self._seen(node, tag, look)) and not self._write_whole(element):
                visits = self._visits(element)
                for visit in visits:
                    next(visit)
                stack.append((node, look, visits))
                node, look = node.first_child, element.look
                continue
            node = node.next
        self._flush()
        self._region.end = len(self.blocks)

    def _seen(self, node: LexborNode, tag: str, outer: Look) -> _Element | None:
        if _UNSEEN.fullmatch(tag):
            return None
        attributes = node.attributes
        # These libraries draw a formula in pieces, and keep it whole in MathML that they hide.
        if (tag == "mjx-container" or attributes.get("class") == "katex") and (math := node.css_first("math")):
            for child in list(node.iter()):
                if child.attributes.get("aria-hidden") == "true":
                    child.attrs["hidden"] = ""
            node.insert_child(math.clone())
            math.attrs["hidden"] = ""
        style = self._styles.of(node, attributes)
        if node.mem_id in self._styles.shown:
            style = {key: value for key, value in style.items() if key != "visibility"}
        elif is_hidden(tag, attributes, style):
            return None
        return _Element(node, tag, attributes, style, self._styles.look(style, outer))

    def _write_whole(self, element: _Element) -> bool:
        """Writes an element whose children are not to be walked, if it is one."""
        tag, node = element.tag, element.node
        if tag == "br":
            self._write("\n" if self._literal else BREAK)
        elif tag == "select":
            chosen = node.css("option[selected]") or (
                [] if "multiple" in element.attributes else node.css("option")[:1]
            )
            self._write(f" {', '.join(option.text() for option in chosen)} " if element.look.legible else "")
        elif tag == "img":
            is_seen = element.look.visible and min(element.number("width", 2), element.number("height", 2)) > 1
            if is_seen and (alt := one_line(element.get("alt"))[:MAX_ALT]):
                bare = self._label is not None or self._tables or self._literal
                self._write(f" {alt} " if bare else f" (image: {alt}) ")
        elif tag == "svg" or ("aria-label" in element.attributes and _is_icon(element)):
            title = node.css_first("title")
            name = one_line(element.get("aria-label") or (title.text() if title else ""))
            is_decoration = element.get("aria-hidden") == "true" or self._label is not None or self._in_button
            if element.look.visible and len(name) <= MAX_ICON_NAME and (self._tables or not is_decoration):
                self._write(f" {name} ")
        else:
            return False
        return True

    def _visits(self, element: _Element) -> list[Visit]:
        tag, display = element.tag, element.style.get("display", "")
        if self._formulas:
            return [self._formula(element)]
        visits = []
        if tag in self._block_visitors or _BLOCK.fullmatch(tag):
            if self._literal:
                visits.append(self._between("", "\n"))
            else:
                visits += [self._enclose(element), self._block_visitors.get(tag, self._block)(element)]
        elif display.startswith(("block", "flex", "grid", "inline-", "table")) and not self._in_code:
            visits.append(self._spaced(element))
        elif _BOX.fullmatch(tag) and not self._in_code and element.attributes.keys().isdisjoint(("style", "lang")):
            visits.append(self._box())  # Word processors split words at will, into spans with those attributes.
        if tag in self._inline_visitors:
            visits.append(self._inline_visitors[tag](element))
        if tag in ("del", "s", "strike") or "line-through" in element.style.get("text-decoration", ""):
            visits.append(self._struck_out())
        return visits

    def _write(self, text: str) -> None:
        if not (text := visible(text)):
            return
        line = self._line
        if letters := len(text.strip()):
            if self._struck and not line.is_struck:
                line.write(" (struck out: ")
                line.is_struck = True
            line.letters += letters
            line.in_buttons += letters if self._in_button or self._acts else 0
            if self._label is not None or self._in_button:
                line.linked += letters
                line.leads_away |= self._leads_away
        line.write(text)
        if self._label is not None:
            self._label.append(text)

    def _flush(self) -> None:
        line = self._line
        if not line.pieces:
            return
        line.end_strike()
        self._line = Line()
        if self._label is not None:
            self._label.append(" ")
        if text := line.text():
            level, letters = self._prefix.count("#"), line.letters or 1
            is_label = not self._prefix and not re.search(r"\d|\?$", text)
            is_button = line.in_buttons == letters <= MAX_BUTTON and is_label
            self.blocks.append(Block(self._prefix + text, line.linked / letters, level, line.leads_away, is_button))
            self._prefix = ""

    def _between(self, before: str, after: str) -> Visit:
        self._write(before)
        yield
        self._write(after)

    def _spaced(self, _: _Element) -> Visit:
        return self._between(" ", " ")

    def _box(self) -> Visit:
        self._line.opened = True
        yield
        self._line.closed = True

    def _struck_out(self) -> Visit:
        outer, self._struck = self._struck, True
        yield
        self._struck = outer
        if not outer:
            self._line.end_strike()

    def _button(self, element: _Element) -> Visit:
        self._in_button += 1
        yield from self._spaced(element)
        self._in_button -= 1

    def _inline_code(self, _: _Element) -> Visit:
        self._in_code += 1
        yield
        self._in_code -= 1

    def _script(self, element: _Element) -> Visit:
        line, start, linked = self._line, len(self._line.pieces), self._line.linked
        yield
        if line is self._line and (text := line.cut(start)):
            if element.tag == "sup":
                line.pieces.append(notation.raised(line.ending(), text, line.linked > linked))
            else:
                line.pieces.append(notation.lowered(line.ending(), text))

    def _formula(self, element: _Element) -> Visit:
        start = len(self._line.pieces)
        self._formulas.append([])
        yield
        parts, own = self._formulas.pop(), one_line(self._line.cut(start))
        text = notation.formula(element.tag, [*parts, own] if own else parts)
        if self._formulas:
            self._formulas[-1].append(text)
        elif text:
            self._line.pieces.append(f" {text}" if self._line.ending()[-1:].isalnum() else text)

    def _link(self, element: _Element) -> Visit:
        target = element.attributes.get("href")
        if target is None or self._label is not None:
            yield
            return
        line, start = self._line, len(self._line.pieces)
        if line.ended_link == start and not self._in_code and line.ending()[-1:].isalnum():
            line.write(" ")
        is_contact = target.lower().startswith(("mailto:", "tel:"))
        written: list[str] = []
        linked, self._label, self._leads_away = line.linked, written, "#" not in target and not is_contact
        self._acts = target.endswith("#") or target.startswith("javascript:") or element.get("role") == "button"
        yield
        self._label, self._leads_away, self._acts = None, False, False
        self._line.ended_link = len(self._line.pieces)
        label = one_line("".join(written))
        if "#" in target and label in ("¶", "#", "§", "🔗", ""):
            line.cut(start)
            return
        if is_contact:
            line.linked = linked
            address = unquote(target.partition(":")[2].partition("?")[0])[:MAX_ALT]
            digits = target[0] in "tT" and len(re.findall(r"\d", label)) > 5
            if address.lower() not in label.lower() and not digits and element.look.legible:
                self._write(f" ({address})" if label else f" {address} ")
        if not label and element.look.visible:
            icon = element.node.css_first("svg > title")
            label = (element.get("aria-label") or element.get("title") or (icon.text() if icon else ""))[:MAX_ALT]
        if label and (url := absolute(target, self._base)):
            self.links[Link(label, url)] = None

    def _enclose(self, element: _Element) -> Visit:
        self._flush()
        outer, get = self._region, element.get
        self._region = Region(element.tag, get("role"), get("id"), get("class"), outer, len(self.blocks))
        self.regions.append(self._region)
        yield
        self._flush()
        self._region.end = len(self.blocks)
        if self._region.start == self._region.end:
            self.regions.pop()
        self._region = outer

    def _block(self, _: _Element) -> Visit:
        yield

    def _heading(self, element: _Element) -> Visit:
        if element.tag != "dt":
            self._level = int(element.tag[1])
        self._prefix, self._literal = "#" * min(self._level, 6) + " ", True
        yield
        self._flush()
        self._prefix, self._literal = "", False

    def _definitions(self, _: _Element) -> Visit:
        outer, start = self._level, len(self.blocks)
        self._level += 1
        yield
        self._flush()
        self._level = outer
        terms = self.blocks[start:] if len(self.blocks) - start <= MAX_CONTENTS else []
        if all(term.level for term in terms):  # none of them is defined
            for term in terms:
                term.text, term.level = "-" + term.text.lstrip("#"), 0

    def _code(self, element: _Element) -> Visit:
        self._literal = True
        yield from self._inline_code(element)
        code, self._line, self._literal = self._line.cut(0).strip("\n").rstrip(), Line(), False
        if code:
            self.blocks.append(Block(code_block(code), is_data=True))

    def _list(self, element: _Element) -> Visit:
        kind = _LIST_KINDS.get(element.style.get("list-style", ""), element.get("type"))
        if element.tag != "ol":
            self._lists.append(None)
        elif "reversed" in element.attributes:
            count = sum(child.tag == "li" for child in element.node.iter())
            self._lists.append(_Numbering(element.number("start", count), -1, kind))
        else:
            self._lists.append(_Numbering(element.number("start"), 1, kind))
        yield
        self._lists.pop()

    def _item(self, element: _Element) -> Visit:
        mark = "-"
        if numbering := self._lists[-1] if self._lists else None:
            number = element.number("value", numbering.next)
            mark, numbering.next = f"{notation.numeral(number, numbering.kind)}.", number + numbering.step
        self._prefix = "  " * min(len(self._lists) - 1, 8) + f"{mark} "
        yield
        self._flush()
        self._prefix = ""

    def _table(self, _: _Element) -> Visit:
        start, regions = len(self.blocks), len(self.regions)
        self._tables.append([])
        yield
        self._flush()
        rows = self._tables.pop()
        if (texts := table_blocks(rows)) is None:
            return
        cells = self.blocks[start:]
        linked = sum(block.linked * block.size for block in cells) / sum(block.size for block in cells)
        caption = cells[: min(cell.start for row in rows for cell in row) - start]
        after = cells[max(cell.start + len(cell.blocks) for row in rows for cell in row) - start :]
        self.blocks[start:] = [*caption, *after, *(Block(text, linked, is_data=True) for text in texts)]
        del self.regions[regions:]

    def _row(self, _: _Element) -> Visit:
        if self._tables:
            self._tables[-1].append([])
        yield

    def _cell(self, element: _Element) -> Visit:
        start = len(self.blocks)
        yield
        self._flush()
        if self._tables and self._tables[-1]:
            texts = [block.text for block in self.blocks[start : start + MAX_CELL_BLOCKS]]
            cell = Cell(element.tag == "th", element.number("colspan"), element.number("rowspan"), start, texts)
            self._tables[-1][-1].append(cell)


def _is_icon(element: _Element) -> bool:
    """A picture that a font or a style sheet draws."""
    return element.tag in ("i", "span") and (element.get("role") == "img" or element.node.first_child is None)
