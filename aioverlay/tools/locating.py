"""Tells which guesses at a command's arguments name something on the page, without touching it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from aioverlay.core.errors import AioverlayError
from aioverlay.core.page import Link
from aioverlay.core.tools import Locate
from aioverlay.sources.browser.controls import Control, Controls
from aioverlay.tools import targets
from aioverlay.tools.matching import best
from aioverlay.tools.scope import Scope


@dataclass(frozen=True)
class Contents:
    """A tab's parts. Each method takes a tool's arguments, and gives what they name, or None."""

    links: Sequence[Link]
    controls: Sequence[Control]
    headings: Sequence[str]

    def pressable(self, target: str) -> object:
        found = targets.find_pressable(target, self.links, self.controls, link=False)
        return found or targets.find_sender(target, self.controls)

    def link(self, link: str) -> object:
        return best(link, ((each.label, each) for each in self.links))

    def heading(self, heading: str) -> object:
        return best(heading, ((each, each) for each in self.headings))

    def entry(self, target: str, text: str) -> object:
        field = targets.find_control(target, self._of("field", "menu"))
        return (field, text) if field and field.kind == "field" else None

    def choice(self, target: str, option: str) -> object:
        """A menu that a script draws shows no options until it is opened, so it may have any."""
        named = targets.find_control(target, self._of("menu"))
        if named and not named.options:
            return named, option
        choices = [(each, (menu, each)) for menu in ([named] if named else self._of("menu")) for each in menu.options]
        return best(option, [*choices, *((each.label, (each, "")) for each in self._of("option") if not named)])

    def _of(self, *kinds: str) -> list[Control]:
        return [control for control in self.controls if control.kind in kinds]


FINDERS: dict[str, Callable[..., object]] = {
    "click": Contents.pressable,
    "follow_link": Contents.link,
    "scroll_to": Contents.heading,
    "select_option": Contents.choice,
    "type_text": Contents.entry,
}


async def contents_of(scope: Scope) -> Contents:
    with suppress(AioverlayError):
        if (tab := await scope.tab()) and not tab.dialogs.sentence:
            return Contents(scope.need_page().links, await Controls(tab).all(), await Controls(tab).headings())
    return Contents([], [], [])


def locator(scope: Scope, tool: str) -> Locate | None:
    async def locate(guesses: Sequence[dict[str, str]]) -> list[str]:
        contents = await contents_of(scope)
        return [_place(FINDERS[tool], contents, guess) for guess in guesses]

    return locate if tool in FINDERS else None


def _place(find: Callable[..., object], contents: Contents, guess: dict[str, str]) -> str:
    try:
        return str(find(contents, **guess) or "")
    except AioverlayError as question:  # The name fits several, and the tool would ask which.
        return str(question)
