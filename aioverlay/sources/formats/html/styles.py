"""How each element looks, as far as its styles tell without a layout. reader.js asks the browser instead."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from aioverlay.core.errors import InputError
from aioverlay.sources.formats.html import css
from aioverlay.sources.formats.html.css import Colour, pixels

MAX_MATCHES = 200_000_000  # selectors times elements
MIN_FONT_PIXELS = 4
MIN_OPACITY = 0.1
MIN_CONTRAST = 12  # of 255, in the channel that differs most
OFF_SCREEN_PIXELS = 999

Attributes = dict[str, str | None]
Style = dict[str, str]

_PROPERTY = re.compile(
    r"--.*|display|(?:content-)?visibility|opacity|filter|font(?:-size)?|(?:-webkit-text-fill-)?color|position|left|top"
    r"|right|bottom|margin-(?:left|top)|text-(?:indent|shadow|decoration(?:-line)?)|clip(?:-path)?|transform|scale"
    r"|(?:max-)?(?:width|height)|overflow(?:-[xy])?|background(?:-color|-image)?|animation(?:-name)?|transition"
    r"|padding(?:-top|-bottom)?|list-style(?:-type)?"
)
_SAME_AS = {
    "background-color": "background",
    "text-decoration-line": "text-decoration",
    "list-style-type": "list-style",
    "animation-name": "animation",
    "overflow-y": "overflow",
    **dict.fromkeys(("padding-top", "padding-bottom"), "padding"),
}
# What these classes mean wherever they are used, for a page whose style sheets are not at hand.
_CONVENTIONS = """.sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .element-invisible,
    .hidden:not([class*=":"]), .d-none:not([class*="-block"]):not([class*="-flex"]):not([class*="-inline"])
    { display: none } .line-through, .text-decoration-line-through { text-decoration: line-through }"""
_NAME = re.compile(r"[.#](?:[\w-]|\\[^0-9a-fA-F])++(?!\\)")
_PSEUDO_ELEMENT = re.compile(r"::|(?<!\\):(?:before|after|first-l)")
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,([^()]*))?\)")
_SHRUNK = re.compile(r"scale[xy]?\(\s*0?\.?0+\s*[,)]|(?:inset\(\s*(?:[5-9]\d|100)%|circle\(\s*0(?:px|%)?)\s*\)")


class Look(NamedTuple):
    """What an element's text inherits. A colour is None when it is not known."""

    visible: bool = True
    font_pixels: float = 16
    ink: Colour | None = None
    paper: Colour | None = None
    legible: bool = True


class Styles:
    """The cascade of a page's <style> elements and style attributes."""

    def __init__(self, tree: LexborHTMLParser, name: str, shown: Sequence[LexborNode] = ()) -> None:
        self.shown = {node.mem_id for node in (*shown, *_panels(tree))}  # whatever their own styles say
        self._declared: dict[int, Style] = {}
        self._important: dict[int, Style] = {}
        nodes = tree.css("style:not(noscript *)")
        sheets = [node.text() for node in nodes if css.on_screen(node.attributes.get("media") or "")]
        self._complete = not tree.css_first("link[rel~=stylesheet]") and not any("@import" in text for text in sheets)
        self._cascade(tree, sheets, name)
        roots = [node for node in (tree.root, tree.body) if node]
        self._variables = {k: v for node in roots for k, v in self._declared.get(node.mem_id, {}).items()}
        self.page = Look(ink=(0, 0, 0, 1), paper=(255, 255, 255, 1)) if self._complete else Look()
        for node in roots:  # Pages hide these until their scripts have run, so only their colours count.
            self.page = self.look(self.of(node, node.attributes), self.page)._replace(visible=True)
        if not self.page.legible:
            self.page = Look()

    def of(self, node: LexborNode, attributes: Attributes) -> Style:
        style = self._declared.get(node.mem_id, {})
        if not attributes.keys().isdisjoint(("color", "bgcolor", "background", "text")):
            names = {"color": "color", "text": "color", "bgcolor": "background", "background": "background-image"}
            style = {names[key]: value for key, value in attributes.items() if key in names and value} | style
        important = self._important.get(node.mem_id, {})
        if inline := attributes.get("style"):
            style, important = dict(style), dict(important)
            for _, text in css.rules(f"*{{{inline}}}"):
                for key, value, is_important in _understood(text):
                    (important if is_important else style)[key] = value
        if not style and not important:
            return style
        style = style | important

        def variable(use: re.Match[str]) -> str:
            return (style.get(use[1]) or self._variables.get(use[1]) or use[2] or "unknown").strip()[:100]

        known = ((key, value) for key, value in style.items() if not key.startswith("--"))
        return {key: (_VARIABLE.sub(variable, value) if "var(" in value else value).lower() for key, value in known}

    def look(self, style: Style, outer: Look) -> Look:
        if not style:
            return outer
        visible = {"hidden": False, "collapse": False, "visible": True}.get(style.get("visibility", ""), outer.visible)
        size = _font_pixels(style.get("font-size", ""), outer.font_pixels)
        stated = style.get("-webkit-text-fill-color") or style.get("color", "inherit")
        # A style sheet that is not at hand may paint any element, so then only an element's own colours are sure.
        around = outer if self._complete or not outer.legible else Look()
        ink = around.ink if stated in ("inherit", "currentcolor") else css.colour(stated)
        paper = _paper(style, around.paper)
        if ink and ink[3] < MIN_OPACITY and (paper is None and ("background" in style or "background-image" in style)):
            ink = None  # The letters are cut out of a gradient.
        faint = ink is not None and (
            ink[3] < MIN_OPACITY
            or (paper is not None and all(abs(a - b) < MIN_CONTRAST for a, b in zip(ink[:3], paper, strict=False)))
        )
        return Look(visible, size, ink, paper, visible and size >= MIN_FONT_PIXELS and not faint)

    def _cascade(self, tree: LexborHTMLParser, sheets: list[str], name: str) -> None:
        present = {f"#{node.id}" for node in tree.css("[id]")}
        present |= {f".{word}" for node in tree.css("[class]") for word in (node.attrs.get("class") or "").split()}
        matching = [rule for sheet in sheets for rule in _rules(sheet, present)]
        if matching and len(matching) * len(tree.css("*")) > MAX_MATCHES:
            raise InputError(f"{name} has too many style rules for its size. Open it in Chrome and use --browser.")
        matching.sort(key=lambda rule: css.specificity(rule[0]))
        for selector, declarations in (*_rules("" if self._complete else _CONVENTIONS, present), *matching):
            understood = [entry for text in declarations for entry in _understood(text)]
            with suppress(SelectolaxError):  # A browser too skips a selector that it does not know.
                for node in tree.css(selector) if understood else ():
                    for key, value, important in understood:
                        (self._important if important else self._declared).setdefault(node.mem_id, {})[key] = value


def _panels(tree: LexborHTMLParser) -> Iterator[LexborNode]:
    """What a reader unfolds with a click, as with <details>: the panels of tabs and accordions."""
    yield from tree.css("[role=tabpanel], .tab-content > .tab-pane, [aria-expanded=false] + *")
    keys = ("aria-controls", "data-target", "data-bs-target", "href")
    controls = tree.css("[aria-expanded], [data-toggle=collapse], [data-bs-toggle=collapse]")
    targets = {(control.attributes.get(key) or "").lstrip("#") for control in controls for key in keys} - {""}
    yield from (node for node in tree.css("[id]") if node.id in targets) if targets else ()


def _rules(sheet: str, present: set[str]) -> Iterator[tuple[str, list[str]]]:
    """Each selector that may match, with its declarations."""
    for selector_list, group in groupby(css.rules(sheet), key=lambda rule: rule[0]):
        declarations = [text for _, text in group]
        for selector in css.selectors(selector_list):
            needed = _NAME.findall(re.split(r"(?<!\\)[(\[]", selector, maxsplit=1)[0])
            if present.issuperset(map(css.unescaped, needed)) and not _PSEUDO_ELEMENT.search(selector):
                yield selector, declarations


def _understood(text: str) -> Iterator[tuple[str, str, bool]]:
    key, value, important = css.declaration(text)
    if key == "font":
        size = re.search(r"(?:^|\s)(0|[\d.]{1,9}[a-z%]+)(?=[\s/]|$)", value)
        yield "font-size", size[1] if size else "medium", important
    elif _PROPERTY.fullmatch(key):
        yield _SAME_AS.get(key, key), value, important


def _font_pixels(size: str, outer: float) -> float:
    if not size or size == "inherit":
        return outer
    if (stated := pixels(size)) is None:
        return 16
    return stated * (outer / 100 if size.endswith("%") else outer / 16 if re.search(r"\dem", size) else 1)


def _paper(style: Style, outer: Colour | None) -> Colour | None:
    if style.get("background-image", "none") != "none" or style.get("text-shadow", "none") != "none":
        return None
    stated = style.get("background", "none")
    paper = (0, 0, 0, 0) if stated in ("none", "inherit", "initial", "0 0") else css.colour(stated)
    if paper and not paper[3]:  # An element that is taken out of the flow may lie over a picture.
        return outer if style.get("position", "static") == "static" else None
    return paper if paper and paper[3] == 1 else None


def is_hidden(tag: str, attributes: Attributes, style: Style) -> bool:
    """Whether nothing in the element can be seen, whatever the styles of its children."""
    if attributes.get("hidden", "until-found") != "until-found" or (tag == "dialog" and "open" not in attributes):
        return True
    if not style:
        return False
    if style.get("display") == "none" or style.get("content-visibility") == "hidden":
        return True
    return _is_transparent(style) or _is_off_screen(style) or _has_no_room(style)


def _is_transparent(style: Style) -> bool:
    filtered = re.search(r"opacity\(([\d.%]+)\)", style.get("filter", ""))
    stated = filtered[1] if filtered else style.get("opacity", "1")
    opacity = pixels(stated)
    if opacity is None or opacity / (100 if stated.endswith("%") else 1) >= MIN_OPACITY:
        return False
    # What keeps its place in the flow and is set to move will fade in as the reader scrolls to it.
    moves = any(style.get(key, "none") != "none" for key in ("animation", "transition", "transform"))
    return not moves or style.get("position") in ("absolute", "fixed")


def _is_off_screen(style: Style) -> bool:
    positioned = style.get("position", "static") != "static"
    sides = ("left", "top", "right", "bottom") if positioned else ()
    offsets = [pixels(style[key]) or 0 for key in (*sides, "margin-left", "margin-top", "text-indent") if key in style]
    for moves in re.findall(r"translate\w*\(([^()]*)\)", style.get("transform", "")):
        offsets += [pixels(move.strip()) or 0 for move in moves.split(",")]
    return any(offset <= -OFF_SCREEN_PIXELS or offset >= 5 * OFF_SCREEN_PIXELS for offset in offsets)


def _has_no_room(style: Style) -> bool:
    if style.get("scale") == "0" or _SHRUNK.search(style.get("transform", "") + style.get("clip-path", "")):
        return True
    edges = [pixels(edge) for edge in re.findall(r"[\w.]+", style.get("clip", ""))[1:]]
    if edges and all(edge is not None and edge <= 1 for edge in edges):
        return True
    if style.get("overflow", style.get("overflow-x", "visible")) == "visible":
        return False
    # A box of no height gets its shape from its padding, as around a video.
    keys = (
        ("width", "max-width")
        if pixels(style.get("padding", "0")) != 0
        else ("width", "max-width", "height", "max-height")
    )
    return any((size := pixels(style.get(key, ""))) is not None and size <= 1 for key in keys)
