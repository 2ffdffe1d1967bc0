"""The parts of a tool's result: a sentence fit to be spoken, then the page's own words, fenced."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from aioverlay.core.page import Page
from aioverlay.core.redaction import redact
from aioverlay.core.text import defused, fenced, one_line
from aioverlay.sources.browser.controls import Control, Controls
from aioverlay.sources.browser.devtools import BrowserError
from aioverlay.sources.browser.tab import Tab
from aioverlay.sources.urls import host_of

PART_CHARS = 20_000
LIST_CHARS = 6_000
MAX_OPTIONS = 20


def short(text: str, limit: int = 80) -> str:
    """Words of a page or a model, made fit to stand in a sentence."""
    return defused(one_line(redact(text[: 50 * limit]), limit))


def name_of(page: Page) -> str:
    return short(page.title).rstrip(".") or host_of(page.url) or "the page"


def listed(names: Sequence[str], joiner: str) -> str:
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else "".join(names)


def counted(count: int, unit: str) -> str:
    return f"{count} {unit}{'s' * (count != 1)}"


def part(page: Page, offset: int = 0) -> str:
    """As much of the page as suits one result, saying where to go on."""
    end = offset + PART_CHARS
    more = f"\n(The page has {len(page.text)} characters. For more, use read_page with offset {end}.)"
    return fenced(page.text[offset:end]) + (more if end < len(page.text) else "")


def within(lines: Iterable[str]) -> str:
    """As many of the lines as suit one result, fenced."""
    kept: list[str] = []
    room = LIST_CHARS
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            return fenced("\n".join(kept)) + "\n(There are more.)"
        kept.append(line)
    return fenced("\n".join(kept))


async def contents(page: Page, tab: Tab | None) -> str:
    return part(page) + await controls_in(tab)


async def controls_in(tab: Tab | None) -> str:
    with suppress(BrowserError):
        if tab:
            return describe(await Controls(tab).all())
    return ""


def describe(controls: Sequence[Control]) -> str:
    """Lines to add to a result, which tell the model of the controls."""
    return f"\nThe page's controls:\n{within(map(_line, controls))}" if controls else ""


def _line(control: Control) -> str:
    options = [short(option) for option in control.options if option]
    notes = {
        f"under {short(control.group)}": control.group,
        "filled": control.filled and not control.secret,
        "chosen": control.checked,
        "disabled": control.disabled,
        "for the user alone to fill": control.secret,
        f"options: {', '.join(options[:MAX_OPTIONS])}{', …' * (len(options) > MAX_OPTIONS)}": options,
    }
    return "; ".join([f'- {control.kind} "{short(control.label)}"', *(note for note, holds in notes.items() if holds)])
