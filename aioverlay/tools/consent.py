"""The one consent policy: what may be done on the user's own words, and what needs their yes.

A page or a tool's result can steer the model, so a call proves nothing. Only what the user said, or answers, counts.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, dropwhile, groupby, pairwise
from typing import TYPE_CHECKING, Any

from aioverlay.core.errors import ToolError
from aioverlay.core.redaction import clean_url, redact
from aioverlay.core.text import defused, one_line
from aioverlay.core.tools import Answer, Ask, Question
from aioverlay.core.transcript import Transcript, Turn
from aioverlay.sources.urls import mentions
from aioverlay.tools import ticking, wording
from aioverlay.tools.aloud import Aloud
from aioverlay.tools.matching import label_words, terms, words
from aioverlay.tools.translation import Cues, cues_for, language_in, translated

if TYPE_CHECKING:
    from aioverlay.core.conversation import Conversation

MAX_QUESTION_CHARS = 2400
NOBODY = "That needs your yes, and I have no way to ask for it here."


def is_allowed(allow: Iterable[str], server: str, tool: str) -> bool:
    return not {server, f"{server}.{tool}"}.isdisjoint(allow)


class Consent:
    """Each `to_...` method returns if the action may go ahead, having asked if need be, and raises ToolError if not."""

    def __init__(self, conversation: "Conversation", ask: Ask | None, allow: Iterable[str] = ()) -> None:
        self.ask, self.aloud = ask, Aloud(conversation)
        self._conversation, self._allowed = conversation, frozenset(allow)
        self._granted: dict[tuple[str, str], Transcript] = {}  # clearing a conversation gives it a new transcript

    def gave_address(self, url: str) -> bool:
        return any(mentions(turn, clean_url(url)) or mentions(turn, url) for turn in self._turns())

    def wants_ticked(self, label: str) -> bool | None:
        """Whether this turn asks for the box to be ticked or empty, if it says."""
        return ticking.wanted(self._latest, label, self._cues)

    async def to_open(self, url: str) -> None:
        """For an address that neither the user nor a link on the page gave."""
        await self.require(f"Open {clean_url(url)}?", hidden=url)

    async def to_search(self, query: str) -> None:
        if not set(terms(query)) <= {word for turn in self._turns() for word in terms(turn)}:
            await self.require(f'Search the web for "{query}"?')

    async def to_switch(self, tab: str) -> None:
        """Even a miss tells the model something about the user's tabs."""
        said = set(terms(self._latest))
        meant = said & {"tab", "switch"} or not self._conversation.backend.remote
        if not (meant and said >= set(terms(tab)) - {"tab"}):
            await self.require(f'Switch to the tab "{tab}"?')

    async def to_close(self, title: str) -> None:
        await self.require(f'Close the tab "{title}"?')

    async def to_click(self, question: str, names: Sequence[str], others: Sequence[str], *, undoable: bool) -> None:
        """`names` are the control's, and `others` those of the rest of the page's controls."""
        if not any(self._names(name, others, undoable) and self._commands(name) for name in names):
            await self.require(question)

    async def to_send(self, question: str, names: Sequence[str], others: Sequence[str]) -> None:
        """For a form's button, or Enter. A clause such as "send it" asks for that, whatever the button is called."""
        cues = self._cues
        clauses = [set(clause) - cues.lead_ins - cues.pressing for clause in self._clauses()]
        sends = any(clause & cues.sending and clause <= cues.sending | cues.sent for clause in clauses)
        if not sends or self._besides("") & cues.doubting:
            await self.to_click(question, names, others, undoable=False)

    async def to_follow(self, label: str, name: str) -> None:
        """The turn must name the link, by its label or the `name` that found it, and ask to go there or say no more."""
        said, cues = set(terms(self._latest)), self._cues
        rest = self._besides(name) & self._besides(label)
        ordered = rest & cues.going or rest <= cues.lead_ins | wording.FILLERS | {"page"}
        if not (ordered and (said >= set(terms(name)) or said >= set(terms(label)))) or rest & cues.doubting:
            await self.require(f'Click "{label}"?')

    async def to_type(self, label: str, text: str) -> None:
        if not (self._quotes(text) and self._gives(label, text)):
            await self.require(f'Type "{text}" in "{label}"?')

    async def to_select(self, label: str, option: str, others: Sequence[str]) -> None:
        if not (self._names(option, others, True) and self._gives(label, option)):
            await self.require(f'Choose "{option}" for "{label}"?')

    async def to_look(self) -> None:
        said = words(self._latest)
        if self._cues.denying & set(said) or not any(
            f" {phrase}" in f" {' '.join(said)}" for phrase in self._cues.looking
        ):
            await self.require("Show the model a screenshot of this tab?")

    async def to_add(self, question: str, called: Iterable[set[str]]) -> None:
        """For a tab or an earlier page. `called` has each set of words by which the user may have asked for it."""
        said = set(terms(self._latest))
        asked = (
            said & self._cues.adding and not said & self._cues.denying and any(name <= said for name in called if name)
        )
        if self._conversation.backend.remote and not asked:
            await self.require(question)

    async def to_call(self, server: str, tool: str, args: dict[str, Any]) -> None:
        """For an MCP tool. What it says of itself, such as that it only reads, counts for nothing."""
        if self.allows(server, tool):
            return
        if not (self.ask or self._by_voice):
            raise ToolError(f"{NOBODY} To let it run, give --allow {defused(one_line(f'{server}.{tool}', 200))}.")
        shown = f" with {json.dumps(args, ensure_ascii=False)}" if args else ""
        if await self.require(f"Run {server}.{tool}{shown}?", offers_always=True) is Answer.ALWAYS:
            self._granted[server, tool] = self._conversation.transcript

    def allows(self, server: str, tool: str) -> bool:
        """Whether an MCP tool runs without a question."""
        granted = self._granted.get((server, tool)) is self._conversation.transcript
        return granted or is_allowed(self._allowed, server, tool)

    async def require(self, question: str, *, offers_always: bool = False, hidden: str = "") -> Answer:
        """Put the question, with invisible characters spelled out. `hidden` is a secret that is part of the action."""
        action, question = question + hidden, translated(question, language_in(self._conversation))
        question = "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in redact(question))
        if len(question) > MAX_QUESTION_CHARS:
            raise ToolError("That needs your yes, and it is too long to show you in full.")
        answer = self.aloud.answer_to(action) or await self._ask(Question(question, offers_always), action)
        if answer is Answer.NO:
            raise ToolError("You said no, so I did not do it.")
        return answer

    async def _ask(self, question: Question, action: str) -> Answer:
        if self._by_voice:
            self.aloud.put(question, action)
        if not self.ask:
            raise ToolError(NOBODY)
        with self.aloud.meanwhile(action):
            return await self.ask(question)

    @property
    def _cues(self) -> Cues:
        return cues_for(self._latest, language_in(self._conversation))

    @property
    def _by_voice(self) -> bool:
        return self.aloud.spoken or bool(self._conversation.capturer and not self.ask)

    def _names(self, label: str, others: Sequence[str], undoable: bool) -> bool:
        """Whether this turn has the label, or words of it that fit no other. They must include a button's verb."""
        said, own = label_words(self._latest) + words(self._latest), label_words(label)
        said += map("".join, pairwise(words(self._latest)))  # "log in" for "Login"
        shared = set(own) & set(said)
        if not own or shared == set(own) or "".join(own) in said:
            return bool(own)
        fits_another = any(shared <= set(label_words(other)) for other in others)
        return bool(shared) and not fits_another and (undoable or own[0] in shared)

    def _commands(self, label: str) -> bool:
        """Whether a clause of this turn is an order about the control, as "Press Save" and "Save it" are."""
        own, cues = words(label), self._cues
        for group in self._clauses():
            clause = list(dropwhile(lambda word: word in cues.lead_ins and word not in own, group))
            shares = any(term in "".join(clause) for term in terms(label))
            if clause and (clause[0] in own[:1] or (shares and cues.pressing.intersection(clause))):
                return not self._besides(label) & cues.doubting
        return False

    def _clauses(self) -> list[list[str]]:
        return [list(group) for _, group in groupby(words(self._latest), self._cues.joining.__contains__)]

    def _gives(self, label: str, value: str) -> bool:
        """Whether this turn gives the value for a control, as "Type Ann" and "My name is Ann" do."""
        rest = self._besides(value)
        return (
            bool(rest & (self._cues.acting | set(terms(label))))
            and not (rest - set(words(label))) & self._cues.doubting
        )

    def _quotes(self, text: str) -> bool:
        """Whether this turn has the text, give or take its case, spaces and marks, spoken or written."""
        marked = (re.sub(r"(?<=\d)[.,](?=\d)", "point", each) for each in (text, self._latest))  # 1.00 is not 100.
        wanted, said = ([word for word in words(each) if word not in wording.SPOKEN_MARKS] for each in marked)
        starts = {0, *accumulate(map(len, said))}
        whole, part = "".join(said), "".join(wanted)
        return bool(part) and any(whole.startswith(part, at) and at + len(part) in starts for at in starts)

    def _besides(self, text: str) -> set[str]:
        """This turn's words, with one of each of the text's taken out."""
        return set(Counter(words(self._latest)) - Counter(words(text)))

    def _turns(self) -> Sequence[str]:
        return [self._own_words(turn) for turn in self._conversation.transcript.turns]

    @property
    def _latest(self) -> str:
        """The turn that is being answered. Until its words are known, an earlier turn must not stand for it."""
        return "".join(map(self._own_words, self._conversation.transcript.turns[-1:]))

    def _own_words(self, turn: Turn) -> str:
        """Anyone may have written a prompt that was piped in, so it counts as silence, as our own echo does."""
        foreign = turn.role != "user" or turn.piped or any(turn is echo for echo in self.aloud.echoes)
        return "" if foreign else turn.text
