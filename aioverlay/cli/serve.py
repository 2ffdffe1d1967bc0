"""`aioverlay serve`."""

import sys
from contextlib import suppress
from typing import Annotated

from aioverlay.cli import process
from aioverlay.cli.options import text
from aioverlay.core.errors import AioverlayError, InputError


def command(
    idle: Annotated[
        str, text("--idle", metavar="MINUTES", help="Free a model after this long unused. Default: 15.")
    ] = "15",
    threads: Annotated[str | None, text("--threads", metavar="N", help="The threads for the models.")] = None,
) -> int:
    """Keep models and read pages in memory, for speed.

    Your other commands, and the Prompt API, use it while it runs and carry on if it stops. Only you can connect, it
    opens no network port, and it writes no page to disk. It is not available on Windows.

    \b
    Example:
      aioverlay serve --idle 60 &
    """
    if sys.platform == "win32":
        raise AioverlayError("`aioverlay serve` is not available on Windows. The other commands work without it.")
    from aioverlay.app.bundles import load_bundle
    from aioverlay.app.settings import load_settings
    from aioverlay.core.persona import DEFAULT_BUNDLE
    from aioverlay.engines.cores import set_thread_count
    from aioverlay.engines.warm.address import listening
    from aioverlay.engines.warm.server import serve
    from aioverlay.engines.warm.shelf import Shelf
    from aioverlay.models.loading import memory_limit

    process.start_log(verbose=False)
    shelf = Shelf(_seconds(idle), memory_limit, process.note)
    settings = load_settings({"threads": threads}, load_bundle(str(DEFAULT_BUNDLE)))  # The user's may be a download.
    set_thread_count(settings.threads)
    with listening() as listener:
        return process.run(serve(listener, shelf, process.note))


def _seconds(minutes: str) -> float:
    with suppress(ValueError):
        if float(minutes) > 0:
            return 60 * float(minutes)
    raise InputError(f"--idle takes a number of minutes above 0, not {minutes!r}.")
