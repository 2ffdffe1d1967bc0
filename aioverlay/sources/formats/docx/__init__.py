"""A Word document, with its tracked changes accepted. Mammoth makes HTML of it, after we add what that passes over."""

import re
from dataclasses import replace
from html import escape
from typing import Any

import mammoth
from lxml import etree

from aioverlay.core.page import Page
from aioverlay.sources.formats.archive import repack, unpack
from aioverlay.sources.formats.docx.numbering import Numbering, W, value
from aioverlay.sources.formats.file import File
from aioverlay.sources.formats.html import html_page
from aioverlay.sources.formats.html.notation import formula
from aioverlay.sources.formats.html.styles import MIN_FONT_PIXELS

MAX_TAGS = 1_000_000
MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
STYLE_MAP = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"

_AS_MATHML = {"f": "mfrac", "sSup": "msup", "sSub": "msub", "sSubSup": "msubsup", "d": "mfenced"}
_AS_MATHML |= {"m": "mtable", "mr": "mtr", "eqArr": "mtable", "limLow": "munder", "limUpp": "mover"}
_PARSER = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}


def read(file: File) -> Page:
    parts = unpack(file, MAX_TAGS)
    numbering = Numbering(*(_parse(parts.get(f"word/{name}.xml") or b"<none/>") for name in ("numbering", "styles")))
    margins: dict[str, None] = {}
    diagrams = []
    for name, data in parts.items():
        if re.fullmatch(r"word/(?:document|footnotes|endnotes)\d*\.xml", name):
            parts[name] = etree.tostring(_prepared(_parse(data), numbering))
        elif re.fullmatch(r"word/(?:header|footer)\d*\.xml", name):
            paragraphs = _prepared(_parse(data), numbering).iter(f"{W}p")
            margins |= dict.fromkeys(text for p in paragraphs if re.search(r"[^\W\d]", text := _words(p)))
        elif re.fullmatch(r"word/diagrams/data\d*\.xml", name):
            labels = ("".join(p.itertext("{*}t")).strip() for p in _parse(data).iter("{*}p"))
            diagrams.append(f"<p>Diagram: {escape('; '.join(filter(None, labels)))}")
    no_pictures = mammoth.images.img_element(lambda _: {})
    options = {"style_map": STYLE_MAP, "convert_image": no_pictures, "include_embedded_style_map": False}
    markup = mammoth.convert_to_html(repack(parts), **options).value + "".join(diagrams)
    page = html_page(re.sub(r'<a href="#\w+-ref-\d+">↑</a>', "", markup), file.url, name=file.name, whole=True)
    if not margins:
        return page
    text = "\n\n".join([page.text, "# Headers and footers", *margins])
    return replace(page, text=text, clutter_at=len(page.text) or None)


def _parse(data: bytes) -> Any:
    return etree.fromstring(data, etree.XMLParser(**_PARSER))


def _prepared(root: Any, numbering: Numbering) -> Any:
    """Without hidden text, and with formulas and the numbers of clauses written out."""
    for properties in root.findall(f".//{W}r/{W}rPr"):
        is_tiny = (size := value(properties, "sz")).isdigit() and int(size) * 2 / 3 < MIN_FONT_PIXELS
        hiding = properties.find(f"{W}vanish")
        if (
            is_tiny
            or _is_white_on_white(properties, root)
            or (hiding is not None and hiding.get(f"{W}val") not in ("0", "false", "off"))
        ):
            properties.getparent().clear()
    etree.strip_tags(root, f"{MATH}oMathPara")
    for math in root.findall(f".//{MATH}oMath"):
        math.getparent().replace(math, _run(_formula(math)))
    for paragraph in root.findall(f".//{W}p"):
        if label := numbering.take_label(paragraph):
            paragraph.insert(1, _run(f"{label} "))
    return root


def _is_white_on_white(properties: Any, root: Any) -> bool:
    """Only in plain paragraphs, since a style, a table or a shape may bring its own background."""
    if value(properties, "color").upper() != "FFFFFF" or root.find(f"{W}background") is not None:
        return False
    paragraph = properties.getparent().getparent()
    if paragraph.getparent().tag != f"{W}body" or value(paragraph, "pPr/pStyle") or value(properties, "rStyle"):
        return False
    shades = (properties.find(f"{W}shd"), properties.find(f"{W}highlight"), paragraph.find(f"{W}pPr/{W}shd"))
    return all(shade is None for shade in shades)


def _run(text: str) -> Any:
    run = etree.Element(f"{W}r")
    etree.SubElement(run, f"{W}t").text = text
    return run


def _words(paragraph: Any) -> str:
    return " ".join("".join(node.text or " " for node in paragraph.iter(f"{W}t", f"{W}tab")).split())


def _formula(element: Any) -> str:
    tag = element.tag.rpartition("}")[2]
    if tag == "t":
        return str(element.text or "")
    parts = [_formula(child) for child in element if not child.tag.endswith("Pr")]
    if tag == "rad" and len(parts) == 2:  # the degree, and what is under the sign
        return formula("mroot", parts[::-1]) if parts[0] else formula("msqrt", parts[1:])
    if tag == "nary" and len(parts) == 3:  # a sum or an integral, with its bounds
        sign = element.find(f"{MATH}naryPr/{MATH}chr")
        return f"{'∫' if sign is None else sign.get(f'{MATH}val')}_({parts[0]})^({parts[1]}) {parts[2]}"
    return formula(_AS_MATHML.get(tag, "mrow"), parts)
