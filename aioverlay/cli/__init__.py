"""The commands. Each module imports what it needs only when its command runs, since start-up time is a feature."""

import sys
from typing import NoReturn

from aioverlay.cli import process


def main() -> NoReturn:
    def run() -> int:
        from aioverlay.cli.tree import dispatch

        return dispatch(sys.argv[1:])

    process.supervise(run)
