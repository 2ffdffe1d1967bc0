"""What the model may do with pages, declared once for all backends."""

from dataclasses import replace
from functools import partial

from aioverlay.core.tools import Tool
from aioverlay.tools.consent import Consent
from aioverlay.tools.declare import builtin, choice, text
from aioverlay.tools.forms import Forms
from aioverlay.tools.locating import locator
from aioverlay.tools.mentions import mentioned
from aioverlay.tools.navigation import Navigation
from aioverlay.tools.reading import Reading
from aioverlay.tools.scope import Scope
from aioverlay.tools.tabs import Tabs
from aioverlay.tools.viewing import Viewing

SEARCH_URL = "https://html.duckduckgo.com/html/?q="


def page_tools(scope: Scope, consent: Consent, search_url: str) -> list[Tool]:
    reading, viewing, navigation = Reading(scope), Viewing(scope, consent), Navigation(scope, consent, search_url)
    forms, tabs = Forms(scope, consent, navigation), Tabs(scope, consent, navigation)
    target = {"target": text("Its label, as the user sees it.")}
    tools = [
        builtin(
            reading.read_page,
            "Read the open page's text from a character offset, for the parts that you were not given. "
            "From the start, it also lists the page's buttons, fields and menus.",
            optional={"offset": {"type": "integer", "minimum": 0}},
        ),
        builtin(
            reading.recall,
            "Recall earlier turns of this conversation and the pages they were about.",
            optional={"query": text("Words to look for. Leave out for the latest turns.")},
        ),
        builtin(
            viewing.find_text,
            "Find exact words on the open page, and highlight them if it is in the browser.",
            {"text": text("The words, as the page has them.")},
        ),
        builtin(viewing.next_match, "Go to the next match of the words last found."),
        builtin(viewing.scroll_to, "Go to a heading of the open page.", {"heading": text("Words of the heading.")}),
        builtin(reading.list_links, "List the open page's links and controls."),
        builtin(forms.follow_link, "Follow a link on the open page.", {"link": text("The link's label.")}),
        builtin(
            forms.click,
            "Click a button, a box to tick or a link. The target submit sends a form.",
            target,
            {"ticked": {"type": "boolean", "description": "For a box or a switch: whether the user wants it on."}},
        ),
        builtin(navigation.open_url, "Open a web address that the user gave.", {"url": text("The address.")}),
        builtin(navigation.search_web, "Search the web and open the results.", {"query": text("In the user's words.")}),
        builtin(navigation.go_back, "Go back to the previous page."),
        builtin(navigation.go_forward, "Go forward again, after going back."),
        builtin(navigation.reload, "Reload the open page."),
        builtin(
            tabs.add_document,
            "Bring another tab or an earlier page into the conversation, when the user wants to compare with it.",
            {
                "which": text(
                    "The user's own words for its title; or other, for the other tab; or last, for the last page."
                )
            },
        ),
    ]
    if not scope.browser:
        return tools
    tools += [
        builtin(
            forms.type_text,
            "Type in a field, in place of what it holds. This does not send its form.",
            target | {"text": text("Exactly what to type.")},
        ),
        builtin(
            forms.select_option,
            "Choose an option in a menu or a group of choices.",
            target | {"option": text("The option's label.")},
        ),
        builtin(
            tabs.switch_tab,
            "Switch to another browser tab.",
            {"tab": text("The user's own words for its title or site; or next, previous, first or last.")},
        ),
        builtin(tabs.close_tab, "Close the open tab. The user is asked first."),
        builtin(viewing.scroll, "Scroll the open page.", {"direction": choice("up", "down", "top", "bottom")}),
        builtin(
            viewing.control_video,
            "Play or pause the page's video, seek to a time, or skip by some seconds (negative to go back).",
            {"action": choice("play", "pause", "seek", "skip")},
            optional={"seconds": {"type": "number"}},
        ),
        builtin(viewing.look, "Take a screenshot of the open tab, only when the user asks you to look at it."),
    ]
    naming = partial(mentioned, scope)
    return [
        replace(tool, locate=locate, mentioned=naming) if (locate := locator(scope, tool.name)) else tool
        for tool in tools
    ]
