"""Help for a small model with tools: which few to offer it, and a prompt in which it writes a call's arguments."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from aioverlay.answering import prompts
from aioverlay.answering.intents import ACTIONS, Intent
from aioverlay.core.text import one_line
from aioverlay.core.tools import Tool
from aioverlay.engines.chat import Message

if TYPE_CHECKING:
    from aioverlay.engines.embedder import Embedder

MOST_OFFERED = 3
# The least cosine similarity between a request and a tool that is offered for it.
NEAR, NEARER_THAN_A_BUILTIN = 0.2, 0.45


def fitting(tools: Sequence[Tool], request: str, intent: Intent, embedder: "Embedder") -> list[Tool]:
    """The tools nearest in meaning to the request. One that no built-in tool can carry out gets the nearest anyway."""
    least = NEARER_THAN_A_BUILTIN if intent.name in ACTIONS else -1 if intent.name == "unsupported" else NEAR
    described = [f"{tool.name.replace('_', ' ')}: {one_line(tool.description, 300)}" for tool in tools]
    meaning, *vectors = embedder.embed([request, *described])
    ranked = sorted(((float(vector @ meaning), at) for at, vector in enumerate(vectors)), reverse=True)
    return [tools[at] for similarity, at in ranked[:MOST_OFFERED] if similarity > least]


def arguments_prompt(tool: Tool, request: str, intent: Intent) -> list[Message]:
    """It holds nothing from the page, so a page has no say in what is clicked or typed."""
    messages: list[Message] = [{"role": "system", "content": f"{prompts.ARGUMENTS}\n{tool.name}: {tool.description}"}]
    for utterance, arguments in reversed(intent.examples):
        messages += [prompts.user(utterance), prompts.assistant(json.dumps(arguments, ensure_ascii=False))]
    return [*messages, prompts.user(request)]
