"""A real pseudo-terminal, and the screen that a program draws on it."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time

import pyte

from tests.support.command import AIOVERLAY, PATIENCE, environment

ENTER, CTRL_C, CTRL_D, CTRL_O, CTRL_R, CTRL_T, TAB, UP = "\r", "\x03", "\x04", "\x0f", "\x12", "\x14", "\t", "\x1b[A"
# Makes the terminal the program's own, as a login would, so that Ctrl-C and hanging up reach it.
_ADOPT = "import fcntl, os, sys, termios; fcntl.ioctl(2, termios.TIOCSCTTY, 0); os.execvp(sys.argv[1], sys.argv[1:])"


class Terminal:
    """Runs aioverlay with these arguments, or another `program`. `raw` is every byte that it has written."""

    def __init__(self, *args, program=AIOVERLAY, columns=80, rows=24, env=None, **popen):
        self._master, self._slave = pty.openpty()
        self.screen, self.raw = pyte.HistoryScreen(columns, rows, history=10_000), b""
        self._stream = pyte.ByteStream(self.screen)
        self.resize(columns, rows)
        self._modes = termios.tcgetattr(self._slave)
        inherited = {
            name: value for name, value in environment().items() if name not in ("COLUMNS", "LINES", "NO_COLOR")
        }
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", _ADOPT, *program, *map(str, args)],
            env=inherited | {"TERM": "xterm-256color"} | (env or {}),
            start_new_session=True,
            **{"stdin": self._slave, "stdout": self._slave, "stderr": self._slave} | popen,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.hang_up()

    @property
    def lines(self):
        """The scrollback and the screen, down to the last line that holds anything."""
        above = ["".join(row[x].data for x in range(self.screen.columns)) for row in self.screen.history.top]
        return "\n".join(line.rstrip() for line in above + self.screen.display).rstrip().split("\n")

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def status(self):
        return self.lines[-1] if self.lines[-1].startswith("●") else ""

    def press(self, keys):
        os.write(self._master, keys.encode())

    def enter(self, line):
        self.press(line + ENTER)

    def read(self, seconds=0.05):
        """Take in all that is written within this time. Returns how many bytes that was."""
        before, deadline = len(self.raw), time.monotonic() + seconds
        while select.select([self._master], [], [], max(0, deadline - time.monotonic()))[0]:
            self.raw += (data := os.read(self._master, 2**16))
            self._stream.feed(data)
        return len(self.raw) - before

    def until(self, condition, patience=PATIENCE):
        deadline = time.monotonic() + patience
        while True:
            over = self.process.poll() is not None or time.monotonic() > deadline
            self.read()
            if condition():
                return
            assert not over, f"The screen shows:\n{self.text}"

    def expect(self, text="", status=""):
        self.until(lambda: text in self.text and status in self.status)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def hang_up(self):
        if self._master:
            os.close(self._slave)
            os.close(self._master)
            self._master = None

    def wait(self):
        """The exit status, having checked that the terminal is as it was found."""
        self.until(lambda: self.process.poll() is not None)
        self.read()
        assert termios.tcgetattr(self._master) == self._modes
        assert not self.screen.cursor.hidden and self.raw.rfind(b"\x1b[?2004h") <= self.raw.rfind(b"\x1b[?2004l")
        assert "Traceback" not in self.text and "Unexpected" not in self.text, self.text
        return self.process.returncode
