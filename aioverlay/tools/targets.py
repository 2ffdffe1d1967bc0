"""Finds the one link, control or option that the user means, or raises the question that would tell."""

from collections.abc import Sequence
from typing import NoReturn

from aioverlay.core.errors import ToolError
from aioverlay.core.page import Link
from aioverlay.core.redaction import clean_url
from aioverlay.sources.browser.controls import Control
from aioverlay.tools import wording
from aioverlay.tools.matching import by_ordinal, closest, label_words, terms
from aioverlay.tools.results import listed, short

MAX_OFFERED = 5


def find_pressable(
    name: str, links: Sequence[Link], controls: Sequence[Control], *, link: bool
) -> Link | Control | None:
    """Of those that fit equally well, `link` says whether a link or a button is wanted. A field comes last."""
    if "/" in name and (addressed := next((each for each in links if name in (each.url, clean_url(each.url))), None)):
        return addressed
    found = _closest(name, [*links, *controls])
    linked = [each for each in found if isinstance(each, Link)]
    pressed = [each for each in found if isinstance(each, Control) and each.kind != "field"]
    if linked and (link or not pressed):
        tied = [each for each in linked if len(label_words(each.label)) == len(label_words(linked[0].label))]
        labels = list({each.label.casefold(): each.label for each in tied}.values())
        return _ask_which(labels) if len(labels) > 1 and len({each.url for each in tied}) > 1 else linked[0]
    return _one(pressed or [each for each in found if isinstance(each, Control)])


def find_control(name: str, controls: Sequence[Control]) -> Control | None:
    return _one([each for each in _closest(name, controls) if isinstance(each, Control)])


def find_option(name: str, options: Sequence[str]) -> str | None:
    found = closest(name, ((option, option) for option in dict.fromkeys(options)))
    exact = [option for option in found if option.casefold() == name.casefold()]  # "C++" has the words of "C"
    return _ask_which(found) if len(exact or found) > 1 else next(iter(exact or found), None)


def find_sender(name: str, controls: Sequence[Control]) -> Control | None:
    """For a name such as "submit": the button of the form that is being filled, or else the field to press Enter in."""
    if not set(terms(name)) & wording.SENDING or not set(terms(name)) <= wording.SENDING | wording.SENT:
        return None
    current = [each for each in controls if each.focused and (each.form or each.filled)]
    current = current or [each for each in controls if each.filled]
    forms = {each.form for each in current or controls}
    buttons = [each for each in controls if each.submits and each.form in forms]
    return _one(buttons or [each for each in current if each.kind == "field"])


def is_unnamed(name: str) -> bool:
    """Whether it is no more than "the box", which leaves the control to be told from the page."""
    return set(terms(name)) <= wording.KINDS | wording.SENT | wording.FILLERS | {"text", "here", "there"}


def _closest(name: str, things: Sequence[Link | Control]) -> list[Link | Control]:
    def fitting(words: str) -> list[Link | Control]:
        named = (
            (label, each) for each in things for label in (each.names if isinstance(each, Control) else [each.label])
        )
        return closest(words, named, lambda each: each.group if isinstance(each, Control) else "")

    found, (place, rest) = fitting(name), by_ordinal(name)
    if place is None or any(wording.ORDINALS[place] in terms(each.label) for each in found):
        return found
    return fitting(rest)[place : place + 1]


def _one(controls: Sequence[Control]) -> Control | None:
    controls = [each for each in controls if not each.disabled] or controls
    if len(controls) < 2:
        return next(iter(controls), None)
    labels = [each.label for each in controls]
    if len(set(labels)) == len(labels):
        _ask_which(labels)
    if len({(each.label, each.group) for each in controls}) == len(controls):
        _ask_which([f"{each.label} under {each.group}" if each.group else each.label for each in controls])
    raise ToolError(f"There are {len(labels)} called {short(labels[0])}. Which do you mean: the first, or another?")


def _ask_which(labels: Sequence[str]) -> NoReturn:
    offered = [short(label) for label in labels[:MAX_OFFERED]] + ["another"] * (len(labels) > MAX_OFFERED)
    raise ToolError(f"Which do you mean: {listed(offered, 'or')}?")
