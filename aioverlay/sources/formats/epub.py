"""An EPUB book: its chapters in reading order."""

import posixpath
import re
from urllib.parse import unquote
from xml.etree import ElementTree

from aioverlay.core.errors import InputError
from aioverlay.core.page import Page
from aioverlay.sources.formats.archive import unpack
from aioverlay.sources.formats.file import File, decode
from aioverlay.sources.formats.html import MAX_TAGS, html_page, with_style_sheets
from aioverlay.sources.urls import is_web


def read(file: File) -> Page:
    parts = unpack(file, MAX_TAGS)
    container = ElementTree.fromstring(parts["META-INF/container.xml"])
    index = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    package = ElementTree.fromstring(parts[index])
    paths = {item.get("id"): _beside(index, item.attrib["href"]) for item in package.iterfind(".//{*}item")}
    chapters = dict.fromkeys(paths.get(item.get("idref"), "") for item in package.iterfind(".//{*}itemref"))
    if "META-INF/encryption.xml" in parts and not any(map(parts.get, chapters)):
        raise InputError(f"{file.name} is locked by its seller (DRM), and cannot be read.")
    pages = [_chapter(parts, path, file.name) for path in chapters if parts.get(path)]
    title = " ".join(package.findtext(".//{*}title", "").split())
    authors = ", ".join(" ".join(author.text.split()) for author in package.iterfind(".//{*}creator") if author.text)
    blocks = [title and f"# {title}", authors and f"By {authors}", *(page.text for page in pages)]
    links = dict.fromkeys(link for page in pages for link in page.links if is_web(link.url))
    return Page(title=title, text="\n\n".join(filter(None, blocks)), links=tuple(links))


def _chapter(parts: dict[str, bytes], path: str, name: str) -> Page:
    markup = with_style_sheets(decode(parts[path]), lambda href: decode(parts.get(_beside(path, href), b"")))
    return html_page(markup, "", name=name, whole=True, is_xml=True)


def _beside(path: str, href: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(re.sub("#.*", "", href))))
