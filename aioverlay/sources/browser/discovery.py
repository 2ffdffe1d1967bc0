"""Finds a browser that has debugging switched on, from what it publishes. No port is guessed."""

import os
import re
import socket
import sys
from collections.abc import Iterator
from pathlib import Path

HOW_TO_ENABLE = (
    "In Chrome, Edge or Brave 144 or later, open chrome://inspect/#remote-debugging and switch it on; "
    "or start one with --remote-debugging-port=0 --user-data-dir=FOLDER."
)
_PROGRAM = re.compile("chrom(e|ium)|edge|brave", re.I)
_BRAVE = "BraveSoftware/Brave-Browser"


def find_endpoint() -> str | None:
    """The DevTools address of the user's running Chrome, Chromium, Edge or Brave."""
    return next(filter(None, map(published_endpoint, profile_folders())), None) or next(_from_processes(), None)


def profile_folders() -> list[Path]:
    home, system = Path.home(), sys.platform
    if system == "win32":
        names = ["Google/Chrome", "Google/Chrome Beta", "Google/Chrome SxS", "Chromium", "Microsoft/Edge", _BRAVE]
        return [Path(os.environ.get("LOCALAPPDATA", home), name, "User Data") for name in names]
    if system == "darwin":
        names = ["Google/Chrome", "Google/Chrome Beta", "Google/Chrome Canary", "Chromium", "Microsoft Edge", _BRAVE]
        return [home / "Library/Application Support" / name for name in names]
    names = ["google-chrome", "google-chrome-beta", "google-chrome-unstable", "chromium", "microsoft-edge", _BRAVE]
    roots = [Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config"), *home.glob(".var/app/*/config")]
    return [*(root / name for root in roots for name in names), home / "snap/chromium/common/chromium"]


def published_endpoint(folder: Path) -> str | None:
    """The address in a profile's DevToolsActivePort, unless that was left by a browser that has since closed."""
    try:
        port, path = (folder / "DevToolsActivePort").read_text("ascii").split()
        socket.create_connection(("127.0.0.1", int(port)), timeout=0.5).close()
    except (OSError, ValueError, OverflowError):
        return None
    return f"ws://127.0.0.1:{port}{path}" if path.startswith("/") else None


def _from_processes() -> Iterator[str]:
    import psutil

    user = psutil.Process().username()
    for process in psutil.process_iter(["name", "username"]):
        if process.info["username"] == user and _PROGRAM.search(process.info["name"] or ""):
            command = " ".join(process.as_dict(["cmdline"])["cmdline"] or [])
            if endpoint := endpoint_in(command):
                yield endpoint


def endpoint_in(command: str) -> str | None:
    """The address that a browser's command line gives it. A headless one is not what the user is looking at."""
    port = re.search(r"--remote-debugging-port=(\d+)", command)
    if not port or "--type=" in command or "--headless" in command:
        return None
    if int(port[1]):
        return f"http://127.0.0.1:{port[1]}"
    folder = re.search(r"--user-data-dir=(.+?)(?= --| \w+:|$)", command)
    return published_endpoint(Path(folder[1])) if folder else None
