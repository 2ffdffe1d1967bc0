"""The installed command, run as a user's shell would run it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
AIOVERLAY = [sys.executable, "-m", "aioverlay"]
PATIENCE = 120
NO_BROWSER = "http://127.0.0.1:0"  # no port, so that no test looks for the browser of whoever runs it


def environment(**more):
    """With no sound card and no browser, unless the caller gives one."""
    return (
        os.environ
        | {"ALSA_CONFIG_PATH": str(Path(__file__).with_name("no_sound.conf")), "AIOVERLAY_BROWSER_URL": NO_BROWSER}
        | more
    )


def start(*args, env=None, **pipes):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | pipes
    return subprocess.Popen([*AIOVERLAY, *map(str, args)], env=environment(**(env or {})), **pipes)


def run(*args, input=b"", status=0, env=None, **more):
    """Checks the exit status, and that there is no traceback. Gives text as `.out` and `.err`."""
    process = start(*args, env=env, **more)
    return finish(process, input.encode() if isinstance(input, str) else input, status)


def finish(process, input=None, status=0):
    try:
        stdout, stderr = process.communicate(input, PATIENCE)
    finally:
        process.kill()
    result = subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
    result.out, result.err = ((data or b"").decode(errors="replace") for data in (stdout, stderr))
    assert result.returncode == status, result.err
    assert "Traceback" not in result.err and "Unexpected" not in result.err, result.err
    return result


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def until(condition, describe=lambda: "it never happened"):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, describe()
        time.sleep(0.02)
