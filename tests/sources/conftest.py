import pytest

from aioverlay.sources import network
from tests.support.chromium import Chromium
from tests.support.web import WebServer


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


@pytest.fixture(scope="module")
def running_chromium(tmp_path_factory):
    with Chromium(tmp_path_factory.mktemp("profile")) as chromium:
        yield chromium


@pytest.fixture
def chromium(running_chromium):
    running_chromium.reset()
    return running_chromium


@pytest.fixture(autouse=True)
def no_proxy_and_no_known_hosts(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(network, "_private_origins", set())


@pytest.fixture
def internet(monkeypatch):
    """Names that resolve as the test says. 127.0.0.1 plays a public address, and ::1 a private one."""
    names = {"public.test": ["127.0.0.1"], "intranet.test": ["::1"], "localhost": ["::1"]}
    names |= {address: [address] for address in ("127.0.0.1", "::1")}

    async def resolve(host):
        if host not in names:
            raise OSError
        return names[host]

    monkeypatch.setattr(network, "resolve", resolve)
    monkeypatch.setattr(
        network, "is_public", lambda address, real=network.is_public: real(address) or address == "127.0.0.1"
    )
    return names
