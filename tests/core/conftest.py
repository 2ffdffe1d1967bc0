import asyncio

import pytest

from tests.support.fakes import no_leaked_tasks
from tests.support.stage import Stage


@pytest.fixture(autouse=True)
def without_threads(monkeypatch):
    async def inline(function, *args):
        return function(*args)

    monkeypatch.setattr(asyncio, "to_thread", inline)


@pytest.fixture
async def start():
    """Starts a Stage. Afterwards it must stop with nothing left open."""
    stages = []

    async def start(**options):
        stages.append(stage := Stage(**options))
        await stage.talk.__aenter__()
        return stage

    async with no_leaked_tasks():
        yield start
        for stage in stages:
            await stage.talk.stop()
            assert all(session.closed for session in stage.backend.sessions)
            assert not stage.microphone.open
