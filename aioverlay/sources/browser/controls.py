"""A tab's buttons, fields and menus, worked with the mouse and the keyboard."""

from dataclasses import dataclass
from typing import Any, Literal

from aioverlay.sources.browser.devtools import BrowserError
from aioverlay.sources.browser.tab import Tab

Taken = Literal["same", "changed", "refused"]  # what a page made of the value that it was given

_OBSTACLES = {
    "gone": "The page changed under me, so I left it alone.",
    "covered": "Something on the page is covering that, so I left it alone.",
    "locked": "That field does not take typing.",
}


@dataclass(frozen=True)
class Control:
    """What may be known of a control. It never has what a field holds."""

    id: int
    kind: Literal["button", "field", "checkbox", "option", "menu"]
    names: list[str]  # its accessible name, then other words that it shows
    group: str  # the legend or heading that it stands under
    type: str  # of an <input>, or "editor"
    options: list[str]  # of a <select>; a disabled one is empty
    form: int  # the same for all in one form, and 0 outside any
    submits: bool
    checked: bool
    filled: bool
    focused: bool
    disabled: bool
    secret: bool  # it is for a password or a payment card
    fault: Literal["", "missing", "invalid"]  # why the browser would not send its form

    @property
    def label(self) -> str:
        return self.names[0]


class Controls:
    """Works the controls of one tab. Each method raises BrowserError if its control cannot be reached."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab

    async def all(self) -> list[Control]:
        return [Control(**found) for found in await self._run("controls")]

    async def click(self, control: Control) -> None:
        await self._tab.input("dispatchMouseEvent", type="mouseMoved", **await self._on(control, "point"))
        point = await self._on(control, "point")  # hovering may have moved it
        for event in ("mousePressed", "mouseReleased"):
            await self._tab.input("dispatchMouseEvent", type=event, button="left", clickCount=1, **point)

    async def type(self, control: Control, text: str) -> Taken:
        """The text goes in as one piece, so that none of it can spill into a field that takes the focus meanwhile."""
        if await self._on(control, "focus", True) == "picker":
            return await self.pick(control, text)
        await self._tab.input("dispatchKeyEvent", type="rawKeyDown", key=text[-1:] or "Delete")
        await self._on(control, "focus", True)
        await self._tab.input("insertText", text=" " * (control.type == "editor" and control.filled) + text)
        await self._tab.input("dispatchKeyEvent", type="keyUp", key=text[-1:] or "Delete")
        taken: Taken = await self._run("holds", control.id, text)
        return taken

    async def pick(self, control: Control, value: str) -> Taken:
        taken: Taken = await self._on(control, "pick", value)
        return taken

    async def press_enter(self, control: Control) -> None:
        await self._on(control, "focus", False)
        key = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 13}
        await self._tab.input("dispatchKeyEvent", type="keyDown", text="\r", **key)
        await self._tab.input("dispatchKeyEvent", type="keyUp", **key)

    async def headings(self) -> list[str]:
        return list(await self._run("headings"))

    async def reveal(self, heading: str) -> bool | None:
        """Whether the page moved, or None if the heading has gone."""
        moved: bool | None = await self._run("reveal", heading)
        return moved

    async def deselect(self) -> None:
        await self._run("deselect")

    async def _on(self, control: Control, function: str, *args: Any) -> Any:
        answer = await self._run(function, control.id, control.label, *args)
        if isinstance(answer, str) and answer in _OBSTACLES:
            raise BrowserError(_OBSTACLES[answer])
        return answer

    async def _run(self, function: str, *args: Any) -> Any:
        return await self._tab.run(function, *args, script="controls.js")
