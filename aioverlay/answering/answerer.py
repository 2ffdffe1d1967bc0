"""From a turn to the words of its reply, in one way for on-device and served models."""

import asyncio
import json
import math
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING, Any

from aioverlay.answering import actions, extraction, honesty, own_tools, planner, prompts, replies, tool_loop
from aioverlay.answering.citing import source_of
from aioverlay.answering.desk import Desk
from aioverlay.answering.material import Part
from aioverlay.answering.plans import Act, Ask, Compute, Extract, Plan, ReadAll, Say
from aioverlay.answering.tables import calculator
from aioverlay.answering.tidy import tidied, unless_fixed
from aioverlay.answering.whole import WholeReader
from aioverlay.core.errors import AioverlayError
from aioverlay.core.events import Notice, Usage
from aioverlay.core.reports import Cited, Report
from aioverlay.core.tools import ToolResult
from aioverlay.engines.chat import ChatModel, Message, NoVisionError, Sampling, ToolCall

if TYPE_CHECKING:
    from aioverlay.engines.llm import LocalModel

Pieces = AsyncGenerator[str]
Reporter = Callable[[Report], None]
ARGUMENT_TOKENS = 1024
SKIMMED = "This rests on the outline and {}% of the text, from all over it. --read-all reads all of it."


class Answerer:
    """Carries out the planner's plans. `local` is the desk's model again, if its cache and states are within reach."""

    def __init__(self, desk: Desk, sampling: Sampling, local: "LocalModel | None" = None) -> None:
        self._desk, self._context, self._model = desk, desk.context, desk.model
        self._sampling, self._local = sampling, local
        self._probe = honesty.probe_for(local.name) if local else None
        self._calculator = calculator.Calculator(desk, local)
        self._last_prompt: Sequence[Message] = ()

    @property
    def _aside(self) -> ChatModel:
        """The model, for a short prompt that must not take the page's place in its cache."""
        return self._local.scratch if self._local else self._model

    @property
    def _chooser(self) -> ChatModel:
        """The model, with a cache that keeps the menu of the user's own tools."""
        return self._local.scratch.scratch if self._local else self._model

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
            await self._chooser.prefill([own_tools.menu(own)])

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
                pieces = _once(reply)
            case Act(request, otherwise=otherwise) if otherwise and not await self._is_order(request):
                pieces = self.answer(otherwise, sure, report)
            case Act():
                pieces = self._act(plan)
            case Ask(otherwise=None):
                pieces = self._ask(plan, sure, report)
            case Ask(otherwise=otherwise) if otherwise:
                pieces = self._use_tools(plan, partial(self.answer, otherwise, sure, report))
            case Compute():
                pieces = self._compute(plan, sure, report)
            case ReadAll():
                pieces = self._read_all(plan, report)
            case Extract(request):
                pieces = self._extract(request, report)
        async with aclosing(pieces):
            async for piece in pieces:
                yield piece

    def describe(self) -> str:
        def shown(messages: Sequence[Message]) -> str:
            return "\n\n".join(f"[{each.get('name', each['role'])}]\n{each['content']}" for each in messages)

        desk = self._desk
        standing = [*desk.opening(desk.goal), *desk.history()]
        if beyond := [message for message in self._last_prompt[1:] if message not in standing]:
            return f"{shown(standing)}\n\nWith the last request, the model was also given:\n\n{shown(beyond)}"
        return shown(standing)

    async def _ask(self, plan: Ask, sure: asyncio.Event, report: Reporter) -> Pieces:
        absence = await self._absence(plan.messages) if plan.factual else -math.inf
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
            pieces = _once(replies.in_language_of(plan.request, replies.NOT_ON_PAGE))
        elif absent:
            pieces = self._reply([*plan.messages[:-1], prompts.user(f"{plan.request}\n{prompts.NOT_THERE}")])
        else:
            pieces = self._reply(plan.messages, tools=plan.tools, run_tool=self._context.run_tool, first_call=plan.call)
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
            if await self._absence(found.messages, local) <= 0:
                said = False
                pieces = self._reply(found.messages, model=local, tools=tools, run_tool=self._context.run_tool)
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
        async with aclosing(self._reply(messages, model=self._aside)) as pieces:
            async for piece in pieces:
                yield piece

    async def _absence(self, messages: Sequence[Message], local: "LocalModel | None" = None) -> float:
        """The probe's score. A model that has no probe is left to decline in its own words."""
        if not ((local := local or self._local) and self._probe) or messages[-1].get("images"):
            return -math.inf
        self._last_prompt = messages
        return self._probe.score(await local.hidden_states(messages))

    async def _is_order(self, request: str) -> bool:
        written = await self._written(self._aside, actions.order_prompt(request), actions.ORDER_SCHEMA)
        return bool(json.loads(written)["tool"] == "browser")

    async def _act(self, plan: Act) -> Pieces:
        if plan.tool.name in actions.NEEDS_VISION and not self._model.vision:
            yield str(NoVisionError("This model"))
            return
        if (arguments := plan.intent.arguments) is not None:
            written = json.dumps(dict(arguments))
        else:
            messages = actions.arguments_prompt(plan.tool, plan.request, plan.intent)
            written = await self._written(self._aside, messages, plan.tool.closed_parameters)
        result = await tool_loop.run(ToolCall(plan.tool.name, written), self._context.run_tool)
        if said := result.first_line:
            yield said

    async def _use_tools(self, plan: Ask, otherwise: Callable[[], Pieces]) -> Pieces:
        """The model's words count only once a tool has run. If none succeeded, the reply is the tool's own reason."""
        results: list[ToolResult] = []

        async def run_tool(name: str, arguments: dict[str, Any]) -> ToolResult:
            results.append(await self._context.run_tool(name, arguments))
            return results[-1]

        if call := plan.call or await self._own_call(plan):
            async with aclosing(self._reply(plan.messages, run_tool=run_tool, first_call=call)) as pieces:
                async for piece in pieces:
                    if not any(result.ok for result in results):
                        break
                    yield piece
        if not any(result.ok for result in results):
            async with aclosing(_once(results[-1].first_line) if results else otherwise()) as pieces:
                async for piece in pieces:
                    yield piece

    async def _own_call(self, plan: Ask) -> ToolCall | None:
        """The call of one of the user's own tools, or None if the model finds that the request needs none."""
        messages = own_tools.choice_prompt(plan.tools, plan.request, self._desk.earlier)
        name = json.loads(await self._written(self._chooser, messages, own_tools.choice_schema(plan.tools)))["tool"]
        if not (tool := next((tool for tool in plan.tools if tool.name == name), None)):
            return None
        messages = [*plan.messages[:-1], own_tools.for_arguments(tool, plan.messages[-1])]
        return ToolCall(name, await self._written(self._model, messages, tool.closed_parameters))

    async def _written(self, model: ChatModel, messages: list[Message], schema: dict[str, Any]) -> str:
        self._last_prompt = messages
        pieces = tool_loop.reply(model, messages, Sampling(), max_tokens=ARGUMENT_TOKENS, schema=schema)
        return "".join([piece async for piece in pieces])

    def _read_all(self, plan: ReadAll, report: Reporter) -> Pieces:
        reader, desk = self._reader(report), self._desk
        if plan.manner == "digest":
            return reader.digest(plan.request, plan.parts, min(desk.abilities.documents // 2, desk.room))
        room = min(desk.abilities.piece, desk.room // 2)
        read = {"rewrite": reader.rewrite, "collect": reader.collect, "count": reader.count}[plan.manner]
        return read(plan.request, plan.parts, room)

    async def _extract(self, request: str, report: Reporter) -> Pieces:
        """A list may draw on all of a long input. Single values come from the passages that match the fields."""
        desk, schema = self._desk, self._context.schema or {}
        written = json.dumps(schema, ensure_ascii=False)
        if not self._context.documents:
            value = await self._json(desk.messages(f"{request}\n{prompts.AS_JSON} {written}", 0), schema)
        else:
            loose, lead = extraction.relaxed(schema), desk.material.lead_length
            asked = f"{prompts.FROM_THE_TEXT} {prompts.AS_JSON} {written}\n{request}"
            if '"array"' in written and not desk.material.fits:
                value, parts = None, [Part(page.name, page.main_text) for page in desk.documents]
                for part in self._reader(report).cut(parts, min(desk.abilities.piece, desk.room // 2)):
                    found = await self._verified(asked, loose, partial(self._alone, part=part), part.text)
                    value = extraction.merged(value, found, schema)
            else:
                excerpt = await desk.excerpt(f"{request} {' '.join(schema.get('properties', ()))}", lead)
                text = "\n".join(f"{page.title}\n{page.text}" for page in self._context.documents)
                value = await self._verified(asked, loose, partial(desk.messages, read=lead, parts=excerpt), text)
        yield json.dumps(extraction.settled(value, schema), ensure_ascii=False)

    async def _verified(
        self, request: str, schema: dict[str, Any], prompt: Callable[[str], list[Message]], text: str
    ) -> Any:
        async def is_absent(question: str) -> bool:
            return await self._absence(prompt(question)) > honesty.UNSURE

        return await extraction.verified(await self._json(prompt(request), schema), schema, text, is_absent)

    async def _json(self, messages: list[Message], schema: dict[str, Any]) -> Any:
        written = "".join([piece async for piece in self._reply(messages, schema=schema)])
        try:
            return json.loads(written, parse_constant=int)  # `int` refuses NaN and Infinity.
        except (ValueError, RecursionError):
            raise AioverlayError("The model's reply does not fit the schema: it is not JSON.") from None

    def _reader(self, report: Reporter) -> WholeReader:
        return WholeReader(
            lambda request, part: self._reply(self._alone(request, part)),
            self._desk.tokens,
            lambda note: report(Notice(note)),
        )

    def _alone(self, request: str, part: Part) -> list[Message]:
        """A prompt about one text, without the documents or the conversation."""
        return [*self._desk.prompts.opening([part]), prompts.user(request)]

    def _reply(self, messages: Sequence[Message], model: ChatModel | None = None, **options: Any) -> Pieces:
        self._last_prompt = messages
        pieces = tool_loop.reply(
            model or self._model, messages, self._sampling, max_tokens=self._desk.abilities.reply, **options
        )
        if self._local:
            return tidied(pieces, "\n".join(message["content"] for message in messages))
        return pieces


async def _once(text: str) -> Pieces:
    yield text
