"""JSON, feeds and other XML, as lines that each make sense alone. Malformed input gives None."""

import json
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from aioverlay.core.page import Link, Page
from aioverlay.sources.urls import absolute, is_web

MAX_PATH = 6  # keys shown before a value
MAX_KEY = 80
MAX_RECORD = 500  # characters of an object that stay on one line


def read_json(text: str) -> Page | None:
    try:
        lines = list(_lines(json.loads(text, parse_float=str, parse_int=str), ()))
    except (ValueError, RecursionError):
        return None
    return Page(text="\n".join(lines)) if lines else None


def _lines(value: Any, path: tuple[str, ...]) -> Iterator[str]:
    place = " > ".join(key[:MAX_KEY] for key in path[-MAX_PATH:])
    lead = f"- {place}: " if place else "- "
    if (plain := _plain(value)) is not None:
        yield lead + plain
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _lines(item, (*path[:-1], f"{path[-1] if path else 'item'} {number}"))
    else:
        fields = {key: plain for key, item in value.items() if (plain := _plain(item)) is not None}
        record = "; ".join(f"{key}: {plain}" for key, plain in fields.items())
        together = path and 0 < len(record) <= MAX_RECORD
        if together:
            yield lead + record
        for key, item in value.items():
            if not (together and key in fields):
                yield from _lines(item, (*path, key))


def _plain(value: Any) -> str | None:
    """A value, or a list of them, that has no inner structure."""
    items = value if isinstance(value, list) else [value]
    if not value and isinstance(value, list | dict):
        return "none"
    if any(isinstance(item, list | dict) for item in items):
        return None
    return ", ".join(" ".join(item.split()) if isinstance(item, str) else json.dumps(item) for item in items)


def read_xml(source: bytes | str, url: str) -> Page | None:
    try:
        root = ElementTree.fromstring(source)
        if _name(root.tag) in ("rss", "feed", "RDF"):
            return _feed(root, url)
        return Page(text="\n".join(_lines(_value(root), (_name(root.tag),))))
    except (ElementTree.ParseError, ValueError, LookupError, RecursionError):
        return None


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]


def _value(element: Element) -> Any:
    """The element as JSON would have it."""
    mixed = any((text or "").strip() for text in (element.text, *(child.tail for child in element)))
    groups: dict[str, list[Any]] = {_name(key): [value] for key, value in element.attrib.items()}
    if mixed:
        text = "".join(element.itertext())
        if not groups:
            return text
        groups["text"] = [text]
    else:
        for child in element:
            groups.setdefault(_name(child.tag), []).append(_value(child))
    return {key: values[0] if len(values) == 1 else values for key, values in groups.items()}


def _feed(root: Element, url: str) -> Page:
    from aioverlay.sources.html import html_page

    title = _field(root, "channel/{*}title", "title")
    blocks, links = [f"# {title}" if title else ""], []
    for entry in (element for element in root.iter() if _name(element.tag) in ("item", "entry")):
        heading, date = (
            " ".join(_field(entry, "title").split()),
            _field(entry, "pubDate", "published", "updated", "date"),
        )
        author = _field(entry, "author/{*}name", "creator", "author")
        body = html_page(_field(entry, "encoded", "content", "description", "summary"), url)
        blocks += [f"## {heading or 'Untitled'}", ", ".join(filter(None, (author, date))), body.text]
        targets = (link for link in entry.iterfind("{*}link") if link.get("rel", "alternate") == "alternate")
        addresses = (absolute(link.get("href") or link.text or "", url) for link in targets)
        links += [*(Link(heading, address) for address in addresses if is_web(address)), *body.links]
    return Page(url, title, "\n\n".join(filter(None, blocks)), tuple(links))


def _field(parent: Element, *paths: str) -> str:
    found = (element for path in paths for element in parent.iterfind("{*}" + path))
    return next(filter(None, ("".join(element.itertext()).strip() for element in found)), "")
