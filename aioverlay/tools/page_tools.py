"""What the model may do with pages, declared once for all backends."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from aioverlay.core.tools import Tool

if TYPE_CHECKING:
    from aioverlay.core.conversation import Conversation
    from aioverlay.sources.browser import Browser

from aioverlay.tools.actions import Actions
from aioverlay.tools.reading import Reading
from aioverlay.tools.scope import Confirm, Scope

SEARCH_URL = "https://html.duckduckgo.com/html/?q="


def page_tools(
    conversation: "Conversation", *, browser: "Browser | None", confirm: Confirm | None, search_url: str = SEARCH_URL
) -> list[Tool]:
    """`confirm` puts a question to the user; None means that nobody can be asked.

    The first line of each result is a sentence fit to be spoken. Page text may follow it, fenced.
    """
    scope = Scope(conversation, browser, confirm)
    reading, actions = Reading(scope), Actions(scope, search_url)
    tools = [
        _tool(
            reading.read_page,
            "Read the open page's text from a character offset, for the parts that you were not given.",
            optional={"offset": {"type": "integer", "minimum": 0}},
        ),
        _tool(
            reading.recall,
            "Recall earlier turns of this conversation and the pages they were about.",
            optional={"query": _text("Words to look for. Leave out for the latest turns.")},
        ),
        _tool(
            reading.find_text,
            "Find exact words on the open page, and highlight them if it is in the browser.",
            {"text": _text("The words, as the page has them.")},
        ),
        _tool(actions.follow_link, "Follow a link on the open page.", {"link": _text("The link's label.")}),
        _tool(actions.open_url, "Open a web address that the user gave.", {"url": _text("The address.")}),
        _tool(actions.search_web, "Search the web and open the results.", {"query": _text("In the user's own words.")}),
        _tool(actions.go_back, "Go back to the previous page."),
        _tool(actions.go_forward, "Go forward again, after going back."),
        _tool(actions.reload, "Reload the open page."),
    ]
    if not browser:
        return tools
    return [
        *tools,
        _tool(
            actions.switch_tab,
            "Switch to another browser tab.",
            {"tab": _text("The user's own words for its title or site; or next, previous, first or last.")},
        ),
        _tool(actions.close_tab, "Close the open tab. The user is asked first."),
        _tool(actions.scroll, "Scroll the open page.", {"direction": _choice("up", "down", "top", "bottom")}),
        _tool(
            actions.control_video,
            "Play or pause the page's video, seek to a time, or skip by some seconds (negative to go back).",
            {"action": _choice("play", "pause", "seek", "skip")},
            optional={"seconds": {"type": "number"}},
        ),
    ]


def _tool(
    run: Callable[..., Awaitable[str]],
    description: str,
    required: dict[str, Any] | None = None,
    optional: dict[str, Any] | None = None,
) -> Tool:
    parameters: dict[str, Any] = {"type": "object", "properties": (required or {}) | (optional or {})}
    return Tool(run.__name__, description, run, parameters | ({"required": list(required)} if required else {}))


def _text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description, "maxLength": 2000}


def _choice(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}
