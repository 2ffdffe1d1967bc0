"""Feeds as articles, and other XML as lines that each make sense alone. What is malformed is read as text."""

import re
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from aioverlay.core.page import Link, Page
from aioverlay.sources.formats import markdown
from aioverlay.sources.formats.file import File
from aioverlay.sources.formats.json import lines
from aioverlay.sources.urls import absolute, is_web

_ENCODING = re.compile(rb"\s*<\?xml[^<>]+encoding\s*=\s*[\"'](?!utf-16)([\w-]+)", re.I)


def read(file: File) -> Page:
    declared = _ENCODING.match(file.data, 0, 200)
    try:
        root = ElementTree.fromstring(file.text(declared[1].decode() if declared else None).lstrip())
        if _name(root.tag) in ("rss", "feed", "RDF"):
            return _feed(root, file.url)
        return Page(text="\n".join(lines(_value(root), (_name(root.tag),))))
    except (ElementTree.ParseError, ValueError, RecursionError):
        return markdown.read(file)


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
    from aioverlay.sources.formats.html import html_page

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
