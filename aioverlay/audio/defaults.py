"""Watches which devices are the system's defaults.

PortAudio reads them only as it starts, and restarting it closes every stream. So a small process of its own restarts
it every few seconds, and prints the names. That process runs this file, and ends when its output is closed.
"""

import contextlib
import json
import subprocess
import sys
import threading
import time
from typing import IO

POLL_SECONDS = 3


class DefaultsWatcher:
    """While it is started, `names` has the name of the default "input" and "output" device, once they are known."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if not self._process:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C, which may only cut a reply, must not reach it.
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            threading.Thread(target=_read, args=(self._process.stdout, self.names), daemon=True).start()

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process, self.names = None, {}


def _read(lines: IO[bytes], names: dict[str, str]) -> None:
    with lines:
        for line in lines:
            with contextlib.suppress(ValueError):  # A driver may print lines of its own.
                names.update(json.loads(line))


def _print_defaults() -> None:
    import sounddevice

    while True:
        names = {}
        for kind in ("input", "output"):
            with contextlib.suppress(sounddevice.PortAudioError):
                names[kind] = sounddevice.query_devices(kind=kind)["name"]
        print(json.dumps(names), flush=True)
        sounddevice._terminate()
        time.sleep(POLL_SECONDS)
        sounddevice._initialize()


if __name__ == "__main__":
    _print_defaults()
