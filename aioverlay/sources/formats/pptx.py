"""A PowerPoint deck: each slide that is shown, with its tables, its charts' figures and the speaker's notes."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pptx import Presentation
from pptx.oxml import parse_xml
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture

from aioverlay.core.page import Page
from aioverlay.sources.formats.archive import repack, unpack
from aioverlay.sources.formats.file import File
from aioverlay.sources.formats.grid import Grid

MAX_TAGS = 2_000_000
MAX_POINTS = 10_000  # that a chart says it has


def read(file: File) -> Page:
    deck, grid, blocks, titles = Presentation(repack(unpack(file, MAX_TAGS))), Grid(file), [], []
    for number, slide in enumerate(deck.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            continue
        heading = slide.shapes.title
        titles.append(
            " ".join(heading.text_frame.text.split()) if heading is not None and heading.has_text_frame else ""
        )
        blocks.append(f"# Slide {number}: {titles[-1]}".removesuffix(": "))
        blocks += _blocks([shape for shape in slide.shapes if shape != heading], grid)
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            blocks.append(f"Speaker's notes: {' '.join(notes.text.split())}")
    return Page(title=titles[0] if titles else "", text="\n\n".join(filter(None, blocks)))


def _blocks(shapes: list[Any], grid: Grid) -> Iterator[str]:
    """From the top of the slide down."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if shape.element.xpath("*/p:cNvPr[@hidden='1']"):
            continue
        if isinstance(shape, GroupShape):
            yield from _blocks(list(shape.shapes), grid)
        elif isinstance(shape, Picture):
            yield "".join(
                f"(image: {' '.join(text.split())})" for text in shape.element.xpath("*/p:cNvPr/@descr") if text
            )
        elif shape.has_text_frame:
            lines = [(p.level, text) for p in shape.text_frame.paragraphs if (text := " ".join(p.text.split()))]
            yield "\n".join(f"{'  ' * level}- {text}" if lines[1:] else text for level, text in lines)
        elif getattr(shape, "has_table", False):
            for row in shape.table.rows:
                grid.add({n: cell.text for n, cell in enumerate(row.cells)})
            yield grid.take()
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart, grid)
        else:
            yield from _diagram(shape)


def _chart(chart: Any, grid: Grid) -> Iterator[str]:
    has_title = chart.has_title and chart.chart_title.has_text_frame
    yield f"Chart: {' '.join(chart.chart_title.text_frame.text.split())}" if has_title else "Chart:"
    if any(int(count) > MAX_POINTS for count in chart.element.xpath("//c:ptCount/@val")):
        yield f"(It has more than {MAX_POINTS:,} points, which were not read.)"
        return
    with suppress(ValueError, NotImplementedError):  # The library does not know every kind of chart.
        for plot in chart.plots:
            labels = [" ".join(path) for path in plot.categories.flattened_labels]
            columns = [["Category", *labels], *([series.name, *series.values] for series in plot.series)]
            for n in range(max(map(len, columns))):
                grid.add({m: _figure(column[n]) for m, column in enumerate(columns) if n < len(column)})
            yield grid.take()


def _figure(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value or "")


def _diagram(shape: Any) -> Iterator[str]:
    """SmartArt keeps its words in a part of its own."""
    for relation in shape.element.xpath(".//*[local-name()='relIds']/@r:dm"):
        paragraphs = parse_xml(shape.part.related_part(relation).blob).iterfind(".//{*}p")
        yield "\n".join(f"- {text}" for paragraph in paragraphs if (text := " ".join(paragraph.text.split())))
