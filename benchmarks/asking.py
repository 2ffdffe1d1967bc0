"""Puts turns to the installed `aioverlay chat`, and gathers what came of each from its `--json` events."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.marks import Record

COMMAND = [str(Path(sys.executable).with_name("aioverlay")), "chat", "--json", "--no-save"]
LOOPBACK_ONLY = Path(__file__).with_name("loopback")
SECONDS_A_TURN = 600


def page_names(item: Record) -> list[str]:
    """A question's "page" is one name, or a list of them for documents that are open together."""
    return [item["page"]] if isinstance(item["page"], str) else item["page"]


def converse(options: list[str], lines: list[str]) -> Iterator[Record]:
    """One outcome a line, from one conversation. After a turn that fails, a new conversation takes the rest."""
    while lines:
        outcomes = _run([*options, "--lines"], "\n".join(lines) + "\n", len(lines))
        for outcome in outcomes:
            lines = lines[1:]
            yield outcome


def ask(options: list[str], prompt: str, piped: str = "") -> Record:
    """One process, as in `cat FILE | aioverlay chat PROMPT`."""
    return list(_run([*options, *([] if piped else ["--no-stdin"]), "--", prompt], piped, 1))[-1]


def _run(options: list[str], piped: str, turns: int) -> Iterator[Record]:
    """Yields at least one outcome, and each as soon as the next turn begins."""
    path = os.pathsep.join(filter(None, [str(LOOPBACK_ONLY), os.environ.get("PYTHONPATH")]))
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
        stdin.write(piped.encode())
        stdin.seek(0)
        with subprocess.Popen(
            [*COMMAND, *options],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=os.environ | {"PYTHONPATH": path},
        ) as process:
            watchdog = threading.Timer(SECONDS_A_TURN * turns, process.kill)
            watchdog.start()
            events: list[Record] = []
            peak_mib = 0
            try:
                for event in map(json.loads, process.stdout):
                    if event["type"] in ("user", "delta", "reply"):
                        peak_mib = max(peak_mib, _peak_mib(process.pid))
                    if event["type"] == "user" and any(each["type"] == "user" for each in events):
                        yield _outcome(events, peak_mib)
                        events = []
                    events.append(event)
                status = process.wait()
            finally:
                watchdog.cancel()
                process.kill()
        stderr.seek(0)
        said = [each["message"] for each in events if each["type"] == "error"] or stderr.read().decode().splitlines()
        yield _outcome(events, peak_mib, " ".join([f"Exit status {status}.", *said[-1:]]) if status else None)


def _outcome(events: list[Record], peak_mib: int, error: str | None = None) -> Record:
    replies = [each for each in events if each["type"] == "reply"]
    return {
        "reply": "\n".join(each["text"] for each in replies),
        "source": replies[-1].get("source") if replies else None,
        "tools": [{key: each[key] for key in ("name", "args", "ok")} for each in events if each["type"] == "tool"],
        "latency_ms": replies[0]["latency_ms"] if replies else None,
        "peak_mib": peak_mib,
        "error": error,
    }


def _peak_mib(pid: int) -> int:
    """The process's high-water mark, or 0 once it has ended."""
    with suppress(OSError):
        return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()))) // 1024
    return 0
