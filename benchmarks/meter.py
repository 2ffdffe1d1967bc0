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
from pathlib import Path
from typing import Any, Self

import numpy as np
import psutil

from benchmarks.rig import RATE, Rig, until

AUDIBLE = 100  # about -50 dBFS


def audible(samples: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.abs(samples.astype(int)) > AUDIBLE)


class Meter:
    def __init__(self, rig: Rig, command: list[Any]) -> None:
        self.rig, self.events, self.peak_mib = rig, list[dict[str, Any]](), 0
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        began = time.monotonic()
        # The sound server goes first, as a real one does. Starved by a busy model, its echo loop jams for good.
        self.process = psutil.Popen(
            ["nice", *command], env=rig.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )
        threading.Thread(target=self._read, daemon=True).start()
        until(lambda: self._note_memory() or self.states() or self.process.poll() is not None, 400)
        if "listening" not in self.states():
            said = self.stderr
            self.__exit__()
            raise RuntimeError(f"The assistant never listened:\n{said}")
        self.ready_seconds = time.monotonic() - began

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._family():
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
        if until(lambda: audible(self.rig.tape(position)[1]).size, 20):
            return int(position + audible(self.rig.tape(position)[1])[0])
        return None

    def settle(self, replies_before: int) -> None:
        """Wait for a new reply, and for a second of silence."""

        def quiet() -> bool:
            return not audible(self.rig.tape(self.rig.now - RATE)[1]).size

        until(lambda: len(self.of("reply")) > replies_before and quiet(), 90)
        self._note_memory()

    def turn(self, samples: np.ndarray) -> tuple[float, str, float]:
        """Milliseconds from the question's last sound to the answer's first; the answer; its longest silence in ms."""
        before = len(self.of("reply"))
        _, last = self.say(samples)
        first = self.first_sound_after(last)
        self.settle(before)
        silence = np.diff(audible(self.rig.tape(last)[1])).max(initial=0) / RATE * 1000
        return (
            np.inf if first is None else (first - last) / RATE * 1000,
            " ".join(self.texts("reply")[before:]),
            silence,
        )

    def interrupt(self, question: np.ndarray, interruption: np.ndarray) -> float:
        """Speak over the answer. Returns the milliseconds from that first sound until the speaker fell silent."""
        before = len(self.of("reply"))
        self.first_sound_after(self.say(question)[1])
        time.sleep(0.8)
        first, last = self.say(interruption)
        stopped = audible(self.rig.tape(first, last)[1]).max(initial=0)
        self.settle(before + 1)
        return float(stopped / RATE * 1000)

    def until_page_is_read(self) -> None:
        until(lambda: self.idle_cpu(1) < 30, 400)

    def idle_cpu(self, seconds: int) -> float:
        """The percentage of one core used while the microphone hears faint noise."""

        def used() -> float:
            return sum(sum(process.cpu_times()[:2]) for process in self._family())

        before, began = used(), time.monotonic()
        self.rig.say(np.random.default_rng(0).normal(0, 30, seconds * RATE))
        return 100 * (used() - before) / (time.monotonic() - began)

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
                    self.events.append(json.loads(line))
