"""Decides how to answer a turn: for a small model on this machine, or for a larger one behind a server."""

import json
from datetime import datetime
from string import ascii_lowercase
from typing import Protocol

from aioverlay.answering.index import PageIndex
from aioverlay.answering.keywords import terms
from aioverlay.backends.cascade import commands, evidence, intent, quoting
from aioverlay.backends.cascade.evidence import Verdict
from aioverlay.backends.cascade.grounding import Grounds
from aioverlay.backends.cascade.plans import Act, Ask, Plan, ReadAll, Say
from aioverlay.backends.cascade.quoting import Quote
from aioverlay.backends.cascade.recall import last_question, recalled
from aioverlay.backends.cascade.search import rank
from aioverlay.core.interfaces import Context
from aioverlay.core.page import Page, Visit
from aioverlay.core.text import fenced, mark_for, one_line
from aioverlay.core.transcript import Turn
from aioverlay.engines.chat import Hints
from aioverlay.engines.relevance import Judges

NOT_ON_PAGE = "The page doesn't say."
NOT_LIVE = "I can't know that without a page that has it."
ON_TOPIC = 0.3  # a remark this similar to a passage is answered with the passage in view
GIST_CHARS = 350


class Planner(Protocol):
    piece_chars: int  # of text in one prompt
    memory_tokens: int

    async def get_ready(self) -> None: ...

    def system(self) -> str: ...

    def frame(self, text: str, request: str) -> str: ...

    async def plan(self, question: str, earlier: list[Turn], *, guess: bool = False) -> Plan:
        """A `guess`, at a question that is still being spoken, is quick and is never acted on."""


class SmallModelPlanner:
    """Has the model word an answer only where that is plain, since it would garble or invent any other."""

    piece_chars = 6000

    def __init__(self, context: Context, index: PageIndex, judges: Judges | None, *, tiny: bool) -> None:
        """A `tiny` model must be kept close to the answer's words."""
        self._context, self._index, self._judges = context, index, judges
        self._tiny = tiny
        digits = mark_for(context.page.text if context.page else "")[:4]
        self._tag = "page-" + "".join(ascii_lowercase[int(digit, 16)] for digit in digits)  # letters take fewer tokens
        self.memory_tokens = 320 if context.page else 3072

    async def get_ready(self) -> None:
        if self._judges:
            await self._index.embed(self._judges.embedder)

    def system(self) -> str:
        return self._context.instruction.text

    def frame(self, text: str, request: str) -> str:
        """Shorter delimiters than `fenced` makes, as each token takes time, so they are also kept out of the text."""
        return f"<{self._tag}>\n{text.replace(self._tag, 'page ')}\n</{self._tag}>\n{request}"

    async def plan(self, question: str, earlier: list[Turn], *, guess: bool = False) -> Plan:
        page = self._context.page
        if command := commands.match(question, page, [tool.name for tool in self._context.tools]):
            return Act(question, *command)
        if self._context.schema is not None:
            return await self._plan_json(question)
        if intent.wants_quiet(question):
            return Say(question, "Okay.")
        if intent.wants_clock(question) and not (page and " the " in question):  # "the date" may be the page's
            now = datetime.now()
            return Say(question, f"It is {now:%H:%M} on {now:%A} {now.day} {now:%B %Y}.")
        visits = [visit for visit in dict.fromkeys(self._context.transcript.visits) if not page or visit != page.visit]
        if (earlier or visits) and (intent.wants_recall(question) or self._names_another_page(question, visits)):
            return Ask(question, self.frame(recalled(question, earlier, visits), question))
        if not (page and self._judges):
            return _from_memory(question)
        if page.selection and intent.points_at_selection(question):
            return ReadAll(question, page.selection)
        if intent.wants_gist(question):
            return Ask(question, self.frame(self._gist(page.title), question))
        if intent.wants_whole(question) and page.text:
            return ReadAll(question, page.text)
        return await self._plan_from_evidence(question, earlier, self._judges, page, guess)

    async def _plan_json(self, question: str) -> Plan:
        """A list may draw on all of a long page. Single values may not: a piece that lacks them would invent them."""
        page = self._context.page
        if not (page and page.text and self._judges):
            return Ask(question, question)
        if len(page.text) <= self.piece_chars or '"array"' in json.dumps(self._context.schema):
            return ReadAll(question, page.text)
        query = f"{question} {' '.join((self._context.schema or {}).get('properties', ()))}"
        ranking = await rank(self._judges, self._index, question)
        return ReadAll(question, self._index.best_excerpt(query, self.piece_chars // 2, first=ranking.best(2)))

    def _names_another_page(self, question: str, visits: list[Visit]) -> bool:
        titles = set(terms(" ".join(visit.title for visit in visits)))
        return bool(self._context.page) and any(
            term in titles and term not in self._index.keywords for term in terms(question)
        )

    async def _plan_from_evidence(
        self, question: str, earlier: list[Turn], judges: Judges, page: Page, guess: bool
    ) -> Plan:
        index = self._index
        whole = intent.without_lead_in(intent.completed(question, last_question(earlier)), index.keywords)
        context = " ".join(turn.text for turn in earlier[-2:]) if intent.leans_on_context(whole) else ""
        if intent.is_chat(whole):
            ranking = await rank(judges, index, whole, context)
            if ranking.similarity < ON_TOPIC:
                return _from_memory(question)
            return self._worded(question, whole, quoting.whole(index.passages[ranking.best(1)[0]]))
        if guess:
            found = await evidence.skim(judges, index, whole, await rank(judges, index, whole, context))
            return self._worded(question, whole, found.quote)
        bare = intent.without_manner(whole)
        found = await evidence.find(judges, index, bare, context)
        if found.verdict in (Verdict.PLAIN, Verdict.FOUND):
            if bare != whole:  # the answer may be wanted in other words
                return self._worded(question, whole, found.quote, answer="")
            hurried = self._context.speak and found.read  # the reader has had the time that wording would take
            if found.verdict is Verdict.PLAIN and not hurried:
                return self._worded(question, whole, found.quote, found.answer)
            return Say(question, found.quote.reply(found.answer), found.read)
        if found.verdict is Verdict.GENERAL and not intent.points_at(whole, found.read):
            return _from_memory(question)
        return Say(question, NOT_ON_PAGE if page.loaded else "The page is still loading.", found.read)

    def _worded(self, question: str, whole: str, quote: Quote, answer: str | None = None) -> Ask:
        """The reply is checked if it is an `answer`, and not a remark in return."""
        words = answer or ""
        hints = Hints(words, intent.likely_opening(whole, words), intent.parroted_openings(whole), self._tiny)
        grounds = None if answer is None else Grounds(whole, quote, answer, self.system())
        return Ask(question, self.frame(quote.labelled, f"Question: {whole}"), hints, grounds)

    def _gist(self, title: str) -> str:
        prose = (each.text for each in self._index.passages[:40] if each.text.endswith(".") and "\n" not in each.text)
        headings = dict.fromkeys(each.heading for each in self._index.passages)
        opening = next(prose, self._index.excerpt([0]) if self._index.passages else "")
        return f"{title}\n{opening[:GIST_CHARS]}\n{one_line('; '.join(list(headings)[1:]), GIST_CHARS // 2)}".strip()


def _from_memory(question: str) -> Plan:
    return Say(question, NOT_LIVE) if intent.wants_live_facts(question) else Ask(question, question)


class LargeModelPlanner:
    """Gives the model the page itself where it fits, or else as many of the best passages as do."""

    def __init__(self, context: Context, index: PageIndex, window: int, limit: int) -> None:
        self._context, self._index = context, index
        self.piece_chars, self.memory_tokens = min(limit, window * 3 // 2), window // 5
        self._fits = len(context.page.text.encode()) <= self.piece_chars if context.page else True

    async def get_ready(self) -> None:
        """Its index is by words alone, and is ready."""

    def system(self) -> str:
        instruction, page = self._context.instruction, self._context.page
        if not page or instruction.has_page:
            return instruction.text
        content = page.content(self.piece_chars) if self._fits else fenced(page.selection[: self.piece_chars // 4])
        return f"{instruction.text}\n\nThe page, at {page.url}:\n{content}"

    def frame(self, text: str, request: str) -> str:
        return f"{fenced(text)}\n{request}"

    async def plan(self, question: str, earlier: list[Turn], *, guess: bool = False) -> Plan:
        page = self._context.page
        if self._fits or not page:
            return Ask(question, question)
        if intent.wants_whole(question):
            return ReadAll(question, page.text)
        excerpt = self._index.best_excerpt(f"{question} {last_question(earlier)}", self.piece_chars // 2)
        return Ask(question, f"From the page:\n{self.frame(excerpt, question)}")
