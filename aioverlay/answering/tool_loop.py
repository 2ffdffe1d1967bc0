"""The one loop in which a chat model calls tools, sees their results, and answers."""

import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from typing import Any

from aioverlay.core.errors import AioverlayError
from aioverlay.core.tools import Tool, ToolResult
from aioverlay.engines.chat import ChatModel, Message, Sampling, ToolCall

RunTool = Callable[[str, dict[str, Any]], Awaitable[ToolResult]]
MAX_ROUNDS, MAX_CALLS = 6, 12
REPLY_ROOM = 256  # tokens that a tool's result must leave for the reply
CUT = "\n[The rest was cut off, as it does not fit.]"
NO_VISION = "\n[The image was left out: this model cannot see. Tell the user so, and do not guess what it shows.]"


async def reply(
    model: ChatModel,
    messages: Sequence[Message],
    sampling: Sampling,
    *,
    max_tokens: int,
    tools: Sequence[Tool] = (),
    run_tool: RunTool | None = None,
    schema: dict[str, Any] | None = None,
    prefix: str = "",
    rounds: int = MAX_ROUNDS,
    first_call: ToolCall | None = None,
) -> AsyncGenerator[str]:
    """The reply's text in pieces. After `rounds` of calls the tools are withdrawn, and the model must answer.

    `first_call` is run as if the model had begun by making it.
    """
    messages, calls_left, gap = list(messages), MAX_CALLS, ""
    if schema is not None or model.count(messages, tools) + REPLY_ROOM > model.window:
        tools = ()
    text, calls = "", [first_call] if first_call else []
    while True:
        if calls and run_tool:
            results = [await run(call, run_tool) for call in calls[:calls_left]]
            if ending := next((result for result in results if result.asks or result.recital), None):
                yield gap + ending.first_line
                return
            messages.append({"role": "assistant", "content": text, "calls": calls[:calls_left]})
            messages += _told(model, calls, results, model.window - REPLY_ROOM - model.count(messages, tools))
            crowded = model.count(messages, tools) + REPLY_ROOM * 3 // 2 > model.window
            calls_left, rounds = calls_left - len(results), 0 if crowded else rounds - 1
        offered = tools if rounds > 0 and calls_left > 0 else ()
        limit = min(max_tokens, model.window - model.count(messages, offered))
        pieces = model.generate(messages, sampling, max_tokens=limit, schema=schema, prefix=prefix, tools=offered)
        text, calls = "", []
        async with aclosing(pieces):
            async for piece in pieces:
                if isinstance(piece, ToolCall):
                    calls.append(piece)
                else:
                    yield piece if text else gap + piece
                    text += piece
        if not calls or (text.strip() and not offered):
            return
        if not (offered and run_tool):
            raise AioverlayError("The model kept calling tools, and gave no answer.")
        gap = " " if text else gap


async def run(call: ToolCall, run_tool: RunTool) -> ToolResult:
    try:
        arguments = json.loads(call.arguments or "{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        return ToolResult("The arguments are not a JSON object.", ok=False)
    return await run_tool(call.name, arguments)


def _told(model: ChatModel, calls: Sequence[ToolCall], results: Sequence[ToolResult], room: int) -> list[Message]:
    """The results as messages, which share `room` tokens."""
    told = []
    for call, result in zip(calls, results, strict=False):
        note = NO_VISION if result.images and not model.vision else ""
        told.append(_fitted(model, call, result.text + note, room // len(results)))
    if model.vision and (images := [image for result in results for image in result.images]):
        told.append({"role": "user", "content": "This is what the tool returned.", "images": images})
    return told


def _fitted(model: ChatModel, call: ToolCall, text: str, room: int) -> Message:
    message: Message = {"role": "tool", "content": text, "call": call}
    kept = len(text)
    while kept > 100 and (kept > 20 * model.window or model.count([message]) > room):
        kept = kept * 3 // 4
        message["content"] = text[:kept] + CUT
    return message
