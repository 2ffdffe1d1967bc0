from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from aioverlay.backends.gemini import GeminiBackend
from aioverlay.backends.gemini.service import Timing
from tests.support import fakes
from tests.support.certificates import self_signed
from tests.support.gemini_server import GeminiServer
from tests.support.stage import Stage


@pytest.fixture
def server():
    with GeminiServer() as server:
        yield server


@pytest.fixture
async def start(server):
    """Starts a Stage on the Gemini backend. Afterwards no task or socket may be left."""

    async def start(*replies, live=False, timing=None, gemini=None, **options):
        server.replies += replies
        timing = replace(Timing(backoff=(0, 0.01, 0.01, 0.01)), **timing or {})
        backend = GeminiBackend(**{"api_key": "k", "endpoint": server.url, "timing": timing} | (gemini or {}))
        backend.voice_detector = lambda: fakes.detect
        ports = {"player": fakes.Player(instant=True)} | ({} if live else {"capturer": None})
        stage = Stage(backend=backend, **ports | options)
        await stack.enter_async_context(stage.talk)
        return stage

    async with fakes.no_leaked_tasks(), AsyncExitStack() as stack:
        yield start
    await fakes.until(lambda: not server.open_connections)


@pytest.fixture
def tls(tmp_path):
    return self_signed(tmp_path)
