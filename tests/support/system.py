"""System packages that some tests need."""

import os
import shutil
from pathlib import Path

import pytest


def require(program_or_path):
    """The program's or file's path. Without it the test is skipped, or fails when `CI` is set."""
    found = shutil.which(program_or_path) or (program_or_path if Path(program_or_path).exists() else None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program_or_path} is not installed")
    return found
