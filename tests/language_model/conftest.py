import pytest

from aioverlay import language_model as lm
from aioverlay.engines.decoder import Decoder
from tests.support.fakes import no_leaked_tasks


@pytest.fixture
async def create():
    """Makes greedy sessions on the small model."""
    sessions = []

    async def create(**options):
        sessions.append(await lm.create(**{"model": "small", "temperature": 0, "top_k": 1} | options))
        return sessions[-1]

    async with no_leaked_tasks():
        yield create
        for session in sessions:
            await session.__aexit__()


@pytest.fixture
def computed(monkeypatch):
    """The number of tokens in each run of the decoder."""
    runs, step = [], Decoder._step
    monkeypatch.setattr(Decoder, "_step", lambda self, new, keep: runs.append(len(new)) or step(self, new, keep))
    return runs
