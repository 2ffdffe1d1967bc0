"""Installs a peer in an environment of its own."""

import subprocess
import venv
from pathlib import Path

from benchmarks.peer.models import FOLDER


def installed(name: str, *requirements: str) -> Path:
    """The environment's folder of programs."""
    programs, done = FOLDER / name / "bin", FOLDER / name / "requirements"
    if not done.exists() or done.read_text() != str(requirements):
        venv.create(FOLDER / name, with_pip=True, clear=True)
        subprocess.run([programs / "pip", "install", "--quiet", *requirements], check=True)
        done.write_text(str(requirements))
    return programs
