"""Where the key may go."""

import logging
import traceback

import pytest

from aioverlay import network
from aioverlay.backends.gemini import GeminiBackend, service
from aioverlay.core.errors import AioverlayError, InputError
from tests.support.gemini_server import PATH, GeminiServer, Reply
from tests.support.proxy import Proxy, use_proxy

KEY = "AQ.very-secret-key"


async def test_the_key_is_in_the_header_and_in_no_log_event_or_error(start, server, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "websockets")
    stage = await start("Hi.", Reply(close=(1007, f"{'x' * 105} {KEY}")), gemini={"api_key": f" {KEY}\n"})
    await stage.talk.ask("first")
    with pytest.raises(AioverlayError, match="refused the request") as raised:
        await stage.talk.ask("second")
    ours = [record.getMessage() for record in caplog.records if record.name != "websockets.server"]
    shown = [ours, stage.events, stage.talk.describe(), server.frames, vars(stage.backend)]
    assert "very-secret" not in repr(shown) + "".join(traceback.format_exception(raised.value))
    assert (server.connections[0].key, server.connections[0].path) == (KEY, PATH)


@pytest.mark.parametrize(
    ("key", "endpoint", "message"),
    [
        (KEY, "ws://example.invalid", "would not be encrypted"),
        (KEY, "http://127.0.0.1.example.invalid", "would not be encrypted"),
        (KEY, f"example.invalid/?key={KEY}", "must be an address"),
        (KEY, "wss://", "must be an address"),
        (KEY, "wss://a..invalid", "must be an address"),
        (KEY, "wss://example.invalid:port", "must be an address"),
        (f"{KEY}\r\nX: 1", None, "Copy it again"),
        (f"“{KEY}”", None, "Copy it again"),
        ("", None, "needs an API key"),
    ],
)
def test_what_cannot_be_used_is_refused_before_any_connection(key, endpoint, message):
    with pytest.raises(InputError, match=message) as raised:
        GeminiBackend(key, endpoint=endpoint)
    assert KEY not in str(raised.value)


async def test_an_endpoint_keeps_its_own_path_and_needs_no_key(start, server):
    await start(gemini={"api_key": None, "endpoint": f"http://127.0.0.1:{server.port}/relay{PATH}"})
    assert (server.connections[0].key, server.connections[0].path) == (None, f"/relay{PATH}")


async def test_loopback_goes_through_no_proxy(start, server, monkeypatch):
    with GeminiServer() as proxy:
        for name in ("ws_proxy", "http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.port}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        await start()
    assert len(server.connections) == 1


async def test_tls_needs_a_trusted_certificate(start, tls, monkeypatch):
    with GeminiServer(ssl=tls.context) as secure:
        with pytest.raises(AioverlayError, match="not trusted"):
            await start(gemini={"endpoint": secure.url})
        assert not secure.connections
        monkeypatch.setenv("SSL_CERT_FILE", str(tls.certificate))
        stage = await start(gemini={"endpoint": secure.url})
        assert (await stage.talk.ask("Hi")).text == "You said: Hi"
        await stage.talk.stop()


async def test_the_socket_uses_the_systems_certificates(start, tls, monkeypatch):
    """Python's own store is empty in python.org's build for macOS."""
    options, connect = {}, service._Connect
    monkeypatch.setattr(service, "_Connect", lambda url, **given: options.update(given) or connect(url, **given))
    with GeminiServer(ssl=tls.context) as secure, pytest.raises(AioverlayError, match="not trusted"):
        await start(gemini={"endpoint": secure.url})
    assert options["ssl"] is network.certificates()


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks"])
async def test_the_socket_goes_through_the_users_proxy(start, tls, monkeypatch, scheme):
    monkeypatch.setenv("SSL_CERT_FILE", str(tls.certificate))
    with GeminiServer(ssl=tls.context) as secure, Proxy() as proxy:
        use_proxy(monkeypatch, f"{scheme}://{proxy.address}")
        stage = await start(gemini={"endpoint": f"wss://far.test:{secure.port}"})
        assert (await stage.talk.ask("Hi")).text == "You said: Hi" and proxy.hosts == ["far.test"]
        await stage.talk.stop()
    with pytest.raises(AioverlayError, match="proxy"):
        await start(gemini={"endpoint": f"wss://far.test:{secure.port}"})
