"""The tools that press, type and choose. Each forgives a name that was meant for one of the others."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from aioverlay.core.errors import ToolError
from aioverlay.core.page import Link
from aioverlay.core.tools import ToolResult
from aioverlay.sources.browser.controls import Control, Controls, Taken
from aioverlay.sources.browser.tab import Outcome, Tab
from aioverlay.sources.urls import written
from aioverlay.tools import targets, wording
from aioverlay.tools.consent import Consent
from aioverlay.tools.matching import best, terms, words
from aioverlay.tools.navigation import Navigation
from aioverlay.tools.results import describe, listed, name_of, short
from aioverlay.tools.scope import Scope

SECRET = "I never fill in passwords or card details. Please do that one yourself."
MAX_SPOKEN_OPTIONS = 8


@dataclass(frozen=True)
class View:
    """A tab's controls at one moment."""

    tab: Tab
    controls: list[Control]

    def of(self, *kinds: str) -> list[Control]:
        return [control for control in self.controls if control.kind in kinds]

    def now(self, control: Control) -> Control | None:
        return next((each for each in self.controls if each.id == control.id), None)

    def names_besides(self, control: Control) -> list[str]:
        """Those of the others of its kind. Its namesakes are left out, since finding it has told them apart."""
        return [each.label for each in self.of(control.kind) if each.label != control.label]


class Forms:
    """Works the page's controls, with the user's consent, and says what came of it."""

    def __init__(self, scope: Scope, consent: Consent, navigation: Navigation) -> None:
        self._scope, self._consent, self._navigation = scope, consent, navigation

    async def follow_link(self, link: str) -> str | ToolResult:
        return await self._press(link, link=True)

    async def click(self, target: str, ticked: bool | None = None) -> str | ToolResult:
        return await self._press(target, link=False, ticked=ticked)

    async def type_text(self, target: str, text: str) -> str | ToolResult:
        view = await _view(await self._scope.need_tab())
        field = targets.find_control(target, view.of("field", "menu"))
        if not field and targets.is_unnamed(target):
            fields = [each for each in view.of("field") if each.focused] or view.of("field")
            field = fields[0] if len(fields) == 1 else None
        if not field:
            return _missing("field", target, view.of("field"))
        return await (self._type if field.kind == "field" else self._choose)(view, field, text)

    async def select_option(self, target: str, option: str) -> str | ToolResult:
        view = await _view(await self._scope.need_tab())
        named = targets.find_control(target, view.of("menu", "field", "checkbox"))
        if named and named.kind == "menu":
            return await self._choose(view, named, option)
        if named and named.kind == "checkbox" and set(words(option)) <= wording.TICKED | wording.UNTICKED:
            return await self._click(view, named, want=not set(words(option)) & wording.UNTICKED)
        choices = view.of("option", "checkbox")
        group = best(target, ((each.group, each.group) for each in choices))
        if choice := targets.find_control(option, [each for each in choices if group in (None, each.group)]):
            unwanted = choice.kind == "checkbox" and self._consent.wants_ticked(choice.label) is False
            return await self._click(view, choice, want=not unwanted)
        if named and named.kind == "field":
            return await self._type(view, named, option)
        if menu := _menu_with(option, view):
            return await self._choose(view, menu, option)
        return _missing("option", option, view.of("menu", "option", "checkbox"))

    async def _press(self, name: str, *, link: bool, ticked: bool | None = None) -> str | ToolResult:
        page, tab = self._scope.need_page(), await self._scope.tab()
        if tab and tab.dialogs.sentence:
            return await self._answer_dialog(tab, name)
        view = await _view(tab) if tab else None
        links = [each for each in page.links if not (tab and each.url.endswith("#"))]  # a script works those
        found = targets.find_pressable(name, links, view.controls if view else [], link=link)
        if isinstance(found, Link):
            await self._consent.to_follow(found.label, name)
            return await self._navigation.follow(found.url)
        if not view:
            cure = "" if link else " To press buttons, I need the page in the browser."
            raise ToolError(f"There is no link called {short(name)} on this page.{cure}")
        loosely = found and found.kind not in ("button", "field") and terms(found.label) != terms(name)
        if (not found or found.filled or loosely) and (sender := targets.find_sender(name, view.controls)):
            return await self._click(view, sender, sent_as=name)
        if found and found.kind == "checkbox":
            want = self._consent.wants_ticked(found.label) if ticked is None else ticked
            return await self._click(view, found, want=want)
        if found:
            return await self._click(view, found)
        if menu := _menu_with(name, view):
            return await self._choose(view, menu, name)
        return _missing("link" if link else "button or link", name, view.controls)

    async def _click(self, view: View, control: Control, *, want: bool | None = None, sent_as: str = "") -> str:
        """`want` is whether it should end up ticked. `sent_as` is the user's word for sending its form."""
        _check(control)
        label, hands = short(control.label), Controls(view.tab)
        if want is control.checked:
            return f"{label} is already {'chosen' if control.kind == 'option' else 'on' if want else 'off'}."
        enter = bool(sent_as) and control.kind == "field"
        under = f' under "{control.group}"' if sum(each.label == control.label for each in view.controls) > 1 else ""
        question = f'{"Press Enter in" if enter else "Click"} "{control.label}"{under if control.group else ""}?'
        if control.kind == "option":
            await self._consent.to_select(control.group or control.label, control.label, view.names_besides(control))
        elif sent_as:
            names = [*control.names, *(word for word in terms(sent_as) if word in wording.SENDING)]
            await self._consent.to_send(question, names, view.names_besides(control))
        else:
            others = view.names_besides(control)
            await self._consent.to_click(question, control.names, others, undoable=control.kind != "button")
        did = f"Pressed Enter in {label}" if enter else f"Clicked {label}"
        outcome = await self._act(view.tab, lambda: (hands.press_enter if enter else hands.click)(control))
        if not (said := _elsewhere(did, outcome)):
            sends = enter or control.submits
            said = _effect(did, control, view, await _view(view.tab), sends=sends) if not outcome.navigated else ""
            said = said or _news(did, outcome) or f"{did}, but I saw no change on the page."
        return await self._navigation.arrive(said, outcome.page, view.tab)

    async def _type(self, view: View, field: Control, text: str) -> str:
        _check(field)
        text = _as_written(field, text)
        await self._consent.to_type(field.label, text)
        did = f"Typed {short(text).rstrip('.')} in {short(field.label)}" if text else f"Cleared {short(field.label)}"
        return await self._give(view.tab, field, text, did, Controls(view.tab).type)

    async def _choose(self, view: View, menu: Control, name: str) -> str:
        _check(menu)
        if not menu.options:
            return await self._choose_by_mouse(view, menu, name)
        if not (option := targets.find_option(name, menu.options)):
            raise _no_option(menu, name, menu.options)
        await self._consent.to_select(menu.label, option, [each for each in menu.options if each != option])
        did = f"Chose {short(option)} for {short(menu.label)}"
        return await self._give(view.tab, menu, option, did, Controls(view.tab).pick)

    async def _give(
        self, tab: Tab, control: Control, value: str, did: str, put: Callable[[Control, str], Awaitable[Taken]]
    ) -> str:
        outcome = await self._act(tab, lambda: put(control, value))
        if said := _elsewhere(did, outcome):
            return await self._navigation.arrive(said, outcome.page, tab)
        self._scope.hand_over(outcome.page, tab)
        if outcome.value == "refused":
            hint = " It takes a date in the form 2030-12-31." if control.type == "date" else ""
            raise ToolError(f"{short(control.label)} did not take {short(value)}.{hint}")
        return f"{did}{', but the page changed it' if outcome.value == 'changed' else ''}."

    async def _choose_by_mouse(self, view: View, menu: Control, name: str) -> str:
        """For a menu that a script draws, whose options may not exist until it is opened."""
        await self._consent.to_select(menu.label, name, [])
        hands = Controls(view.tab)
        options = [each for each in view.of("option") if not each.type]
        if not best(name, ((each.label, each) for each in options)):
            await self._act(view.tab, lambda: hands.click(menu))
            options = [each for each in (await _view(view.tab)).of("option", "button") if not view.now(each)]
        if not (option := targets.find_control(name, options)):
            raise _no_option(menu, name, [each.label for each in options])
        _check(option)
        outcome = await self._act(view.tab, lambda: hands.click(option))
        did = f"Chose {short(option.label)} for {short(menu.label)}"
        return await self._navigation.arrive(_elsewhere(did, outcome) or f"{did}.", outcome.page, view.tab)

    async def _answer_dialog(self, tab: Tab, name: str) -> str:
        shown, buttons = tab.dialogs.sentence, tab.dialogs.buttons
        if not (button := best("OK" if words(name) == ["okay"] else name, ((each, each) for each in buttons))):
            raise ToolError(shown)
        await self._consent.to_click(f"{shown} Click {button}?", [button, name], [], undoable=False)
        if tab.dialogs.sentence != shown:
            raise ToolError("That message has gone, so I left the page alone.")
        outcome = await self._act(tab, lambda: tab.answer_dialog(accept=button == "OK"))
        did = f"Clicked {button}"
        said = _elsewhere(did, outcome) or _news(did, outcome) or f"{did}."
        return await self._navigation.arrive(said, outcome.page, tab)

    async def _act(self, tab: Tab, action: Callable[[], Awaitable[object]]) -> Outcome:
        if await self._scope.tab() is not tab:  # the user may have left it while they were being asked
            raise ToolError("You have moved to another tab, so I left it alone.")
        return await self._navigation.act(tab, action)


async def _view(tab: Tab) -> View:
    return View(tab, await Controls(tab).all())


def _check(control: Control) -> None:
    if control.secret:
        raise ToolError(SECRET)
    if control.disabled:
        raise ToolError(f"{short(control.label)} is disabled.")


def _menu_with(option: str, view: View) -> Control | None:
    """The only menu that has such an option."""
    menus = [menu for menu in view.of("menu") if best(option, ((each, each) for each in menu.options))]
    if len(menus) > 1:
        raise ToolError(f"Which do you mean: {listed([short(menu.label) for menu in menus[:5]], 'or')}?")
    return next(iter(menus), None)


def _as_written(field: Control, text: str) -> str:
    """A spoken address gets its marks."""
    if field.type in ("email", "url"):
        return re.sub(r" at ", "@", written(text.strip()), count=1, flags=re.I).replace(" ", "").rstrip(".")
    return text


def _missing(kind: str, name: str, controls: Sequence[Control]) -> ToolResult:
    said = f"Which {kind} do you mean?" if targets.is_unnamed(name) and controls else ""
    return ToolResult((said or f"There is no {kind} called {short(name)} on this page.") + describe(controls), ok=False)


def _no_option(menu: Control, name: str, options: Sequence[str]) -> ToolError:
    offered = [short(option) for option in options if option]
    instead = f" It has {listed(offered, 'and')}." if 0 < len(offered) <= MAX_SPOKEN_OPTIONS else ""
    return ToolError(f"{short(menu.label)} has no option called {short(name)}.{instead}")


def _elsewhere(did: str, outcome: Outcome) -> str:
    """The sentence for an action that led to a dialog or another page, if it did."""
    before, page = outcome.before, outcome.page
    if outcome.dialog:
        return f"{did}. {outcome.dialog}"
    if outcome.opened_tab:
        return f"{did}, which opened a new tab."
    moved = (outcome.navigated or page.url != before.url) and page.title != before.title
    return f"{did}, which opened {name_of(page)}." if moved else ""


def _effect(did: str, control: Control, before: View, after: View, *, sends: bool) -> str:
    """The sentence for what a click did to the controls, if it did anything to them."""
    label, now = short(control.label), after.now(control)
    faulty = [each for each in before.controls if sends and each.fault and each.form == control.form]
    if faulty and control.form and (wrong := after.now(faulty[0])) and wrong.focused:
        why = "is not filled in" if wrong.fault == "missing" else "is not valid"
        return f"{did}, but the form was not sent, since {short(wrong.label)} {why}."
    if now and now.checked != control.checked:
        return f"{'Chose' if control.kind == 'option' else 'Ticked' if now.checked else 'Unticked'} {label}."
    return f"{did}." if control.kind in ("field", "menu") and not sends else ""


def _news(did: str, outcome: Outcome) -> str:
    """The sentence for a change in the page's text, with the first of what is new."""
    before, page = outcome.before, outcome.page
    old = set(before.text.splitlines())
    new = next((line for line in page.text.splitlines() if line not in old and words(line)), "")
    if new:
        return f'{did}. The page now says "{short(new.strip("#-| "), 120)}"'
    return f"{did}." if page.text != before.text or outcome.navigated else ""
