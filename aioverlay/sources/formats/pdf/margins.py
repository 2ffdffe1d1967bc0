"""Running headers, footers and page numbers, which would otherwise fall inside sentences."""

import re
from collections import Counter
from collections.abc import Iterator
from statistics import median

from aioverlay.sources.formats.pdf.runs import Run

MAX_LINES = 3
MIN_GAP = 0.7  # between a margin and the body, in heights of the text
MIN_SHARE = 0.2  # of the pages, with a repeated margin in one place
MAX_HEIGHT = 1.2  # compared with the body's text; what is larger is a heading


def without_margins(pages: list[list[Run]], labels: list[str]) -> tuple[list[list[Run]], list[str]]:
    """The pages' bodies, and once each, the headers and footers that say more than a page's number."""
    usual = median([run.height for page in pages for run in page] or [0])
    edges = [[edge for side in (1, -1) if (edge := _edge(page, side))] for page in pages]
    seen = Counter(mark for n, page in enumerate(edges) for edge in page for mark in set(_marks(edge, n, usual)))
    needed = 2 if len(pages) < 6 else 3
    repeated = [
        [edge for edge in page if any(seen[mark] >= needed for mark in _marks(edge, n, usual))]
        for n, page in enumerate(edges)
    ]
    # A header that names the section may be on one page only, but lies where the other pages have theirs.
    places = Counter(_place(edge) for page in repeated for edge in page)
    enough = max(3, MIN_SHARE * len(pages))
    bodies, margins = [], dict[str, str]()
    for n, page in enumerate(pages):
        running = [edge for edge in edges[n] if edge in repeated[n] or places[_place(edge)] >= enough]
        gone = {id(run) for edge in running for run in edge}
        body = [run for run in page if id(run) not in gone] or page
        bodies.append(body[:-1] if len(body) > 1 and _is_number(body, labels[n]) else body)
        for text in map(_text, running):
            if re.search(r"[^\W\d]{2}", text) and text != labels[n]:
                margins.setdefault(re.sub(r"\d+", "", text).strip(), text)
    return bodies, list(margins.values())


def _is_number(body: list[Run], label: str) -> bool:
    return body[-1].text == label and not body[-1].is_level_with(body[-2])


def _edge(page: list[Run], side: int) -> list[Run]:
    """The few lines that stand apart at the top (side 1) or at the bottom (side -1)."""
    runs = sorted(page, key=lambda run: -side * run.middle)
    for n, run in enumerate(runs[1:], 1):
        if abs(run.middle - runs[n - 1].middle) > (1 + MIN_GAP) * runs[n - 1].height:
            return sorted(runs[:n], key=lambda run: run.left)
        if abs(run.middle - runs[0].middle) > MAX_LINES * run.height:
            break
    return []


def _place(edge: list[Run]) -> tuple[int, int]:
    """How high it lies, and how large its letters are."""
    return round(edge[0].middle / 4), round(edge[0].height / 3)


def _text(edge: list[Run]) -> str:
    return " ".join(run.text for run in edge)


def _marks(edge: list[Run], page: int, usual_height: float) -> Iterator[tuple[object, ...]]:
    """What a margin shares with those of other pages: its place, with its words or a number that counts pages."""
    place, text = _place(edge), _text(edge)
    yield place, text
    if max(run.height for run in edge) > MAX_HEIGHT * usual_height:
        return
    for number in re.finditer(r"\b\d{1,5}\b", text[:300]):
        yield place, text[: number.start()], int(number[0]) - page, text[number.end() :]
    for run in (edge[0], edge[-1]):
        if re.fullmatch(r"\d{1,5}", run.text) and len(edge) <= 3:  # beside the name of the chapter, which changes
            yield place, int(run.text) - page
