"""What the model may do with pages, declared once for all backends."""

from aioverlay.core.tools import Tool
from aioverlay.tools.actions import Actions
from aioverlay.tools.consent import Consent
from aioverlay.tools.declare import builtin, choice, text
from aioverlay.tools.reading import Reading
from aioverlay.tools.scope import Scope

SEARCH_URL = "https://html.duckduckgo.com/html/?q="


def page_tools(scope: Scope, consent: Consent, search_url: str) -> list[Tool]:
    reading, actions = Reading(scope), Actions(scope, consent, search_url)
    tools = [
        builtin(
            reading.read_page,
            "Read the open page's text from a character offset, for the parts that you were not given.",
            optional={"offset": {"type": "integer", "minimum": 0}},
        ),
        builtin(
            reading.recall,
            "Recall earlier turns of this conversation and the pages they were about.",
            optional={"query": text("Words to look for. Leave out for the latest turns.")},
        ),
        builtin(
            reading.find_text,
            "Find exact words on the open page, and highlight them if it is in the browser.",
            {"text": text("The words, as the page has them.")},
        ),
        builtin(actions.follow_link, "Follow a link on the open page.", {"link": text("The link's label.")}),
        builtin(actions.open_url, "Open a web address that the user gave.", {"url": text("The address.")}),
        builtin(
            actions.search_web, "Search the web and open the results.", {"query": text("In the user's own words.")}
        ),
        builtin(actions.go_back, "Go back to the previous page."),
        builtin(actions.go_forward, "Go forward again, after going back."),
        builtin(actions.reload, "Reload the open page."),
    ]
    if not scope.browser:
        return tools
    return [
        *tools,
        builtin(
            actions.switch_tab,
            "Switch to another browser tab.",
            {"tab": text("The user's own words for its title or site; or next, previous, first or last.")},
        ),
        builtin(actions.close_tab, "Close the open tab. The user is asked first."),
        builtin(actions.scroll, "Scroll the open page.", {"direction": choice("up", "down", "top", "bottom")}),
        builtin(
            actions.control_video,
            "Play or pause the page's video, seek to a time, or skip by some seconds (negative to go back).",
            {"action": choice("play", "pause", "seek", "skip")},
            optional={"seconds": {"type": "number"}},
        ),
    ]
