"""HTML as Markdown: all that a reader would see, with the main content first and the clutter after it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from aioverlay.core.errors import InputError
from aioverlay.core.page import Page
from aioverlay.sources.formats.file import File
from aioverlay.sources.formats.html.blocks import markdown
from aioverlay.sources.formats.html.content import split
from aioverlay.sources.formats.html.css import on_screen
from aioverlay.sources.formats.html.metadata import Metadata
from aioverlay.sources.formats.html.styles import Styles
from aioverlay.sources.formats.html.writer import Writer
from aioverlay.sources.urls import absolute

MAX_TAGS = 2_000_000
MAX_DEPTH = 20_000  # parsing takes time in the square of the depth
MAX_UNCLOSED = 8  # formatting tags of one name
MAX_LINKS = 500  # <link> elements that may be style sheets
MAX_SHELL_CHARS = 200
MAX_WRAPPERS = 8
WRAPPED_SHARE = 0.6
CLUTTER_HEADING = "# Navigation"

_META_CHARSET = re.compile(rb"<meta[^<>]+charset\s*=\s*[\"']?(?!utf-16)([\w-]+)", re.I)
_LINK = re.compile(r"<link\s[^<>]*>", re.I)
_SELF_CLOSING = re.compile(r"<(?!br\b)([\w:]++)([^<>]*)/>")
_NESTING = re.compile(r"<(/?)(?:div|span|section|article|blockquote|table|[uod]l|b|i|em|font)[\s>]", re.I)
_FORMATTING = re.compile(r"<(/?)(b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s>/])", re.I)
_PLACEHOLDER = re.compile(r"\bloading\b|javascript|please wait|just a moment", re.I)


def read(file: File) -> Page:
    """A page as it was served or saved."""
    name, markup = file.name, with_style_sheets(_markup(file), file.style_sheets.get)
    tree = _parse(markup, name, markup.startswith("<?xml") or file.extension == "xhtml" or "xml" in file.media_type)
    page = _convert(tree, name, file.url)
    if len(page.text) >= MAX_SHELL_CHARS or not tree.css_first("script"):
        return page
    wrappers = _wrappers(tree)
    has_unseen_heading = wrappers and wrappers[0].css_first("h1, main") and not re.search("^#+ ", page.main_text, re.M)
    if has_unseen_heading or _is_shell(page, tree):
        page = _convert(tree, name, file.url, shown=wrappers)
    if _is_shell(page, tree):
        raise InputError(f"{name} is an empty shell that scripts fill in. Open it in Chrome and use --browser.")
    return page


def _markup(file: File) -> str:
    meta = _META_CHARSET.search(file.data, 0, 8192)
    return file.text(meta[1].decode() if meta else None)


def _is_shell(page: Page, tree: LexborHTMLParser) -> bool:
    mount = tree.css_first("#root, #app, #__next, #__nuxt, app-root")
    is_waiting = not page.text or _PLACEHOLDER.search(page.text) or (mount and not mount.text(strip=True))
    return len(page.text) < MAX_SHELL_CHARS and bool(is_waiting)


def _wrappers(tree: LexborHTMLParser) -> list[LexborNode]:
    """The nested elements that each hold most of the text. Some pages hide one until their scripts have run."""

    def size(node: LexborNode) -> int:
        return len(node.text(strip=True)) - sum(len(code.text(strip=True)) for code in node.css("script, style"))

    found, outer = list[LexborNode](), tree.body
    enough = WRAPPED_SHARE * size(outer) if outer else 0
    while outer and len(found) < MAX_WRAPPERS:
        boxes = (child for child in outer.iter() if child.tag in ("div", "main", "section", "article"))
        if outer := next((box for box in boxes if size(box) > enough), None):
            found.append(outer)
    return found


def html_page(markup: str, url: str, *, name: str = "The page", whole: bool = False, is_xml: bool = False) -> Page:
    """Whatever the markup holds, even nothing. With `whole`, as for a book or a letter, nothing counts as clutter."""
    return _convert(_parse(markup, name, is_xml), name, url, whole)


def linked_style_sheets(file: File) -> list[str]:
    """The `href` of each."""
    return list(dict.fromkeys(filter(None, map(_sheet_href, _LINK.findall(_markup(file))[:MAX_LINKS]))))


def with_style_sheets(markup: str, sheet: Callable[[str], str | None]) -> str:
    """Puts each linked style sheet in its link's place. `sheet` gives its text by its `href`, if that is at hand."""
    used: set[str] = set()

    def inline(link: re.Match[str]) -> str:
        if not (href := _sheet_href(link[0])) or href in used or not (text := sheet(href)):
            return link[0]
        used.add(href)
        return f"<style>{text.replace('<', ' ')}</style>"

    return _LINK.sub(inline, markup, MAX_LINKS)


def _sheet_href(link: str) -> str | None:
    if "stylesheet" not in link.lower():
        return None
    node = LexborHTMLParser(link).css_first("link[rel~=stylesheet i]:not([rel~=alternate i], [disabled])")
    return node.attributes.get("href") if node and on_screen(node.attributes.get("media") or "") else None


def _parse(markup: str, name: str, is_xml: bool) -> LexborHTMLParser:
    if markup.count("<") > MAX_TAGS:
        raise InputError(f"{name} has more than the limit of {MAX_TAGS:,} tags.")
    if is_xml:  # An HTML parser takes <title/> or <a/> as opening an element that never closes.
        markup = _SELF_CLOSING.sub(r"<\1\2></\1>", markup)
    if max(accumulate(-1 if end else 1 for end in _NESTING.findall(markup)), default=0) > MAX_DEPTH:
        raise InputError(f"{name} nests its elements deeper than the limit of {MAX_DEPTH:,}.")
    return LexborHTMLParser(_without_unclosed_formatting(markup))


def _without_unclosed_formatting(markup: str) -> str:
    """A parser copies every unclosed <font> or <b> into each later paragraph. It does not copy a <span>."""
    depths: Counter[str] = Counter()
    unclosed = set()
    for end, tag in _FORMATTING.findall(markup):
        tag = tag.lower()
        depths[tag] = max(0, depths[tag] + (-1 if end else 1))
        if depths[tag] > MAX_UNCLOSED:
            unclosed.add(tag)
    if not unclosed:
        return markup
    return _FORMATTING.sub(lambda tag: f"<{tag[1]}span" if tag[2].lower() in unclosed else tag[0], markup)


def _convert(
    tree: LexborHTMLParser, name: str, url: str, whole: bool = False, shown: Sequence[LexborNode] = ()
) -> Page:
    base = tree.css_first("base[href]")
    writer = Writer(absolute(base.attributes["href"] or "", url) if base else url, Styles(tree, name, shown))
    if tree.body:
        writer.walk(tree.body)
    metadata = Metadata(tree)
    title = metadata.title or next((block.words for block in writer.blocks if block.level == 1), "")
    if whole:
        return Page(url, title, markdown(writer.blocks), tuple(writer.links))
    content, clutter = split(writer.blocks, writer.regions, f"{title} {metadata.headline}", metadata.is_article)
    text = markdown(metadata.added_to(content))
    if not clutter:
        return Page(url, title, text, tuple(writer.links))
    everything = f"{text}\n\n{CLUTTER_HEADING}\n\n{markdown(clutter)}"
    return Page(url, title, everything, tuple(writer.links), clutter_at=len(text))
