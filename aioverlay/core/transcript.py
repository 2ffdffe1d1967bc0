"""What was said, and on which pages."""

from dataclasses import dataclass, field
from typing import Any, Literal

from aioverlay.core.page import Visit

CUT_MARK = "[cut off]"


@dataclass(frozen=True)
class Action:
    """A tool call and its outcome. `result` is the first line of what the tool returned."""

    name: str
    args: dict[str, Any]
    ok: bool
    result: str = ""


@dataclass(frozen=True)
class Turn:
    """What one side said, and the page that it was about."""

    role: Literal["user", "assistant"]
    text: str
    interrupted: bool = False
    page: Visit | None = None
    others: tuple[Visit, ...] = field(default=(), kw_only=True)  # the documents that were open beside `page`
    actions: tuple[Action, ...] = ()  # the tools that ran during an assistant's turn, in order
    piped: bool = False  # a user's turn came through a pipe, so its words may be someone else's

    @property
    def documents(self) -> list[Visit]:
        return [*filter(None, [self.page]), *self.others]

    @property
    def marked_text(self) -> str:
        return f"{self.text} {CUT_MARK}".lstrip() if self.interrupted else self.text


@dataclass
class Transcript:
    """The conversation so far. It is kept here alone: the Conversation writes it, and all else reads it."""

    turns: list[Turn] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)

    def add(self, turn: Turn) -> None:
        if turn.page:
            self.visit(turn.page)
        self.turns.append(turn)

    def visit(self, page: Visit) -> None:
        if self.visits[-1:] != [page]:
            self.visits.append(page)

    @property
    def last_question(self) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if turn.role == "user"), None)

    def retract(self) -> None:
        """Remove the last question and all that followed it."""
        while self.turns and self.turns.pop().role != "user":
            pass

    def latest(self, limit: int) -> list[Turn]:
        """The last whole turns that fit in `limit` characters."""
        start = len(self.turns)
        while start and (limit := limit - len(self.turns[start - 1].text)) >= 0:
            start -= 1
        return self.turns[start:]

    def as_text(self, limit: int) -> str:
        return "\n".join(f"{turn.role.title()}: {turn.marked_text}" for turn in self.latest(limit))
