import pytest

from aioverlay.app.layers import config_path
from tests.support.gemini_server import GeminiServer


@pytest.fixture
def gemini(monkeypatch):
    """A loopback server that every command in the test uses."""
    with GeminiServer(playback=0) as server:
        monkeypatch.setenv("AIOVERLAY_API_KEY", "a-secret-key")
        monkeypatch.setenv("AIOVERLAY_ENDPOINT", server.url)
        yield server


@pytest.fixture
def configure():
    def write(text, encoding="utf-8"):
        config_path().parent.mkdir(parents=True, exist_ok=True)
        config_path().write_bytes(text.encode(encoding))

    return write
