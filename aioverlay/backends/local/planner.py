"""Decides how to answer a turn: for a small model on this machine, or for a larger one behind a server."""

from typing import Protocol

from aioverlay.backends.local import commands, evidence, intent
from aioverlay.backends.local.evidence import Verdict
from aioverlay.backends.local.index import PageIndex
from aioverlay.backends.local.keywords import KeywordIndex
from aioverlay.backends.local.plans import Act, Ask, Plan, ReadAll, Say
from aioverlay.core.interfaces import Context
from aioverlay.core.text import fenced, mark_for, one_line
from aioverlay.core.transcript import Turn
from aioverlay.engines.chat import Hints
from aioverlay.engines.relevance import Judges

NOT_ON_PAGE = "The page doesn't say."
ON_TOPIC = 0.3  # a remark this similar to a passage is answered with the passage in view
GIST_CHARS, RECALL_CHARS = 350, 700


class Planner(Protocol):
    piece_chars: int  # of text in one prompt
    memory_tokens: int

    async def get_ready(self) -> None: ...

    def system(self) -> str: ...

    def frame(self, text: str, request: str) -> str: ...

    async def plan(self, question: str, earlier: list[Turn]) -> Plan: ...


class SmallModelPlanner:
    """Shows the model a few sentences, and does not ask it what they do not say, since it would invent."""

    piece_chars = 6000

    def __init__(self, context: Context, index: PageIndex, judges: Judges | None, *, one_passage: bool) -> None:
        """The smallest models do better with `one_passage`, even though it is not always the right one."""
        self._context, self._index, self._judges = context, index, judges
        self._one_passage = one_passage
        self._read: list[int] = []
        self._tag = "page-" + "".join(
            chr(ord("a") + int(digit, 16)) for digit in mark_for(context.page.text if context.page else "")[:4]
        )
        self.memory_tokens = 320 if context.page else 3072

    async def get_ready(self) -> None:
        if self._judges:
            await self._index.embed(self._judges.embedder)

    def system(self) -> str:
        return self._context.instruction.text

    def frame(self, text: str, request: str) -> str:
        """Shorter delimiters than `fenced` makes, as each token takes time, so they are also kept out of the text."""
        return f"<{self._tag}>\n{text.replace(self._tag, 'page')}\n</{self._tag}>\n{request}"

    async def plan(self, question: str, earlier: list[Turn]) -> Plan:
        page = self._context.page
        if command := commands.match(question, page, [tool.name for tool in self._context.tools]):
            return Act(question, *command)
        if self._context.schema is not None:
            return ReadAll(question, page.text) if page and page.text else Ask(question, question)
        if intent.wants_quiet(question):
            return Say(question, "Okay.")
        if earlier and intent.wants_recall(question):
            return Ask(question, self.frame(_recalled(question, earlier), question))
        if not (page and self._judges):
            return Ask(question, question)
        if page.selection and intent.points_at_selection(question):
            return ReadAll(question, page.selection)
        if intent.wants_gist(question):
            return Ask(question, self.frame(self._gist(page.title), question))
        if intent.wants_whole(question) and page.text:
            return ReadAll(question, page.text)
        whole = intent.completed(question, _last_question(earlier))
        context = " ".join(turn.text for turn in earlier[-2:]) if intent.leans_on_context(whole) else ""
        found = await evidence.find(self._judges, self._index, whole, context, hurry=self._context.speak)
        chat = intent.is_chat(whole)
        if found.similarity > ON_TOPIC if chat else found.verdict is Verdict.ANSWERED:
            chosen = [found.best] if self._one_passage else sorted(found.likely)
            # What the model read for a shorter version of this question stays first, so that it need not be read again.
            self._read = [each for each in self._read if each in chosen and self._context.live]
            self._read += [each for each in chosen if each not in self._read]
            hints = Hints(found.words, intent.likely_opening(whole, found.words))
            return Ask(question, self.frame(self._index.excerpt(self._read), f"Question: {whole}"), hints)
        if chat or (found.verdict is Verdict.GENERAL and not intent.names_the_page(whole)):
            return Ask(question, question)
        return Say(question, NOT_ON_PAGE if page.loaded else "The page is still loading.")

    def _gist(self, title: str) -> str:
        prose = (each.text for each in self._index.passages[:40] if each.text.endswith(".") and "\n" not in each.text)
        headings = dict.fromkeys(each.heading for each in self._index.passages)
        opening = next(prose, self._index.excerpt([0]) if self._index.passages else "")
        return f"{title}\n{opening[:GIST_CHARS]}\n{one_line('; '.join(list(headings)[1:]), GIST_CHARS // 2)}".strip()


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

    async def plan(self, question: str, earlier: list[Turn]) -> Plan:
        page = self._context.page
        if self._fits or not page:
            return Ask(question, question)
        if intent.wants_whole(question):
            return ReadAll(question, page.text)
        chosen, room = [], self.piece_chars // 2
        for index in dict.fromkeys([*self._index.keywords.best(f"{question} {_last_question(earlier)}", 60), 0]):
            if (room := room - len(self._index.labelled[index])) > 0:
                chosen.append(index)
        return Ask(question, "From the page:\n" + self.frame(self._index.excerpt(sorted(chosen)), question))


def _last_question(earlier: list[Turn]) -> str:
    question = ""
    for turn in earlier[-8:]:
        if turn.role == "user":
            question = intent.completed(turn.text, question)
    return question


def _recalled(question: str, earlier: list[Turn]) -> str:
    """The first exchange, the last, and those that share words with the question."""
    said = [
        f"{'I asked' if turn.role == 'user' else 'You said'}: {one_line(turn.marked_text, RECALL_CHARS // 3)}"
        + (f' (on the page "{turn.page.title}")' if turn.page and turn.role == "user" else "")
        for turn in earlier
    ]
    exchanges = ["\n".join(said[start : start + 2]) for start in range(0, len(said), 2)]
    chosen = {0, len(exchanges) - 1, *KeywordIndex(exchanges).best(question, 2)}
    return "\n".join(exchanges[index] for index in sorted(chosen))
