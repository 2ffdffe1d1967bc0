"""The page that a conversation is about."""

from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote

from aioverlay.core.redaction import clean_url, redact
from aioverlay.core.text import fenced, one_line

MAX_TITLE = 200
MAX_URL = 2000


@dataclass(frozen=True)
class Link:
    """A link of a page, with its absolute address."""

    label: str
    url: str


@dataclass(frozen=True)
class Visit:
    """A page's address and title without their secrets: the only form in which they are sent, shown or stored."""

    url: str
    title: str


@dataclass(frozen=True)
class Image:
    """A picture for a model with vision."""

    media_type: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Source:
    """The passage that an answer rests on, and the name of its document."""

    document: str
    passage: str


@dataclass(frozen=True)
class Page:
    """A document. `text` is Markdown: `#` headings, `-` lists, `|` tables and fenced code, with links as labels."""

    url: str = ""
    title: str = ""
    text: str = field(default="", repr=False)
    links: tuple[Link, ...] = field(default=(), repr=False)
    selection: str = ""
    loaded: bool = True
    clutter_at: int | None = None  # where the main content ends in `text`, if menus and the like follow it
    images: tuple[Image, ...] = field(default=(), repr=False)  # what only a model with vision can read
    images_optional: bool = False  # whether the text is worth reading without them, as in a partly scanned PDF
    piped: bool = False  # It came on standard input, so it is the subject of the request.

    def __post_init__(self) -> None:
        object.__setattr__(self, "url", one_line(self.url, MAX_URL))
        object.__setattr__(self, "title", one_line(self.title, MAX_TITLE))

    @property
    def name(self) -> str:
        """What the user and the model call it. A Conversation keeps the names of its documents apart."""
        visit = self.visit
        return visit.title or visit.url or "the page"

    @property
    def label(self) -> str:
        """Its name among several documents. People call a file by its file's name as often as by its title."""
        file = one_line(unquote(self.visit.url.rpartition("/")[2]), MAX_TITLE) if self.url.startswith("file:") else ""
        return self.name if file in self.name else f"{self.name} ({file})"

    @cached_property
    def visit(self) -> Visit:
        return Visit(clean_url(self.url), redact(self.title))

    @property
    def main_text(self) -> str:
        return self.text[: self.clutter_at]

    def content(self, limit: int) -> str:
        """The selection and the text as data for a model, saying so if they pass `limit` characters."""
        parts = [f"The user has selected:\n{fenced(self.selection[:limit])}"] if self.selection else []
        if self.text:
            parts.append(fenced(self.text[:limit]))
        if len(self.text) > limit:
            parts.append(f"(That is the first {limit} of the page's {len(self.text)} characters.)")
        return "\n".join(parts)
