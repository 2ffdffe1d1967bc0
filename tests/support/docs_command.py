"""`aioverlay` as the manual's shell lines meet it: the small model, loopback servers and pretend devices."""

import os
import signal
import sys
from dataclasses import replace

from aioverlay.app import assemble
from aioverlay.cli import main
from aioverlay.models import catalog, store
from tests.support import pretend_devices

real_backend, real_browser = assemble.make_backend, assemble.make_browser
real_capture = pretend_devices.Microphone.capture


def backend(settings, notify):
    if settings.backend == "local":
        return real_backend(replace(settings, model="small"), notify)
    return real_backend(replace(settings, endpoint=os.environ[f"DOCS_{settings.backend.upper()}"]), notify)


async def capture_until_ctrl_c(microphone):
    """Without the REPL, `talk` listens until it is signalled."""
    seconds = 0
    async for audio in real_capture(microphone):
        if seconds < 2 <= (seconds := seconds + audio.seconds):
            os.kill(os.getpid(), signal.SIGINT)
        yield audio


if __name__ == "__main__":
    pretend_devices.install()
    assemble.make_backend = backend
    assemble.make_browser = lambda _, *rest: real_browser(os.environ["AIOVERLAY_BROWSER_URL"], *rest)
    store.remove = lambda name: bool(catalog.find(name))  # the models are those of whoever runs the tests
    if sys.argv[1:] == ["models", "pull"]:
        sys.argv.append("small")
    if sys.argv[1:2] == ["talk"] and ("--json" in sys.argv or not sys.stdout.isatty()):
        pretend_devices.Microphone.capture = capture_until_ctrl_c
    main()
