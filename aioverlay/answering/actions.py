"""Help for a small model with the built-in tools: what a command means here, and how to ask for arguments."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from aioverlay.answering import prompts
from aioverlay.answering.intents import Intent, Intents
from aioverlay.answering.intents.labels import COMMANDS
from aioverlay.answering.intents.slots import SURE, split
from aioverlay.core.tools import Mention, Tool
from aioverlay.core.transcript import Turn
from aioverlay.engines import runtime
from aioverlay.engines.chat import Message

TRUSTED = 0.4  # A likelier command that names nothing on the page, such as a search, gives way to no rival.
PLAUSIBLE = 0.2  # the least chance of the guesses that fit the page, for the page to settle anything
SETTLED, CERTAIN = 0.55, 0.8  # Above these, a command that fits the page and any other intent get no second opinion.
# Chances that the words around a name are an order: enough alone, enough if the whole request seems one too, enough to
# ask the model, and too little for that even if the whole request is nearly one.
CLEAR_FRAME, LIKELY_FRAME, POSSIBLE_FRAME, NO_FRAME = 0.7, 0.4, 0.33, 0.02
RIVAL_SHARE = 0.33
ONLY_TELLING = ("list_links",)  # These change nothing, so they need less evidence than other commands.
NEEDS_VISION = ("look",)
FROM_WORDS = ("ticked",)  # A tool finds these arguments in the request itself, so a small model does not guess them.
# Words such as "next" and "go back" mean one thing while a text is being read aloud, and another at other times.
READING = ("read_aloud", "control_reading")
WHILE_READING = {("go_back", None): "back", ("control_video", "pause"): "stop", ("control_video", "play"): "resume"}
NOT_READING = {"repeat": "repeat", "stop": "quiet", "resume": "last_reply", "next": "last_reply"}
GOING_ON = {"scroll": "scroll", "find_text": "next_match", "next_match": "next_match"}
# Straight after a search, these go before any intent that is less than likely.
ONWARD, LIKELY = ("next_match", "control_reading"), 0.5


def in_context(intent: Intent, earlier: Sequence[Turn]) -> Intent:
    """What the intent comes to, after the last thing that was done."""
    last = next((turn.actions[-1] for turn in reversed(earlier) if turn.actions and turn.actions[-1].ok), None)
    action = (intent.arguments or {}).get("action")
    if last and last.name in READING:
        meant = WHILE_READING.get((intent.name, action))
        return Intent("control_reading", intent.probability, {"action": meant}) if meant else intent
    if intent.doubt and intent.doubt.name in ONLY_TELLING:
        return intent.doubt
    searching = last and GOING_ON.get(last.name) == "next_match" and last in earlier[-1].actions
    if searching and intent.probability < LIKELY and any(rival.name in ONWARD for rival in intent.rivals):
        return Intent("next_match", intent.probability, {})
    if searching and action == "skip_section":
        return Intent("next_match", intent.probability, {})
    if intent.name != "control_reading":
        return intent
    if action in ("next", "resume") and last and last.name in GOING_ON:
        return Intent(GOING_ON[last.name], intent.probability, last.args if last.name == "scroll" else {})
    if action in ("next", "resume") and not earlier:
        return Intent("scroll", intent.probability, {"direction": "down"})
    return Intent(NOT_READING[action], intent.probability, {}) if action in NOT_READING else intent


async def on_the_page(
    request: str, intent: Intent, tools: Sequence[Tool], intents: Intents
) -> tuple[Intent | None, bool]:
    """The command that fits the page best, and whether it is so clear that the model need not be asked if it is one.

    There are two opinions: that of the whole request, and that of the words around a thing that it names.
    """
    found, ordered = await grounded(intent, tools), intent.name in COMMANDS - {"quiet"}
    if found and found.arguments and ordered and found.probability > SETTLED:
        return found, True
    clear = bool(found and _is_clear(found, intent))
    orders = [
        await runtime.run(intents.about, request, mention)
        for mention in await _mentions(request, intent, tools)
        if mention.alone or not found
    ]
    if not (best := max(orders, key=lambda each: each.probability, default=None)):
        return found, clear
    if any(_contests(each, best) for each in orders):
        best = replace(best, arguments=None)
    if best.probability > (LIKELY_FRAME if ordered or clear else CLEAR_FRAME):
        return best, True
    if found and ordered:
        return found, True
    if best.probability > POSSIBLE_FRAME:
        return best, False
    return found if best.probability > NO_FRAME else None, False


def _contests(order: Intent, best: Intent) -> bool:
    """Whether it is for another option of the same menu, as in "tea rather than coffee". The model tells which."""
    one, other = order.arguments or {}, best.arguments or {}
    rival = "option" in one and one != other and one["target"] == other.get("target")
    return rival and order.probability > RIVAL_SHARE * best.probability


async def _mentions(request: str, intent: Intent, tools: Sequence[Tool]) -> list[Mention]:
    """What no tool seems able to do may be a button's whole name, but "Buy it" must not press "Buy now"."""
    naming = {tool.name: tool.mentioned for tool in tools if tool.mentioned}
    limit = 1 if intent.name in naming else TRUSTED if intent.name in COMMANDS - {"unsupported"} else CERTAIN
    if not naming or intent.probability > limit:
        return []
    found = await next(iter(naming.values()))(split(request))
    return [each for each in found if each.share == 1 or intent.name != "unsupported"]


async def grounded(intent: Intent, tools: Sequence[Tool]) -> Intent | None:
    """The intent, or else the first of its rivals, whose arguments name something that the page has.

    The page settles which of the user's words are the arguments, and adds none of its own.
    """
    locating = {tool.name: tool for tool in tools if tool.locate}
    if intent.name in COMMANDS - locating.keys() and intent.probability > TRUSTED:
        return None
    for command in (intent, *intent.rivals):
        if not ((tool := locating.get(command.name)) and tool.locate):
            continue
        guesses = [guess for guess in command.guesses if guess.arguments.keys() >= set(tool.parameters["required"])]
        places = await tool.locate([guess.arguments for guess in guesses]) if guesses else []
        chances: defaultdict[str, float] = defaultdict(float)
        for guess, place in zip(guesses, places, strict=True):
            chances[place] += guess.chance if place else 0
        if (total := sum(chances.values())) > PLAUSIBLE:
            best = max(chances, key=chances.__getitem__)
            arguments = guesses[places.index(best)].arguments if chances[best] > SURE * total else None
            return replace(command, arguments=arguments)
    return None


def _is_clear(found: Intent, intent: Intent) -> bool:
    """Whether a command that fits the page needs no model's word that it is one. Consent guards all but scrolling."""
    doubted = intent.doubt and intent.doubt.name == found.name and found.probability > TRUSTED
    nearly = found.name != "scroll_to" and (doubted or found.probability > 2 * intent.probability)
    return bool(nearly) or intent.name in COMMANDS - {"quiet"}


def order_prompt(request: str) -> list[Message]:
    """For a request that the classifier could not tell from an order."""
    return [{"role": "system", "content": prompts.IS_IT_AN_ORDER}, prompts.user(f'"{request}" ->')]


def arguments_schema(tool: Tool) -> dict[str, Any]:
    asked = {name: each for name, each in tool.parameters["properties"].items() if name not in FROM_WORDS}
    return tool.closed_parameters | {"properties": asked}


def arguments_prompt(tool: Tool, request: str, intent: Intent) -> list[Message]:
    """It holds nothing from the page, so a page has no say in what is clicked or typed."""
    messages: list[Message] = [{"role": "system", "content": f"{prompts.ARGUMENTS}\n{tool.name}: {tool.description}"}]
    for utterance, arguments in reversed(intent.examples):
        messages += [prompts.user(utterance), prompts.assistant(json.dumps(arguments, ensure_ascii=False))]
    return [*messages, prompts.user(request)]
