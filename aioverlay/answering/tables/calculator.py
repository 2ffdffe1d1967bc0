"""From a question about tables to the prompt that has its result."""

import asyncio
import json
import logging
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from aioverlay.answering import prompts, tool_loop
from aioverlay.answering.desk import Desk
from aioverlay.answering.material import Part
from aioverlay.answering.plans import Compute, Plan, ReadAll
from aioverlay.answering.tables import grounding, prompt, query, results
from aioverlay.answering.tables.table import Table, tables_of
from aioverlay.core.errors import AioverlayError
from aioverlay.core.page import Source
from aioverlay.core.text import defused, one_line
from aioverlay.engines import runtime
from aioverlay.engines.chat import Message, Sampling

if TYPE_CHECKING:
    from aioverlay.engines.llm import LocalModel

INTENTS = ("ask", "general", "count", "collect", "task", "recall")  # "How much did we spend?" sounds like the last.
MIN_ROWS = 6
QUERY_TOKENS = 200
NOTES_CHARS = 400  # So little text around the tables is given with each result.
EARLIER_CHARS = 160
CITED_ROWS = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Computed:
    """A prompt with a query's result. With `alone`, it has nothing else of the documents."""

    messages: list[Message]
    source: Source
    alone: bool


def applies(desk: Desk) -> bool:
    """Whether the documents are mostly tables, of more rows than the model can be trusted to read.

    A model that cannot tell when to decline cannot tell when no query fits, either.
    """
    gains = desk.abilities.declines if desk.abilities.guided else not desk.material.fits
    if not gains or any(page.images for page in desk.documents):
        return False
    rows = [line for page in desk.documents for line in page.main_text.split("\n") if line.startswith("|")]
    return len(rows) >= MIN_ROWS + 2 and 2 * sum(map(len, rows)) > sum(len(page.main_text) for page in desk.documents)


class Calculator:
    """On-device, queries are written in a cache of their own, so that each costs only its question."""

    def __init__(self, desk: Desk, local: "LocalModel | None") -> None:
        self._desk, self._local = desk, local

    @cached_property
    def _contents(self) -> tuple[dict[str, Table], str, str]:
        """The tables, the text around them, and the system message. It blocks."""
        tables, notes = tables_of(self._desk.documents)
        return tables, notes, prompt.INSTRUCTION + defused(prompt.described(tables))

    async def get_ready(self) -> list[Message] | None:
        """The start of each query's prompt, or None if there are too many columns to tell the model of."""
        desk = self._desk
        tables, _, system = await asyncio.to_thread(lambda: self._contents)
        if not tables or desk.tokens(system) > min(desk.room, desk.abilities.documents):
            return None
        opening: list[Message] = [{"role": "system", "content": system}]
        if self._local:
            await self._local.scratch.scratch.recall_prefix(prompt.INSTRUCTION)
            await self._local.scratch.scratch.prefill(opening)
        return opening

    async def compute(self, plan: Compute) -> Computed | Plan:
        """The plan to take instead, if no query fits the request or its result is too long for one prompt."""
        if not (opening := await self.get_ready()):
            return plan.otherwise
        try:
            found = await self._query(opening, plan.request)
            return await asyncio.to_thread(self._prompt, found, plan)
        except (AioverlayError, ValueError, RecursionError, query.QueryError):
            return plan.otherwise  # If the model or its server is at fault, that plan fails too, and says why.

    async def _query(self, opening: list[Message], request: str) -> query.Query:
        desk, tables = self._desk, self._contents[0]
        follows = not desk.abilities.guided or grounding.leans_back(request)
        last = [one_line(turn.text, EARLIER_CHARS) for turn in desk.earlier[-2:] if follows]
        earlier = f"Earlier: {' '.join(last)}\n" if last else ""
        model = self._local.scratch.scratch if self._local else desk.model
        messages, schema = [*opening, prompts.user(earlier + request)], query.schema(tables, earlier + request)
        pieces = tool_loop.reply(model, messages, Sampling(), max_tokens=QUERY_TOKENS, schema=schema)
        written = json.loads("".join([piece async for piece in pieces]))
        log.debug("query: %s", written)
        if desk.abilities.guided:
            embed, table = (await desk.embedder()).embed, tables.get(written.get("from")) or next(iter(tables.values()))

            def likeness(value: str) -> float:
                return float(embed([earlier + request, value]).prod(axis=0).sum())

            written = await runtime.run(grounding.grounded, written, table, request, earlier, likeness)
        return await asyncio.to_thread(query.resolved, written, tables)

    def _prompt(self, found: query.Query, plan: Compute) -> Computed | Plan:
        desk, notes = self._desk, self._contents[1]
        table, (lines, rows) = found.table, results.result(found)
        listed = [results.labelled(table, row) for row in rows]
        if not found.conditions and found.select.function == "SUM":
            listed += [results.labelled(table, row) for row in table.footer[-results.FEW :]]
        alone = len(notes) <= NOTES_CHARS and desk.abilities.guided
        text = "\n".join([notes] * bool(notes and alone) + lines + listed)
        if desk.tokens(text[: 20 * desk.room]) > min(desk.abilities.excerpt, desk.room // 2):
            if isinstance(plan.otherwise, ReadAll) and found.conditions:  # Only the rows that match need be read.
                return replace(plan.otherwise, parts=[Part(table.name, "\n".join(listed))])
            return plan.otherwise
        part = Part(table.name, text)
        if alone:
            messages = [*desk.prompts.opening(), *desk.history(), *desk.prompts.turn(plan.asked, [part])]
        else:
            messages = desk.messages(plan.asked, desk.material.lead_length, [replace(part, name=f"from {part.name}")])
        cited = rows or found.rows
        own = [row.line for row in cited if row.document == cited[0].document]
        passage = "\n".join(lines * (not rows) + own[:CITED_ROWS] + ["…"] * (len(own) > CITED_ROWS))
        return Computed(messages, Source(cited[0].document, passage), alone)
