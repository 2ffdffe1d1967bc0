"""Who answers: a template, and the values that turn it into the model's instruction."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from aioverlay.core.page import Page
from aioverlay.core.template import TemplateError, render
from aioverlay.core.text import defused, one_line
from aioverlay.core.transcript import Transcript

DEFAULT_BUNDLE = Path(__file__).parent / "default_persona"
MAX_PAGES_LISTED = 20


class Instruction(NamedTuple):
    """A rendered persona. A backend hands the model the page and the conversation itself, unless they are in here."""

    text: str
    has_page: bool = False
    has_conversation: bool = False
    unknown: tuple[str, ...] = ()  # variables that stayed as typed
    fixed: int = 0  # This many characters at its start are the template's own, and so the same on every page.
    plain: bool = False  # It is the built-in persona, which has no manner of its own for a fixed reply to miss.


@dataclass(frozen=True)
class Persona:
    """Who answers. `instruction` renders it for one page and one point in the conversation."""

    template: str
    source: str = "the persona"  # where the template came from, for messages
    id: str = "generic"
    name: str = ""
    nicknames: tuple[str, ...] = ()
    description: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def default(cls) -> "Persona":
        return cls(_default_template())

    @property
    def names(self) -> tuple[str, ...]:
        """What it may be called by."""
        return tuple(filter(None, (self.name, *self.nicknames)))

    def instruction(self, page: Page | None, transcript: Transcript, limit: int) -> Instruction:
        """`limit` caps the characters of the page, and of the conversation."""
        page = page or Page(loaded=False)
        here = page.visit
        earlier = [visit for visit in dict.fromkeys(transcript.visits) if visit != here][-MAX_PAGES_LISTED:]
        built_ins: dict[str, str | bool] = {
            "title": defused(here.title),
            "url": defused(one_line(here.url, 300)),
            "isLoaded": page.loaded,
            "pageContent": page.content(limit) if "pageContent" in self.template else "",
            "hasPageContext": bool(page.text),
            "pageHistory": defused("\n".join(f"- {visit.title} ({one_line(visit.url, 300)})" for visit in earlier)),
            "hasPageHistory": bool(earlier),
            "conversation": defused(transcript.as_text(limit)),
            "hasTranscript": bool(transcript.turns),
            "persona": self.description,
            "usePersona": self.id != "generic",
            "nameList": ", ".join(self.nicknames) or self.name,
        }
        try:
            rendered = render(self.template, {**built_ins, **self.variables})
        except TemplateError as error:
            raise TemplateError(f"{self.source}: {error}") from None
        placed = rendered.used - set(self.variables)
        fixed = len(self.template.partition("${")[0].partition("#{")[0].removesuffix("?"))
        plain = self.id == "generic" and self.template == _default_template()
        has_page, has_conversation = "pageContent" in placed, "conversation" in placed
        return Instruction(rendered.text, has_page, has_conversation, rendered.unknown, fixed, plain)


@cache
def _default_template() -> str:
    return (DEFAULT_BUNDLE / "instruction.tmpl").read_text("utf-8")
