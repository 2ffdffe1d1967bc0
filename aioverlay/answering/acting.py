"""Carries out the plans in which a small model is led to a tool."""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import aclosing
from typing import Any

from aioverlay.answering import actions, own_tools, prompts, tool_loop
from aioverlay.answering.plans import Act, Ask
from aioverlay.answering.writer import Pieces, Writer, once
from aioverlay.core.tools import Tool, ToolResult
from aioverlay.engines.chat import NoVisionError, Sampling, ToolCall

CALL_TOKENS = 1024


async def is_order(writer: Writer, request: str) -> bool:
    """The model's first word tells. Its instructions are read once, and kept on disk."""
    if writer.local:
        await writer.local.scratch.recall_prefix(prompts.IS_IT_AN_ORDER)
    async with aclosing(
        writer.aside.generate(actions.order_prompt(request), Sampling(), max_tokens=CALL_TOKENS)
    ) as said:
        return str(await anext(said, "")).strip().casefold().startswith("order")


async def act(writer: Writer, plan: Act) -> Pieces:
    if plan.tool.name in actions.NEEDS_VISION and not writer.desk.model.vision:
        yield str(NoVisionError("This model"))
        return
    if (arguments := plan.intent.arguments) is not None:
        written = json.dumps(dict(arguments))
    else:
        messages = actions.arguments_prompt(plan.tool, plan.request, plan.intent)
        written = await writer.choice(writer.aside, messages, actions.arguments_schema(plan.tool))
    result = await tool_loop.run(ToolCall(plan.tool.name, written), writer.desk.context.run_tool)
    if said := result.first_line:
        yield said


async def use_tools(writer: Writer, plan: Ask, otherwise: Callable[[], Pieces]) -> Pieces:
    """The model's words count only once a tool has run. If none succeeded, the reply is the tool's own reason."""
    results: list[ToolResult] = []

    async def run_tool(name: str, arguments: dict[str, Any]) -> ToolResult:
        results.append(await writer.desk.context.run_tool(name, arguments))
        return results[-1]

    if call := plan.call or await _own_call(writer, plan):
        async with aclosing(writer.reply(plan.messages, run_tool=run_tool, first_call=call)) as pieces:
            async for piece in pieces:
                if not any(result.ok for result in results):
                    break
                yield piece
    if not any(result.ok for result in results):
        async with aclosing(once(results[-1].first_line) if results else otherwise()) as pieces:
            async for piece in pieces:
                yield piece


async def _own_call(writer: Writer, plan: Ask) -> ToolCall | None:
    """The call of one of the user's own tools, or None if the model finds that the request needs none."""
    if (
        plan.factual
        and isinstance(plan.otherwise, Ask)
        and -math.inf < await writer.absence(plan.otherwise.messages) < 0
    ):
        return None
    call = await _chosen_call(writer, plan, plan.tools)
    if call and own_tools.invents_a_number(call, plan.tools, plan.request, writer.desk.earlier):
        return await _chosen_call(writer, plan, [tool for tool in plan.tools if tool.name != call.name]) or call
    return call


async def _chosen_call(writer: Writer, plan: Ask, among: Sequence[Tool]) -> ToolCall | None:
    messages = own_tools.choice_prompt(plan.tools, plan.request, writer.desk.earlier)
    name = json.loads(await writer.choice(writer.chooser, messages, own_tools.choice_schema(among)))["tool"]
    if not (tool := next((tool for tool in plan.tools if tool.name == name), None)):
        return None
    messages = own_tools.call_prompt(plan.tools, plan.request, writer.desk.earlier)
    pieces = writer.aside.generate(messages, Sampling(), max_tokens=CALL_TOKENS, tools=[own_tools.brief(tool)])
    async with aclosing(pieces):
        first = await anext(pieces, None)
    return first if isinstance(first, ToolCall) else None
