"""The one consent policy: what may be done on the user's own words, and what needs their yes.

A page or a tool's result can steer the model, so a call proves nothing. Only what the user said, or answers, counts.
"""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from aioverlay.core.errors import ToolError
from aioverlay.core.redaction import redact as clean_url
from aioverlay.core.tools import Answer, Ask, Question
from aioverlay.core.transcript import Transcript
from aioverlay.sources.urls import mentions
from aioverlay.tools import wording
from aioverlay.tools.matching import terms, words

if TYPE_CHECKING:
    from aioverlay.core.conversation import Conversation

MAX_QUESTION_CHARS = 2400


def answer_in(reply: str) -> Answer | None:
    """What a typed or spoken reply to a Question means, or None if it is about something else."""
    said = set(words(reply)) - wording.POLITE
    if not said or not said <= wording.YES | wording.NO | wording.ALWAYS:
        return None
    return Answer.NO if said & wording.NO else Answer.ALWAYS if said & wording.ALWAYS else Answer.ONCE


class Consent:
    """Each `to_...` method returns if the action may go ahead, having asked if need be, and raises ToolError if not."""

    def __init__(self, conversation: "Conversation", ask: Ask | None, allow: Iterable[str] = ()) -> None:
        self.ask = ask
        self._conversation, self._allowed = conversation, frozenset(allow)
        self._granted: dict[tuple[str, str], Transcript] = {}  # clearing a conversation gives it a new transcript

    def gave_address(self, url: str) -> bool:
        return any(mentions(turn, clean_url(url)) or mentions(turn, url) for turn in self._turns())

    async def to_open(self, url: str) -> None:
        """For an address that neither the user nor a link on the page gave."""
        await self.require(f"Open {clean_url(url)}?")

    async def to_search(self, query: str) -> None:
        if not set(terms(query)) <= {word for turn in self._turns() for word in terms(turn)}:
            await self.require(f'Search the web for "{query}"?')

    async def to_switch(self, tab: str) -> None:
        """Even a miss tells the model something about the user's tabs."""
        said = set(terms(self._latest))
        if not (said >= set(terms(tab)) - {"tab"} and said & {"tab", "switch"}):
            await self.require(f'Switch to the tab "{tab}"?')

    async def to_close(self, title: str) -> None:
        await self.require(f'Close the tab "{title}"?')

    async def to_call(self, server: str, tool: str, args: dict[str, Any]) -> None:
        """For an MCP tool. What it says of itself, such as that it only reads, counts for nothing."""
        if self.allows(server, tool):
            return
        shown = f" with {json.dumps(args, ensure_ascii=False)}" if args else ""
        if await self.require(f"Run {server}.{tool}{shown}?", offers_always=True) is Answer.ALWAYS:
            self._granted[server, tool] = self._conversation.transcript

    def allows(self, server: str, tool: str) -> bool:
        """Whether an MCP tool runs without a question."""
        named = self._allowed & {server, f"{server}.{tool}"}
        return bool(named) or self._granted.get((server, tool)) is self._conversation.transcript

    async def require(self, question: str, *, offers_always: bool = False) -> Answer:
        """Put the question. Characters that cannot be seen are spelled out, so that it hides nothing."""
        question = "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in question)
        if len(question) > MAX_QUESTION_CHARS:
            raise ToolError("That needs your yes, and it is too long to show you in full.")
        if not self.ask:
            raise ToolError("That needs your yes, and I have no way to ask for it here.")
        if (answer := await self.ask(Question(question, offers_always))) is Answer.NO:
            raise ToolError("You said no, so I did not do it.")
        return answer

    def _turns(self) -> Sequence[str]:
        """The user's own words. Anyone may have written a prompt that was piped in, so it counts as silence."""
        return ["" if turn.piped else turn.text for turn in self._conversation.transcript.turns if turn.role == "user"]

    @property
    def _latest(self) -> str:
        return "".join(self._turns()[-1:])
