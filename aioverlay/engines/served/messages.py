"""Messages and tools as the OpenAI protocol writes them, and an estimate of their tokens."""

import base64
import itertools
import json
import re
import string
from collections.abc import Sequence
from typing import Any

from aioverlay.core.page import Image
from aioverlay.core.text import defused
from aioverlay.core.tools import Tool
from aioverlay.engines.chat import Message, ToolCall

MESSAGE_TOKENS = 5
CALL_TOKENS = 20
TOOL_PREAMBLE_TOKENS = 120  # A chat template explains how to call tools.
IMAGE_TOKENS = 1500
_DENSE = (string.digits + string.punctuation).encode()


def encoded(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Only a user's message may hold images, so those in a run of tool results follow it as one."""
    sent: list[dict[str, Any]] = []
    for are_results, group in itertools.groupby(messages, lambda message: message["role"] == "tool"):
        run = list(group)
        sent += map(_message, run)
        if are_results and (images := [image for message in run for image in message.get("images", ())]):
            sent.append(_message({"role": "user", "content": "This is the tool's image.", "images": images}))
    return sent


def declared(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def count(messages: Sequence[Message], tools: Sequence[Tool]) -> int:
    """An estimate on the high side, since servers share no way to count."""
    total = TOOL_PREAMBLE_TOKENS * bool(tools)
    total += sum(len(json.dumps(declared(tool), ensure_ascii=False).encode(errors="replace")) // 3 for tool in tools)
    for message in messages:
        total += MESSAGE_TOKENS + _tokens(message["content"]) + IMAGE_TOKENS * len(message.get("images", ()))
        total += sum(CALL_TOKENS + _tokens(call.name + call.arguments) for call in message.get("calls", ()))
    return total


def _tokens(text: str) -> int:
    """Many tokenizers give each digit and punctuation mark a token of its own, and no token holds two words."""
    data = text.encode(errors="replace")
    sparse = len(data.translate(None, _DENSE))
    return len(data) - sparse + max(sparse // 3, len(re.findall(rb"[A-Za-z]+", data)))


def _message(message: Message) -> dict[str, Any]:
    text = defused(message["content"])
    sent: dict[str, Any] = {"role": message["role"], "content": text}
    if message["role"] == "user" and (images := message.get("images")):
        sent["content"] = [*map(_image, images), *([{"type": "text", "text": text}] if text else [])]
    if calls := message.get("calls"):
        sent["tool_calls"] = [_call(call) for call in calls]
    if call := message.get("call"):
        sent["tool_call_id"] = call.id
    return sent


def _image(image: Image) -> dict[str, Any]:
    url = f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def _call(call: ToolCall) -> dict[str, Any]:
    """Servers parse the arguments of earlier calls, and refuse the whole request if they are not an object."""
    try:
        arguments = call.arguments if isinstance(json.loads(call.arguments), dict) else "{}"
    except (ValueError, RecursionError):
        arguments = "{}"
    return {**call.extra, "id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
