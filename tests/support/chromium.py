"""A real, headless Chromium that reaches loopback only, and a user's hands on it."""

import asyncio
import json
import os
import subprocess
import time
from contextlib import suppress

import psutil
from websockets.sync.client import connect

from aioverlay.sources.browser.discovery import published_endpoint
from tests.support.system import require

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--mute-audio",
    "--remote-debugging-port=0",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


class Chromium:
    """`url` is its DevTools address. Any name that ends in `.test` leads to 127.0.0.1."""

    def __init__(self, profile):
        self.profile = profile

    def __enter__(self):
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        command = [require("chromium"), *FLAGS, *as_root, f"--user-data-dir={self.profile}", "about:blank"]
        self._process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        deadline = time.monotonic() + 60
        while not (url := published_endpoint(self.profile)):
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.close()
                raise RuntimeError("Chromium did not start.")
            time.sleep(0.05)
        self.url = url
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        with suppress(psutil.NoSuchProcess):
            for process in [self._process, *self._process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self._process.wait()

    def call(self, method, tab=None, **params):
        url = self.url.partition("/devtools/")[0] + f"/devtools/page/{tab}" if tab else self.url
        with connect(url, proxy=None, max_size=None) as socket:
            socket.send(json.dumps({"id": 1, "method": method, "params": params}))
            while "id" not in (answer := json.loads(socket.recv(60))):
                pass
        assert "error" not in answer, answer
        return answer["result"]

    def tabs(self):
        """Each tab's address, by its id."""
        targets = self.call("Target.getTargets")["targetInfos"]
        return {target["targetId"]: target["url"] for target in targets if target["type"] == "page"}

    def open(self, url, **options):
        """Opens a tab in front, and returns its id."""
        return self.call("Target.createTarget", url=url, **options)["targetId"]

    def activate(self, tab):
        self.call("Target.activateTarget", targetId=tab)

    def run(self, tab, script):
        """The script's value, as one of the page's own."""
        answer = self.call("Runtime.evaluate", tab, expression=script, returnByValue=True, userGesture=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def reset(self):
        """Leaves one empty tab."""
        old = self.tabs()
        self.open("about:blank")
        for tab in old:
            self.call("Target.closeTarget", targetId=tab)
        while old.keys() & self.tabs().keys():
            time.sleep(0.02)


async def until(condition, seconds=20):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.01)
