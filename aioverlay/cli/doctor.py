"""`aioverlay doctor`."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from aioverlay.cli import process
from aioverlay.cli.options import InputDevice, McpOption
from aioverlay.core.errors import AioverlayError

if TYPE_CHECKING:
    from aioverlay.core.interfaces import AudioCapturer

LISTEN_SECONDS = 1.0
PATIENCE_SECONDS = 5
SILENT_DB = -80


def command(input_device: InputDevice = None, mcp: McpOption = None) -> None:
    """Check settings, devices, models, the browser and MCP servers.

    The microphone is open for one second, to measure its level.

    \b
    Example:
      aioverlay doctor
    """
    import platform

    import aioverlay
    from aioverlay.core.redaction import redact
    from aioverlay.core.text import printable

    process.start_log(verbose=False)
    process.out(f"aioverlay {aioverlay.__version__}, Python {platform.python_version()}, {platform.platform()}\n")
    flags = {"input_device": input_device, "mcp": mcp}
    sections = {
        "Settings": _settings(flags),
        "History": _history(),
        "Sound": _sound(flags),
        "Models": _models(),
        "Server": _server(),
        "Browser": _browser(flags),
        "MCP": _mcp(flags),
    }
    for title, lines in sections.items():
        process.out(f"\n{title}\n")
        try:
            for line in lines:
                process.out(f"  {printable(redact(line))}\n")
        except AioverlayError as problem:
            process.out(f"  Problem: {printable(redact(str(problem)))}\n")


def _settings(flags: dict[str, Any]) -> Iterator[str]:
    from aioverlay.app.layers import NAMES, config_path
    from aioverlay.app.settings import load_settings

    yield f"{config_path()}{'' if os.path.exists(config_path()) else ' (no such file)'}"  # noqa: PTH110
    settings = load_settings(flags)
    for name in NAMES:
        if (value := getattr(settings, name)) is not None and (name in settings.origins or name == "backend"):
            yield f"{name} = {'[hidden]' if name == 'api_key' else value} ({settings.origins[name]})"
    if settings.kind.needs_endpoint and not settings.endpoint:
        yield f"Problem: {settings.backend} needs the server's address. Set `endpoint`."
    elif settings.kind.remote and not (settings.api_key or settings.endpoint):
        yield f"Problem: {settings.backend} needs a key. Set AIOVERLAY_API_KEY or {settings.kind.key_variables[-1]}."


def _setting(name: str, flags: dict[str, Any]) -> str | None:
    from aioverlay.app.settings import load_settings

    try:
        value: str | None = getattr(load_settings(flags), name)
    except AioverlayError:  # already shown under Settings
        return flags.get(name) or os.environ.get(f"AIOVERLAY_{name.upper()}")
    return value


def _history() -> Iterator[str]:
    from aioverlay.app.history import History, history_path

    yield str(history_path())
    with History.for_reading() as history:
        yield f"Saved conversations: {len(history.summaries())}"


def _sound(flags: dict[str, Any]) -> Iterator[str]:
    import asyncio

    from aioverlay.audio.devices import Microphone, list_devices

    for device in list_devices():
        roles = ["default microphone"] * device.default_input + ["default speaker"] * device.default_output
        details = [f"{device.inputs} in", f"{device.outputs} out", f"{device.rate:.0f} Hz", *roles]
        yield f"{device.index}: {device.name} ({', '.join(details)})"
    name = _setting("input_device", flags)
    try:
        peak = asyncio.run(_peak(Microphone(name, notify=process.note)))
    except TimeoutError:
        raise AioverlayError("The microphone gave no sound. Choose another with --input-device.") from None
    advice = " That is silence: check that it is not muted, and that this terminal may use it."
    yield f"Microphone level: peak {peak:.0f} dBFS.{advice if peak < SILENT_DB else ''}"


async def _peak(microphone: "AudioCapturer") -> float:
    import asyncio
    import math
    from array import array
    from contextlib import aclosing

    seconds, peak = 0.0, 1
    async with asyncio.timeout(PATIENCE_SECONDS), aclosing(microphone.capture()) as pieces:
        async for audio in pieces:
            peak = max([peak, *map(abs, array("h", audio.pcm))])
            if (seconds := seconds + audio.seconds) >= LISTEN_SECONDS:
                break
    return 20 * math.log10(peak / 2**15)


def _models() -> Iterator[str]:
    from aioverlay.models import store

    yield str(store.root())
    for model in store.listing():
        state = "fetched on first use" if model.state is store.State.ABSENT else model.state
        yield f"{model.name}: {model.role or 'a model'}, {model.size_bytes / 1e6:.0f} MB, {state}"


def _server() -> Iterator[str]:
    import sys

    from aioverlay.engines.warm.connection import UnavailableError, status

    if sys.platform == "win32":
        yield "`aioverlay serve` is not available on Windows."
        return
    try:
        server = status()
    except UnavailableError as reason:
        yield f"{reason} Without `aioverlay serve`, each command loads its own models."
        return
    yield f"`aioverlay serve` is running, as process {server['pid']}."
    for name, tokens in server["models"].items():
        yield f"{name} is in memory{f', with {tokens} tokens read' if tokens else ''}."


def _browser(flags: dict[str, Any]) -> Iterator[str]:
    from aioverlay.sources.browser import find_endpoint

    if endpoint := _setting("browser_url", flags) or find_endpoint():
        yield f"--browser would follow {endpoint}"
    else:
        yield "None is open to debugging. `aioverlay chat --browser` says how to switch that on."


def _mcp(flags: dict[str, Any]) -> Iterator[str]:
    import asyncio

    from aioverlay.app.mcp import try_servers
    from aioverlay.app.settings import load_settings

    yield from asyncio.run(try_servers(load_settings(flags)))
