"""The line under the prompt. On a narrow screen it gives up its least useful parts first."""

from dataclasses import dataclass
from pathlib import PurePath

from rich.text import Text

from aioverlay.core.text import one_line
from aioverlay.ui.overlay import Mode, Overlay

METER = "▁▂▃▅▇"
QUIET_DB, LOUD_DB = -50, -15  # a quiet room shows nothing, and so causes no redrawing
TITLE_ROOM = 16
SEPARATOR = " · "
COLOURS = {
    Mode.LISTENING: "green",
    Mode.HEARING: "cyan",
    Mode.THINKING: "yellow",
    Mode.TALKING: "magenta",
    Mode.MUTED: "red",
    Mode.ERROR: "red",
}


@dataclass(frozen=True)
class Setup:
    """The model that answers, and the devices that are open."""

    backend: str
    model: str
    place: str  # on-device, cloud or server
    remote: bool = False
    hears: bool = False
    speaks: bool = False
    push_to_talk: bool = False


def bars(level: float) -> int:
    """How much of the meter a level in dBFS lights."""
    share = (max(QUIET_DB, min(LOUD_DB, level)) - QUIET_DB) / (LOUD_DB - QUIET_DB)
    return round(share * len(METER))


def status_bar(overlay: Overlay, setup: Setup, lit: int, width: int) -> Text:
    state = Text(f"● {_label(overlay.mode, setup)}", f"bold {COLOURS.get(overlay.mode, 'blue')}")
    if overlay.muted and overlay.mode is not Mode.MUTED:
        state.append(" (muted)", "red")
    elif setup.hears and not overlay.muted:
        state.append(f" {METER[:lit]}", "not bold green").append("▁" * (len(METER) - lit), "not bold dim default")
    place = Text(setup.place, "yellow" if setup.remote else "green")
    model = one_line(PurePath(setup.model).name, 32)
    if setup.remote and setup.backend not in model:
        model = f"{setup.backend} {model}"
    usage, latency = overlay.usage, overlay.latency_ms
    details = [
        Text(model, "dim"),
        Text(f"context {usage.used / usage.window:.0%}" if usage and usage.window else "", "dim"),
        Text("" if latency is None else f"{latency} ms" if latency < 10_000 else f"{latency / 1000:.0f} s", "dim"),
    ]
    title = Text(one_line(overlay.title, 200))

    def line(*parts: Text) -> Text:
        return Text(SEPARATOR, "").join(part for part in parts if part)

    def room() -> int:
        return width - line(state, place, *details).cell_len - len(SEPARATOR)

    while details and room() < (min(title.cell_len, TITLE_ROOM) if title else -len(SEPARATOR)):
        details.pop(0)
    title.truncate(max(room(), 1), overflow="ellipsis")
    bar = line(state, title if room() > 3 else Text(), place, *details)
    bar.truncate(width, overflow="ellipsis")
    return bar


def _label(mode: Mode, setup: Setup) -> str:
    if mode is Mode.LISTENING and (setup.push_to_talk or not setup.hears):
        return "ready"
    if mode is Mode.CONNECTING and not setup.remote:
        return Mode.LOADING.value
    if mode is Mode.TALKING:
        return "speaking" if setup.speaks else "replying"
    return "hearing you" if mode is Mode.HEARING else mode.value
