"""Consent by voice. Speaking ends a reply, so the question is a reply of its own, and the next turn answers it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from aioverlay.core.errors import ToolError
from aioverlay.core.events import Activity, Delta, Doing, Event, Notice, Reply, State, StateChanged, UserTurn
from aioverlay.core.gate import is_echo
from aioverlay.core.tools import Answer, Question, Say, Tool, ToolResult
from aioverlay.core.transcript import Transcript, Turn
from aioverlay.language.for_the_ear import for_the_ear
from aioverlay.models.voices import Voices, is_installed
from aioverlay.tools.answers import answer_in
from aioverlay.tools.translation import language_in, translated

if TYPE_CHECKING:
    from aioverlay.core.conversation import Conversation

ECHO_SECONDS = 0.3  # A voice that begins this soon after ours may still be ours.
ASKING = (
    "Nothing was done. The user is being asked that question, by another voice. Say nothing. "
    "When they answer, call this tool again with the same arguments."
)


_call: ContextVar[tuple[str, dict[str, Any]]] = ContextVar("call")  # The running tool's name and arguments.


class _UnansweredError(Exception):
    """Stops a tool at a question that the user has yet to hear."""


@dataclass(frozen=True)
class _Asked:
    """A question that has been put, and the call that raised it."""

    tool: str
    args: dict[str, Any]
    action: str
    place: tuple[Transcript, str]  # The conversation and the page's address, which the answer must share.
    at_keyboard: bool = False
    turn: Turn | None = None  # The user's next turn, once they have taken it.
    answer: Answer | None = None


class Aloud:
    """Keeps the one open question, and tells the user's voice from the echo of ours."""

    def __init__(self, conversation: "Conversation") -> None:
        self.spoken = False  # Whether the user's latest turn was.
        self.echoes: list[Turn] = []  # The user's turns that were really our own words.
        self._conversation = conversation
        self._asked: _Asked | None = None
        self._hearing = False
        self._said = ""  # All of the latest reply. The transcript has only an estimate of what was played.
        self._voice_began = self._reply_ended = float("-inf")
        conversation.subscribe(self._on_event)

    def answer_to(self, action: str) -> Answer | None:
        """This turn's answer, if it is about this very action. A yes is used up."""
        if not (asked := self._answered()) or asked.action != action:
            return None
        self._asked = asked if asked.answer is Answer.NO else None
        return asked.answer

    def asking(self, tool: Tool) -> Tool:
        """The tool, with its unanswered questions turned into results."""

        async def run(**args: Any) -> str | ToolResult:
            _call.set((tool.name, args))
            try:
                return await tool.run(**args)
            except _UnansweredError as question:
                return ToolResult(
                    f"{question}\n{ASKING}", ok=False, asks=True, recital=partial(self._say, str(question))
                )

        def owed() -> dict[str, Any] | None:
            asked = self._answered()
            return asked.args if asked and asked.tool == tool.name else None

        return replace(tool, run=run, owed=owed)

    def put(self, question: Question, action: str) -> NoReturn:
        """End the running tool with the question as its result. `action` is what it asks about, secrets and all."""
        if self._asked and not self._asked.turn and self._asked.action != action:
            raise ToolError("That has to wait for the answer to my question.")
        self._asked = _Asked(*_call.get(), action, self._place)
        hint = "Say yes, always or no." if question.offers_always else "Say yes or no."
        self._conversation.emit(Notice(translated(hint, language_in(self._conversation))))
        raise _UnansweredError(question.text)

    @contextmanager
    def meanwhile(self, action: str) -> Iterator[None]:
        """Lets speech answer a question that waits at the keyboard. It stays open if speaking cancels the wait."""
        first = not self._asked or self._asked.turn
        if first:
            self._asked = _Asked(*_call.get(), action, self._place, at_keyboard=True)
        yield
        if first:
            self._asked = None

    async def _say(self, question: str, say: Say) -> None:
        """In our own voice, since a model that a page has swayed could put another question."""
        conversation, audio = self._conversation, None
        if conversation.player:
            name = conversation.voice if is_installed(conversation.voice) else None
            voices = Voices(conversation.speech, name, lambda why: conversation.emit(Notice(why)))
            language = language_in(conversation)
            audio = await voices.speak(for_the_ear(question, language), language, 0)
        say(question, audio)

    def _answered(self) -> _Asked | None:
        asked, turns = self._asked, self._conversation.transcript.turns
        if not (asked and turns and asked.turn is turns[-1]):
            return None
        return asked if asked.place[0] is self._place[0] and asked.place[1] == self._place[1] else None

    @property
    def _place(self) -> tuple[Transcript, str]:
        page = self._conversation.page
        return self._conversation.transcript, page.url if page else ""

    def _on_event(self, event: Event) -> None:
        match event:
            case Activity(doing):
                if doing is Doing.HEARING and not self._hearing:
                    self._voice_began = time.monotonic()
                self._hearing = doing is Doing.HEARING
            case Delta(text):
                self._said += text
            case StateChanged(State.TALKING):
                self._reply_ended = float("inf")
            case StateChanged() if self._reply_ended == float("inf"):
                self._reply_ended = time.monotonic()
            case Reply() if self._asked and self._asked.at_keyboard and not self._hearing:
                self._asked = None
            case UserTurn(text, spoken):
                self._on_user_turn(text, spoken)

    def _on_user_turn(self, text: str, spoken: bool) -> None:
        """A yes that overlaps our voice may be a misheard echo, so it gets the question again."""
        conversation, self.spoken = self._conversation, spoken
        turn, said, self._said = conversation.transcript.turns[-1], self._said, ""
        always_open = conversation.capturer and conversation.player and not conversation.push_to_talk
        overlaps = spoken and always_open and self._voice_began < self._reply_ended + ECHO_SECONDS
        if overlaps and is_echo(text, said):
            self.echoes.append(turn)
        answer = None if turn.piped else answer_in(text)
        if not (self._asked and not self._asked.turn and answer):
            self._asked = None
        else:
            self._asked = replace(self._asked, turn=turn, answer=None if overlaps and answer != Answer.NO else answer)
