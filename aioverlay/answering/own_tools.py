"""Help for a small model with the user's own tools, such as those of MCP servers.

Their declarations would take it many seconds to read. So it first picks a name from a short menu, which stays in its
cache, and then reads that tool's declaration alone. Neither prompt holds the page, so a page has no say in a call.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from babel import Locale

from aioverlay.answering import prompts
from aioverlay.answering.intents import ACTIONS, Intent
from aioverlay.answering.intents.likeness import Overlap, letter_grams, words
from aioverlay.core.text import one_line
from aioverlay.core.tools import Tool
from aioverlay.core.transcript import Turn
from aioverlay.engines.chat import Message, ToolCall
from aioverlay.language import languages
from aioverlay.language.numerals import spelled
from aioverlay.language.terms import language_of

if TYPE_CHECKING:
    from aioverlay.engines.embedder import Embedder

MENU_LENGTH = 16
# The least nearness of a tool for which the menu is put. It rises with the classifier's trust in another use.
NEAR, NEARER = 0.1, 0.4
COMMAND_TRUST, OTHER_TRUST = 0.7, 0.3  # the least in a built-in command, and that in what is no command or question
WORDING = 0.5  # the weight of shared letters, beside the cosine similarity in meaning
SUMMARY_CHARS, HINT_CHARS = 100, 120
SHARED_BY = 3
ABOUT_THE_PAGE = 0.7  # A likelier question goes to the tools only if the page lacks its answer.
FOLLOW_UP_WORDS = 5
NO_TOOL = {
    "browser": "Clicks, types, selects or scrolls in the open page",
    "answer": "Answers a question about the open page, or anything else",
}


def fitting(
    tools: Sequence[Tool], request: str, intent: Intent, earlier: Sequence[Turn], embedder: "Embedder"
) -> list[Tool]:
    """The tools nearest to the request, in their own order, or none if even the nearest is far off."""
    described = [f"{tool.name.replace('_', ' ')}: {one_line(tool.description, 300)}" for tool in tools]
    query = " ".join([*(said for said, _ in _followed(tools, request, earlier)), request])
    meaning, *vectors = embedder.embed([query, *described])
    nearness = np.array(vectors) @ meaning + WORDING * Overlap(described, letter_grams).to(query)
    trust = intent.probability if intent.name == "ask" else OTHER_TRUST
    trust = max(intent.probability, COMMAND_TRUST) if intent.name in ACTIONS else trust
    if nearness.max() < NEAR + NEARER * trust and intent.name != "unsupported":
        return []
    return [tools[at] for at in sorted(np.argsort(-nearness)[:MENU_LENGTH])]


def menu(tools: Sequence[Tool]) -> Message:
    lines = NO_TOOL | {_signature(tool, tools): one_line(tool.description, SUMMARY_CHARS) for tool in tools}
    return {"role": "system", "content": "\n".join([prompts.PICK_TOOL, *map(": ".join, lines.items())])}


def choice_prompt(tools: Sequence[Tool], request: str, earlier: Sequence[Turn]) -> list[Message]:
    messages = [menu(tools)]
    for said, name in _followed(tools, request, earlier):
        messages += [prompts.user(said), prompts.assistant(json.dumps({"tool": name}))]
    return [*messages, prompts.user(request)]


def choice_schema(tools: Sequence[Tool]) -> dict[str, Any]:
    name = {"enum": [*NO_TOOL, *(tool.name for tool in tools)]}
    return {"type": "object", "properties": {"tool": name}, "required": ["tool"], "additionalProperties": False}


def call_prompt(tools: Sequence[Tool], request: str, earlier: Sequence[Turn]) -> list[Message]:
    said = [*(said for said, _ in _followed(tools, request, earlier)), request]
    return [{"role": "system", "content": prompts.OWN_ARGUMENTS}, prompts.user("\n".join(said))]


def invents_a_number(call: ToolCall, tools: Sequence[Tool], request: str, earlier: Sequence[Turn]) -> bool:
    """Whether the call needs a number where the user gave none, which is a sign that it is of the wrong tool."""
    said = " ".join([*(said for said, _ in _followed(tools, request, earlier)), request])
    required = next(tool for tool in tools if tool.name == call.name).parameters.get("required", ())
    needed = [str(value) for name, value in json.loads(call.arguments).items() if name in required]
    if not any(value[:1].isdigit() for value in needed) or any(map(str.isdigit, said)):
        return False
    language = languages.get(language_of(said))
    periods = Locale(language.code).day_periods["format"]["wide"]
    numbers = [*(spelled(number, language) for number in range(101)), periods.get("noon"), periods.get("midnight")]
    return set(words(said)).isdisjoint(words(number)[-1] for number in numbers if number)


def brief(tool: Tool) -> Tool:
    """The tool with a declaration that is quick to read. Its arguments are still checked against the whole one."""
    required, properties = tool.parameters.get("required", ()), {}
    for name, schema in tool.parameters.get("properties", {}).items():
        properties[name] = _brief(schema, HINT_CHARS if name in required else HINT_CHARS // 2)
    summary = one_line(tool.description, SUMMARY_CHARS)
    return replace(tool, description=summary, parameters=tool.parameters | {"properties": properties})


def _brief(schema: Any, hint_chars: int) -> Any:
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if key not in ("title", "default")}
    return kept | ({"description": one_line(str(kept["description"]), hint_chars)} if "description" in kept else {})


def _signature(tool: Tool, tools: Sequence[Tool]) -> str:
    """Its name, with those of its required parameters that few of the tools share, which tell it from its like."""
    shared = Counter(name for each in tools for name in each.parameters.get("required", ()))
    own = [name for name in tool.parameters.get("required", ()) if shared[name] <= SHARED_BY]
    return f"{tool.name}({one_line(', '.join(own), SUMMARY_CHARS)})" if own else tool.name


def _leans(said: Sequence[str]) -> bool:
    classes = [languages.get(code).words for code in languages.CODES]
    return 0 < len(said) <= FOLLOW_UP_WORDS and any(
        said[0] in each.conjunctions | each.prepositions or each.pointing.intersection(said[:2]) for each in classes
    )


def _followed(tools: Sequence[Tool], request: str, earlier: Sequence[Turn]) -> list[tuple[str, str]]:
    """The last request and its tool, if that was one of these and this one leans on it, as "And in Paris?" does."""
    if len(earlier) < 2 or not _leans(words(request)):
        return []
    used = [action.name for action in earlier[-1].actions if any(tool.name == action.name for tool in tools)]
    return [(earlier[-2].text, name) for name in used[-1:]]
