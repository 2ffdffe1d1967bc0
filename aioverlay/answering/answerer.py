"""From a turn to the words of its reply, in one way for on-device and served models."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING

from aioverlay.answering import acting, honesty, own_tools, planner, prompts, replies
from aioverlay.answering.citing import source_of
from aioverlay.answering.desk import Desk
from aioverlay.answering.filling import filled
from aioverlay.answering.plans import Act, Ask, Compute, Extract, Plan, ReadAll, Say
from aioverlay.answering.tables import calculator
from aioverlay.answering.tidy import unless_fixed
from aioverlay.answering.writer import Pieces, Reporter, Writer, once
from aioverlay.core.events import Notice, Usage
from aioverlay.core.reports import Cited
from aioverlay.engines.chat import Message, Sampling

if TYPE_CHECKING:
    from aioverlay.engines.llm import LocalModel

SKIMMED = "This rests on the outline and {}% of the text, from all over it. --read-all reads all of it."


class Answerer:
    """Carries out the planner's plans. `local` is the desk's model again, if its cache and states are within reach."""

    def __init__(self, desk: Desk, sampling: Sampling, local: "LocalModel | None" = None) -> None:
        self._desk, self._context, self._model = desk, desk.context, desk.model
        self._local, self._writer = local, Writer(desk, sampling, local)
        self._calculator = calculator.Calculator(desk, local)

    async def open(self) -> None:
        if self._local:
            await self._local.recall_prefix(self._desk.fixed)

    async def get_ready(self, playing: str = "") -> None:
        """Between turns: have the model read on, and then the conversation so far. Cancelling keeps what is read.

        `playing` is a reply that is written but still being spoken, and so not yet in the transcript.
        """
        desk = self._desk
        messages = [*desk.opening(desk.goal), *desk.history(playing)]
        self._context.report(Usage(self._model.count(messages), desk.window))
        if self._local and self._context.interactive:
            await planner.warm_up(desk)
            if calculator.applies(desk):
                await self._calculator.get_ready()
        await self._model.prefill(messages)
        own = [tool for tool in self._context.tools if not tool.builtin]
        if self._local and self._context.interactive and 0 < len(own) <= own_tools.MENU_LENGTH:
            await self._writer.chooser.prefill([own_tools.menu(own)])

    async def plan(self, request: str) -> Plan:
        return await planner.plan(self._desk, request)

    async def anticipate(self, beginning: str) -> None:
        """Have the model read the words heard so far, unless it has more of the page to read."""
        desk = self._desk
        if self._local and desk.read == desk.goal:
            await self._local.prefill_unfinished(desk.messages(beginning, desk.goal))

    async def chance_of_end(self, plan: Plan) -> float | None:
        """If the reply's own prompt would take long to read, the request is judged alone. A command is not."""
        if not self._local or isinstance(plan, Act | Say) or len(plan.request) > planner.LONGEST_COMMAND:
            return None
        if isinstance(plan, Ask) and plan.cached:
            return await self._local.chance_of_end(plan.messages)
        return await self._local.scratch.chance_of_end([prompts.user(plan.request)])

    async def answer(self, plan: Plan, sure: asyncio.Event, report: Reporter) -> Pieces:
        """Until the turn is `sure` to be over, no tool runs and nothing goes to a server."""
        if not (self._local and (isinstance(plan, Compute) or (isinstance(plan, Ask) and not plan.tools))):
            await sure.wait()
        match plan:
            case Say(_, reply):
                pieces = once(reply)
            case Act(request, otherwise=otherwise) if otherwise and not await acting.is_order(self._writer, request):
                pieces = self.answer(otherwise, sure, report)
            case Act():
                pieces = acting.act(self._writer, plan)
            case Ask(otherwise=None):
                pieces = self._ask(plan, sure, report)
            case Ask(otherwise=otherwise) if otherwise:
                pieces = acting.use_tools(self._writer, plan, partial(self.answer, otherwise, sure, report))
            case Compute():
                pieces = self._compute(plan, sure, report)
            case ReadAll():
                pieces = self._read_all(plan, report)
            case Extract(request):
                pieces = filled(self._writer, request, report)
        async with aclosing(pieces):
            async for piece in pieces:
                yield piece

    def describe(self) -> str:
        def shown(messages: Sequence[Message]) -> str:
            return "\n\n".join(f"[{each.get('name', each['role'])}]\n{each['content']}" for each in messages)

        desk = self._desk
        standing = [*desk.opening(desk.goal), *desk.history()]
        if beyond := [message for message in self._writer.last_prompt[1:] if message not in standing]:
            return f"{shown(standing)}\n\nWith the last request, the model was also given:\n\n{shown(beyond)}"
        return shown(standing)

    async def _ask(self, plan: Ask, sure: asyncio.Event, report: Reporter) -> Pieces:
        absence = await self._writer.absence(plan.messages) if plan.factual else -math.inf
        if plan.partial and absence > honesty.UNSURE:
            self._desk.goal = self._desk.material.lead_length
            pieces = self.answer(await planner.plan(self._desk, plan.request, thorough=True), sure, report)
        else:
            pieces = self._say(plan, absence > 0, report)
        async with aclosing(pieces):
            async for piece in pieces:
                yield piece

    async def _say(self, plan: Ask, absent: bool, report: Reporter) -> Pieces:
        if absent and self._context.instruction.plain:
            pieces = once(replies.in_language_of(plan.request, replies.NOT_ON_PAGE))
        elif absent:
            pieces = self._writer.reply([*plan.messages[:-1], prompts.user(f"{plan.request}\n{prompts.NOT_THERE}")])
        else:
            pieces = self._writer.reply(
                plan.messages, tools=plan.tools, run_tool=self._context.run_tool, first_call=plan.call
            )
        reply = ""
        async with aclosing(pieces):
            async for piece in pieces:
                reply += piece
                yield piece
        documents = self._context.documents
        if plan.skimmed:
            report(Notice(SKIMMED.format(plan.skimmed)))
            if self._context.speak:
                yield f"\n{replies.in_language_of(plan.request, replies.SKIMMED)}"
        elif plan.general and reply.strip() in replies.all_fixed():
            async with aclosing(self._from_memory(plan.request)) as pieces:
                async for piece in pieces:
                    yield piece
        elif (
            not absent and documents and (source := await asyncio.to_thread(source_of, reply, documents, plan.request))
        ):
            report(Cited(source))

    async def _compute(self, plan: Compute, sure: asyncio.Event, report: Reporter) -> Pieces:
        """If the query's result does not answer the request, the documents are read after all."""
        found = await self._calculator.compute(plan)
        if isinstance(found, calculator.Computed):
            local = self._local.scratch if self._local and found.alone else self._local
            if local:
                await local.recall_prefix(self._desk.fixed)
            tools = plan.otherwise.tools if isinstance(plan.otherwise, Ask) else ()
            if await self._writer.absence(found.messages, local) <= 0:
                said = False
                pieces = self._writer.reply(found.messages, model=local, tools=tools, run_tool=self._context.run_tool)
                async with aclosing(unless_fixed(pieces)) as pieces:
                    async for piece in pieces:
                        said = True
                        yield piece
                if said:
                    report(Cited(found.source))
                    return
            found = plan.otherwise
        async with aclosing(self.answer(found, sure, report)) as pieces:
            async for piece in pieces:
                yield piece

    async def _from_memory(self, request: str) -> Pieces:
        """What follows "The page doesn't say." on a general question. The model is not shown the page."""
        yield " "
        messages: list[Message] = [{"role": "system", "content": prompts.FROM_MEMORY}, prompts.user(request)]
        async with aclosing(self._writer.reply(messages, model=self._writer.aside)) as pieces:
            async for piece in pieces:
                yield piece

    def _read_all(self, plan: ReadAll, report: Reporter) -> Pieces:
        reader, desk = self._writer.reader(report), self._desk
        if plan.manner == "digest":
            return reader.digest(plan.request, plan.parts, min(desk.abilities.documents // 2, desk.room))
        read = {"rewrite": reader.rewrite, "collect": reader.collect, "count": reader.count}[plan.manner]
        return read(plan.request, plan.parts, desk.piece)
