"""The page that a conversation is about."""

from dataclasses import dataclass, field

from aioverlay.core.text import fenced, one_line

MAX_TITLE = 200
MAX_URL = 2000


@dataclass(frozen=True)
class Link:
    label: str
    url: str


@dataclass(frozen=True)
class Visit:
    """What is remembered of a page once it is left."""

    url: str
    title: str


@dataclass(frozen=True)
class Page:
    """`text` is Markdown: `#` headings, `-` lists, `|` tables and fenced code. A link's label stays in it."""

    url: str = ""
    title: str = ""
    text: str = field(default="", repr=False)
    links: tuple[Link, ...] = field(default=(), repr=False)
    selection: str = ""
    loaded: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "url", one_line(self.url, MAX_URL))
        object.__setattr__(self, "title", one_line(self.title, MAX_TITLE))

    @property
    def visit(self) -> Visit:
        return Visit(self.url, self.title)

    def content(self, limit: int) -> str:
        """The selection and the text as data for a model, saying so if they pass `limit` characters."""
        parts = [f"The user has selected:\n{fenced(self.selection[:limit])}"] if self.selection else []
        if self.text:
            parts.append(fenced(self.text[:limit]))
        if len(self.text) > limit:
            parts.append(f"(That is the first {limit} of the page's {len(self.text)} characters.)")
        return "\n".join(parts)
