from contextlib import ExitStack

import pytest

from aioverlay.engines.served import ServedModel, model
from tests.support.openai_server import openai_server


@pytest.fixture
def serve(monkeypatch):
    """Gives a model on a scripted server, and what that server saw. Retries do not wait."""
    monkeypatch.setattr(model, "RETRY_SECONDS", (0.001, 0.001))

    async def serve(*replies, pages=None, **options):
        server = stack.enter_context(openai_server(*replies, pages=pages))
        return await ServedModel.connect(server.url, None, **options), server

    with ExitStack() as stack:
        yield serve
