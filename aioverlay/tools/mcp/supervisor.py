"""Runs one stdio server: `supervisor.py PARENT_PID COMMAND...`. It is a script, and imports nothing of ours.

It stands between the server and the client for what the client cannot do: it ends the server's whole process group
even if we were killed, and it bounds the server's output. Its one line on stderr says why the server ended.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from typing import IO, NoReturn

WINDOW_SECONDS = 5
MAX_WINDOW_BYTES = 16 * 2**20
MAX_WINDOW_LINES = 2000
MAX_LAST_WORDS = 1000


def main(parent: int, program: str, args: list[str]) -> NoReturn:
    try:
        pipe = subprocess.PIPE
        server = subprocess.Popen([shutil.which(program) or program, *args], stdout=pipe, stderr=pipe)
    except OSError as error:
        _end(f"could not run {program}: {error.strerror}")
    last_words = bytearray()
    readers = [
        threading.Thread(target=_relay, args=(server.stdout,), daemon=True),
        threading.Thread(target=_keep_tail, args=(server.stderr, last_words), daemon=True),
    ]
    for reader in readers:
        reader.start()
    while server.poll() is None:
        if sys.platform != "win32" and os.getppid() != parent:  # On Windows the client's job object does this.
            _end("outlived its client")
        time.sleep(0.1)
    for reader in readers:
        reader.join(0.5)  # A child of the server may hold the pipes open.
    last_line = "".join(last_words.decode(errors="replace").strip().splitlines()[-1:])
    _end(f"stopped with status {server.returncode}{': ' * bool(last_line)}{last_line}")


def _relay(output: IO[bytes]) -> None:
    """Passes on the messages, and drops the stray lines that servers print."""
    since, size, lines = time.monotonic(), 0, 0
    while line := output.readline(MAX_WINDOW_BYTES + 1):
        if time.monotonic() > since + WINDOW_SECONDS:
            since, size, lines = time.monotonic(), 0, 0
        size, lines = size + len(line), lines + 1
        if size > MAX_WINDOW_BYTES or lines > MAX_WINDOW_LINES:
            _end("sent too much, and was stopped")
        if line.lstrip().startswith(b"{"):
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()


def _keep_tail(errors: IO[bytes], tail: bytearray) -> None:
    while piece := os.read(errors.fileno(), 2**16):
        tail[:] = (tail + piece)[-MAX_LAST_WORDS:]
        time.sleep(0.01)  # A flood of logging must not take the CPU.


def _end(reason: str) -> NoReturn:
    """The client made this process the leader of a new group, so the group is the server and its children."""
    try:
        os.write(2, reason.encode(errors="replace"))
    finally:
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
