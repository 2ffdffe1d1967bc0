"""Help for a small model with tools: what a command means here, which tools to offer, and how to ask for arguments."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from aioverlay.answering import prompts
from aioverlay.answering.intents import ACTIONS, Intent
from aioverlay.core.text import one_line
from aioverlay.core.tools import Tool
from aioverlay.core.transcript import Turn
from aioverlay.engines.chat import Message

if TYPE_CHECKING:
    from aioverlay.engines.embedder import Embedder

MOST_OFFERED = 3
# The least cosine similarity between a request and a tool that is offered for it.
NEAR, NEARER_THAN_A_BUILTIN = 0.2, 0.45
NEEDS_VISION = ("look",)
# Words such as "next" and "go back" mean one thing while a text is being read aloud, and another at other times.
READING = ("read_aloud", "control_reading")
WHILE_READING = {("go_back", None): "back", ("control_video", "pause"): "stop", ("control_video", "play"): "resume"}
NOT_READING = {"repeat": "repeat", "stop": "quiet", "resume": "last_reply", "next": "last_reply"}
GOING_ON = {"scroll": "scroll", "find_text": "next_match", "next_match": "next_match"}


def in_context(intent: Intent, earlier: Sequence[Turn]) -> Intent:
    """What the intent comes to, after the last thing that was done."""
    last = next((turn.actions[-1] for turn in reversed(earlier) if turn.actions and turn.actions[-1].ok), None)
    action = (intent.arguments or {}).get("action")
    if last and last.name in READING:
        meant = WHILE_READING.get((intent.name, action))
        return Intent("control_reading", intent.probability, {"action": meant}) if meant else intent
    if intent.name != "control_reading":
        return intent
    if action in ("next", "resume") and last and last.name in GOING_ON:
        return Intent(GOING_ON[last.name], intent.probability, last.args if last.name == "scroll" else {})
    if action in ("next", "resume") and not earlier:
        return Intent("scroll", intent.probability, {"direction": "down"})
    return Intent(NOT_READING[action], intent.probability, {}) if action in NOT_READING else intent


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
