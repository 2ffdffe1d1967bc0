"""Times a voice assistant from outside, on the rig's tape.

The assistant is a command that uses the default sound devices and prints the lines of `aioverlay talk --json`.
"""

import contextlib
import json
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import psutil

from benchmarks.rig import RATE, Rig, until

AUDIBLE = 100  # about -50 dBFS


def audible(samples: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.abs(samples.astype(int)) > AUDIBLE)


def milliseconds(samples: float) -> float:
    return float(samples / RATE * 1000)


class Meter:
    """`patience` is the seconds to wait for an answer to begin. Each event has `at`, its position on the tape."""

    def __init__(self, rig: Rig, command: list[Any], patience: float = 20) -> None:
        self.rig, self.events, self.patience, self.peak_mib = rig, list[dict[str, Any]](), patience, 0
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.launched_at, self.asked = rig.now, (0, 0)
        # The sound server goes first, as a real one does. Starved by a busy model, its echo loop jams for good.
        self.process = psutil.Popen(
            ["nice", *command], env=rig.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )
        threading.Thread(target=self._read, daemon=True).start()
        until(lambda: self.states() or self.process.poll() is not None, 400)
        if "listening" not in self.states():
            said = self.stderr
            self.__exit__()
            raise RuntimeError(f"The assistant never listened:\n{said}")
        self.ready_seconds = (rig.now - self.launched_at) / RATE

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._family():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        self.process.stdin.close()
        self._log.close()

    @property
    def stderr(self) -> str:
        self._log.seek(0)
        return self._log.read()

    def of(self, kind: str) -> list[dict[str, Any]]:
        return [event for event in list(self.events) if event["type"] == kind]

    def texts(self, kind: str) -> list[str]:
        return [event["text"] for event in self.of(kind)]

    def states(self) -> list[str]:
        return [event["state"] for event in self.of("state")]

    def say(self, samples: np.ndarray) -> tuple[int, int]:
        """Returns the positions on the tape of the first and last sound."""
        start = self.rig.now
        self.rig.say(np.pad(samples, (RATE // 10, RATE // 20)))
        until(lambda: self.rig.now >= start + len(samples) + RATE // 10, 5)  # the tape may lag
        first, last = start + audible(self.rig.tape(start)[0])[[0, -1]]
        return int(first), int(last)

    def first_sound_after(self, position: int) -> int | None:
        searched = position

        def sounds() -> bool:
            """Looks at new tape only, since the assistant needs the CPU."""
            nonlocal searched
            start, searched = searched, max(searched, self.rig.now)  # `position` may be yet to come.
            return self.sounded(start, searched)

        if self.wait(sounds, self.patience):
            return int(position + audible(self.rig.tape(position)[1])[0])
        return None

    def wait(self, test: Callable[[], object], seconds: float) -> bool:
        """Whether the test came true in time. It is an error if the assistant ends meanwhile."""
        passed = until(lambda: test() or self.process.poll() is not None, seconds)
        if self.process.poll() is not None:
            raise RuntimeError(f"The assistant ended with status {self.process.returncode}:\n{self.stderr[-2000:]}")
        return bool(passed)

    def settle(self, replies_before: int) -> None:
        """Wait for a new reply that was not cut off, and for a second of silence."""

        def has_replied() -> bool:
            return any(not reply["interrupted"] for reply in self.of("reply")[replies_before:][-1:])

        self.wait(lambda: has_replied() and not self.sounded(self.rig.now - RATE), self.patience + 70)
        self._note_memory()

    def sounded(self, start: int, end: int | None = None) -> bool:
        return bool(audible(self.rig.tape(start, end)[1]).size)

    def turn(self, samples: np.ndarray) -> tuple[float, str, float]:
        """Milliseconds from the question's last sound to the answer's first; the answer; its longest silence in ms.

        `asked` is left as the question's place on the tape.
        """
        before = len(self.of("reply"))
        _, last = self.asked = self.say(samples)
        if (first := self.first_sound_after(last)) is None:
            return np.inf, "", 0
        self.settle(before)
        silence = np.diff(audible(self.rig.tape(last)[1])).max(initial=0)
        return milliseconds(first - last), " ".join(self.texts("reply")[before:]), milliseconds(silence)

    def interrupt(self, question: np.ndarray, *interruptions: np.ndarray) -> list[float]:
        """Speak over the answer, then over the answer to that, and so on.

        Returns the milliseconds from the first sound of each until the speaker fell silent. One that began in a pause
        of the answer is left out, as there was nothing to stop.
        """
        stops, (_, last) = [], self.say(question)
        for interruption in interruptions:
            self.first_sound_after(last)
            time.sleep(0.5)
            first, last = self.say(interruption)
            if self.sounded(first, first + RATE // 20):
                stops.append(milliseconds(audible(self.rig.tape(first, last)[1])[-1]))
        before = len(self.of("reply"))
        if self.first_sound_after(last):
            self.settle(before)
        return stops

    def until_page_is_read(self) -> None:
        def is_idle() -> bool:
            before = self.cpu_seconds()
            time.sleep(1)
            return self.cpu_seconds() - before < 0.2

        self.wait(is_idle, 400)

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._family())

    def idle_cpu(self, seconds: int) -> float:
        """The percentage of one core used while the microphone hears faint noise."""
        before, began = self.cpu_seconds(), time.monotonic()
        self.rig.say(np.random.default_rng(0).normal(0, 30, seconds * RATE))
        return 100 * (self.cpu_seconds() - before) / (time.monotonic() - began)

    def _note_memory(self) -> None:
        """The sum of each process's own high-water mark."""
        with contextlib.suppress(OSError):  # a helper process may end meanwhile
            status = "".join(Path(f"/proc/{each.pid}/status").read_text() for each in self._family())
            self.peak_mib = max(self.peak_mib, sum(map(int, re.findall(r"VmHWM:\s*(\d+)", status))) // 1024)

    def _family(self) -> list[psutil.Process]:
        return [*self.process.children(recursive=True), self.process] if self.process.poll() is None else []

    def _read(self) -> None:
        with self.process.stdout as lines:
            for line in lines:
                if line.startswith(b"{"):
                    self.events.append(json.loads(line) | {"at": self.rig.now})
