"""Decides how a turn is answered: by a tool, by the model on what it has before it, or by reading everything."""

import json
from dataclasses import replace
from datetime import datetime
from typing import Any

from aioverlay.answering import actions, own_tools, prompts, replies
from aioverlay.answering.desk import Desk
from aioverlay.answering.intents import ACTIONS, Intent, Intents
from aioverlay.answering.material import Part
from aioverlay.answering.memory import recalled
from aioverlay.answering.plans import Act, Ask, Compute, Extract, Plan, ReadAll, Say
from aioverlay.answering.tables import calculator
from aioverlay.core.tools import owed_call
from aioverlay.engines import runtime
from aioverlay.engines.chat import ToolCall
from aioverlay.language import languages
from aioverlay.language.languages import ENGLISH
from aioverlay.language.terms import language_of

LONGEST_COMMAND = 400  # characters
SELECTION_TOKENS = 300  # A shorter selection is dealt with in the conversation, with its page in view.
ASK, TASK = Intent("ask", 1, {}), Intent("task", 1, {})


async def plan(desk: Desk, request: str, *, thorough: bool = False) -> Plan:
    """With `thorough`, the model is given all of the lead, however long that takes."""
    context = desk.context
    if context.schema is not None:
        return Extract(request)
    if owed := owed_call(context.tools):
        return _resumed(desk, request, *owed)
    if not desk.abilities.guided:
        intent = ASK if desk.material.fits else await _intent(desk, request)
        planned = await _in_words(desk, request, intent, thorough=True)
        planned = replace(planned, tools=context.tools) if isinstance(planned, Ask) else planned
        return _computed(desk, intent, planned)

    intent = actions.in_context(await _intent(desk, request), desk.earlier)
    found, clear = await actions.on_the_page(request, intent, context.tools, Intents((await desk.embedder()).embed))
    act = _command(desk, request, found) if found else None
    if act and clear:
        return act
    planned = _command(desk, request, intent) or await _in_words(desk, request, intent, thorough)
    if thorough:  # The turn has been planned once, and is known to need no tool.
        return planned
    planned = await _with_own_tools(desk, request, intent, _computed(desk, intent, planned))
    return replace(act, otherwise=planned) if isinstance(act, Act) else planned


async def warm_up(desk: Desk) -> None:
    """Load the classifier and embed the passages, which the first request would else wait for."""
    await _intent(desk, "warm up")
    await runtime.run(desk.material.index.ranked, "warm up", await desk.embedder())


async def _with_own_tools(desk: Desk, request: str, intent: Intent, otherwise: Plan) -> Plan:
    if own := [tool for tool in desk.context.tools if not tool.builtin]:
        own = await runtime.run(own_tools.fitting, own, request, intent, desk.earlier, await desk.embedder())
    if not own:
        return otherwise
    factual = bool(desk.documents) and intent.name == "ask" and intent.probability > own_tools.ABOUT_THE_PAGE
    return Ask(request, desk.messages(request, desk.read), own, otherwise=otherwise, factual=factual, cached=False)


def _resumed(desk: Desk, answer: str, name: str, arguments: dict[str, Any]) -> Plan:
    """The user has said yes or no to a tool's question, so its call is made again, for the request that led to it."""
    tool = next(tool for tool in desk.context.tools if tool.name == name)
    if tool.builtin and desk.abilities.guided:
        return Act(answer, tool, Intent(name, 1, arguments))
    call = ToolCall(name, json.dumps(arguments), "resumed")
    if not desk.abilities.guided:
        return Ask(answer, desk.messages(answer, desk.material.lead_length), desk.context.tools, call)
    request = next((turn.text for turn in reversed(desk.earlier) if turn.role == "user"), answer)
    okay = Say(answer, replies.in_language_of(answer, replies.OKAY))
    return Ask(answer, desk.messages(request, desk.read), [tool], call, okay, cached=False)


async def _intent(desk: Desk, request: str) -> Intent:
    """Piped input is the subject of the request however that is worded, so no such request is a command."""
    if len(request) > LONGEST_COMMAND:
        return TASK
    page = desk.context.page
    intents = Intents((await desk.embedder()).embed)
    intent = await runtime.run(intents.of, request)
    commands = intent.name in (*ACTIONS, "unsupported", "quiet")
    return TASK if commands and page and page.piped and not desk.context.interactive else intent


def _command(desk: Desk, request: str, intent: Intent) -> Plan | None:
    if intent.name == "repeat":
        said = next((turn.text for turn in reversed(desk.earlier) if turn.role == "assistant" and turn.text), None)
        return Say(request, said) if said else None
    if intent.name in ACTIONS:
        tool = next((tool for tool in desk.context.tools if tool.name == intent.name and tool.builtin), None)
        if tool:
            return Act(request, tool, intent)
        if intent.name == "add_document" and len(desk.documents) > 1:  # "Compare the two": the other is open.
            return None
        has_page_tools = any(tool.builtin for tool in desk.context.tools)
        return Say(request, replies.in_language_of(request, replies.CANNOT_HERE if has_page_tools else replies.CANNOT))
    fixed = {"unsupported": replies.CANNOT, "quiet": replies.OKAY}.get(intent.name)
    return Say(request, replies.in_language_of(request, fixed)) if fixed else None


async def _in_words(desk: Desk, request: str, intent: Intent, thorough: bool) -> Plan:
    context, material, name = desk.context, desk.material, intent.name
    selection = context.page.selection if context.page else ""
    so_far = desk.read if desk.abilities.guided else material.lead_length

    if selection and name in ("selection", "rewrite"):
        part = Part("the selected text", selection)
        if desk.tokens(selection[:20_000]) > SELECTION_TOKENS:
            return ReadAll(request, [part], "rewrite" if name == "rewrite" else "digest")
        about = f"{request}\n{prompts.ONLY_SELECTION}"
        return Ask(request, desk.messages(about, so_far, [part]), cached=False)
    if aside := _aside(desk, request, name):
        return Ask(request, desk.messages(request, so_far, [aside]), cached=False)
    if name == "last_reply" and desk.history():
        return Ask(request, desk.messages(f"{request}\n{prompts.ONLY_LAST_REPLY}", so_far))

    everything = [Part(page.name, page.main_text) for page in desk.documents if page.main_text.strip()]
    if everything and name == "rewrite":
        return ReadAll(request, everything, "rewrite")
    if everything and name == "count" and (not material.fits or (context.page and context.page.piped)):
        return ReadAll(request, everything, "count")
    if name == "collect" and not material.fits:
        return ReadAll(request, everything, "collect")
    if name == "summarise" and not material.fits:
        return ReadAll(request, everything, "digest") if desk.abilities.reads_all else await _skimmed(desk, request)

    factual = name in ("ask", "general") and bool(context.documents)
    hurried = factual and desk.is_long_unread(so_far)
    read = material.lead_length if thorough else so_far if hurried else max(so_far, material.essential)
    before = [turn.text for turn in desk.earlier[-2:] if turn.role == "user" and len(request.split()) < 6]
    excerpt = await desk.excerpt(" ".join([request, *before]), read) if name != "summarise" else []
    cached = not excerpt and read == so_far
    messages = desk.messages(_with_notes(desk, request, intent), read, excerpt)
    general, partial = factual and name == "general", read < material.lead_length
    return Ask(request, messages, factual=factual, general=general, partial=partial, cached=cached)


async def _skimmed(desk: Desk, request: str) -> Ask:
    read = desk.material.lead_length
    parts = await desk.skim(request, read)
    given = sum(len(part.text) for part in [*desk.material.lead(read)[1:], *parts])
    share = round(100 * given / sum(len(page.main_text) for page in desk.documents))
    messages = desk.messages(_with_language(desk, request), read, parts)
    return Ask(request, messages, skimmed=min(99, max(1, share)), cached=False)


def _computed(desk: Desk, intent: Intent, reading: Plan) -> Plan:
    """A question about tables is first tried as a query."""
    # "Add up the sales" may pass for a command that there is no tool for, but it has the table's own words.
    declined = (
        isinstance(reading, Say) and intent.name in ACTIONS and desk.material.index.keywords.best(reading.request, 1)
    )
    if (intent.name in calculator.INTENTS or declined) and calculator.applies(desk):
        return Compute(reading.request, _with_notes(desk, reading.request, intent), reading)
    return reading


def _with_notes(desk: Desk, request: str, intent: Intent) -> str:
    asked, page = _with_language(desk, request), desk.context.page
    doubted = intent.doubt and desk.abilities.guided and not (page and page.piped)
    return f"{prompts.NOTHING_DONE}\n{asked}" if doubted else asked


def _with_language(desk: Desk, request: str) -> str:
    """Beside a page in another language, a small model needs telling which one to reply in, unless that is English."""
    asked_in = language_of(request)
    if not (desk.abilities.guided and desk.documents) or asked_in in (
        ENGLISH,
        language_of(desk.documents[0].main_text),
    ):
        return request
    return f"{prompts.REPLY_IN.format(languages.get(asked_in).name)}\n{request}"


def _aside(desk: Desk, request: str, intent: str) -> Part | None:
    """What a request needs that is in no document."""
    context = desk.context
    if intent == "clock":
        now = datetime.now().astimezone()
        return Part("the user's clock", f"It is {now:%H:%M %Z} on {now:%A} {now.day} {now:%B %Y}.")
    if intent == "abilities":
        names = ", ".join(tool.name.replace("_", " ") for tool in context.tools[:40])
        return Part("what you can do", prompts.ABILITIES + f" You can also: {names}." * bool(names))
    if intent == "recall":
        here = context.page.visit if context.page else None
        visits = [visit for visit in dict.fromkeys(context.transcript.visits) if visit != here]
        if text := recalled(request, desk.earlier, visits):
            return Part("earlier in this conversation", text)
    return None
