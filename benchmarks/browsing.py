"""The browser in which commands are tried: three tabs of a small site on loopback."""

import base64
import io
import json
import tempfile
import time
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.questions import FOLDER
from tests.support.chromium import Chromium
from tests.support.web import WebServer, html

TABS = ("shop", "recipe", "video")


class Browsing:
    """Sets the tabs up afresh for each command, so that every tool has something to do."""

    def __init__(self, chromium: Chromium, site: str) -> None:
        self.chromium, self.site = chromium, site

    def start_on(self, name: str) -> None:
        """Leaves that tab in front, with pages behind and ahead of it, scrolled halfway, and its video at 1:00."""
        self.chromium.reset()
        (blank,) = self.chromium.tabs()
        tabs = {each: self.chromium.open(f"{self.site}/{'start' if each == name else each}") for each in TABS}
        self.chromium.call("Target.closeTarget", targetId=blank)
        self.chromium.activate(tab := tabs[name])
        self._wait_for(tab, "start")
        for path in (name, "news"):
            self.chromium.call("Page.navigate", tab, url=f"{self.site}/{path}")
            self._wait_for(tab, path)
        self.chromium.run(tab, "history.back()")
        self._wait_for(tab, name)
        self.chromium.run(
            tab, "scrollTo(0, 1500); for (const v of document.querySelectorAll('video')) v.currentTime = 60"
        )

    def _wait_for(self, tab: str, path: str) -> None:
        deadline = time.monotonic() + 60
        while not (
            self.chromium.tabs()[tab] == f"{self.site}/{path}"
            and self.chromium.run(tab, f"location.pathname == '/{path}' && document.readyState == 'complete'")
        ):
            if time.monotonic() > deadline:
                raise TimeoutError(f"The browser did not load /{path}.")
            time.sleep(0.1)


@contextmanager
def browsing() -> Iterator[Browsing]:
    tall = "<style>body { min-height: 5000px }</style>"
    pages = {
        f"/{name}": html(page["title"], tall + page["body"].replace("{film}", _film()))
        for name, page in json.loads((FOLDER / "site.json").read_text("utf-8")).items()
    }
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        WebServer(pages) as web,
        Chromium(Path(profile)) as chromium,
    ):
        yield Browsing(chromium, web.url)


def _film() -> str:
    """Three minutes of silence, as an address that a `<video>` can play and seek in."""
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((1, 1, 3000, 0, "NONE", ""))
        file.writeframes(b"\x80" * 3000 * 180)
    return "data:audio/wav;base64," + base64.b64encode(sound.getvalue()).decode()
