"""Several documents in one conversation, each known by a name of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, count
from urllib.parse import unquote

from aioverlay.core.errors import InputError
from aioverlay.core.page import MAX_TITLE, Page
from aioverlay.core.text import one_line

MAX_DOCUMENTS = 200
MAX_PLACE = 60


def identity(page: Page) -> str | Page:
    """Two pages with one address are the same document. A piped one has only its content to go by."""
    return page.url or page


def named(pages: Iterable[Page | None]) -> list[Page]:
    """Each document once, in order. One whose name is taken is retitled with the end of its address, or a number."""
    documents: dict[str | Page, Page] = {}
    taken: set[str] = set()
    for page in pages:
        if not page or identity(page) in documents:
            continue
        name = page.name
        if name.casefold() in taken:
            stem = one_line(name, MAX_TITLE - MAX_PLACE - 3)
            places = (place for place in _endings(page)[:2] if place != name)
            titles = (f"{stem} ({one_line(str(mark), MAX_PLACE)})" for mark in chain(places, count(2)))
            name = next(title for title in titles if title.casefold() not in taken)
        documents[identity(page)] = page if name == page.name else replace(page, title=name)
        taken.add(name.casefold())
    return list(documents.values())


def with_added(documents: Sequence[Page], pages: Sequence[Page]) -> list[Page]:
    """A page whose address is already open takes that document's place."""
    return within_limit(list({identity(page): page for page in (*documents, *pages)}.values()))


def within_limit(documents: Sequence[Page]) -> list[Page]:
    if len(documents) > MAX_DOCUMENTS:
        raise InputError(f"At most {MAX_DOCUMENTS} documents can be open at once.")
    return list(documents)


def cleaned(page: Page) -> Page:
    """The page as a session is given it, with no secret in its address or title."""
    visit = page.visit
    return replace(page, url=visit.url, title=visit.title)


def find(documents: Sequence[Page], name: str) -> Page:
    """The one document with this name, or else this file name or address, or else these letters in its name."""
    wanted = name.strip().casefold()
    for found in (
        [page for page in documents if wanted in (page.name.casefold(), page.label.casefold())],
        [page for page in documents if wanted in map(str.casefold, [page.url, *_endings(page)])],
        [page for page in documents if wanted and wanted in page.name.casefold()],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"“{name}” could be {' or '.join(f'“{page.name}”' for page in found[:5])}. Say which.")
    raise InputError(f"No open document is called “{name}”.")


def _endings(page: Page) -> list[str]:
    """The last part of the address, then its last two, and so on."""
    parts = [part for part in unquote(page.visit.url).split("/") if part]
    return ["/".join(parts[-length:]) for length in range(1, len(parts) + 1)]
