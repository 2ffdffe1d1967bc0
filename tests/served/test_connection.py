"""Finding a server and its window, and the limits on every read."""

import socket

import pytest

from aioverlay.core.errors import AioverlayError
from aioverlay.engines.chat import ReplyTooLongError
from aioverlay.engines.served import ServedModel, ServerError
from tests.support.certificates import self_signed
from tests.support.openai_server import chunk, endless, generated, openai_server, says
from tests.support.proxy import Proxy, use_proxy

OK = says("Yes.")


def ollama(window=None):
    return {"/api/ps": {"models": [{"name": "only:latest", "context_length": window}] if window else []}}


def studio(**facts):
    return {"/api/v0/models": {"data": [{"id": "only", "max_context_length": 131_072, **facts}]}}


@pytest.mark.parametrize(
    ("pages", "window"),
    [
        pytest.param(ollama(32_768), 32_768, id="Ollama"),
        pytest.param(ollama(), 4096, id="Ollama, not loaded"),
        pytest.param(studio(state="loaded", loaded_context_length=8192), 8192, id="LM Studio"),
        pytest.param(studio(state="not-loaded"), 4096, id="LM Studio, not loaded"),
        pytest.param({"/props?model=only": {"default_generation_settings": {"n_ctx": 6144}}}, 6144, id="router"),
        pytest.param({"/v1/models": {"data": [{"id": "only", "max_model_len": 2048}]}}, 2048, id="vLLM"),
        pytest.param({"/api/ps": {"error": "Unexpected endpoint"}, "/props": "<html>"}, 16_384, id="unknown"),
    ],
)
async def test_the_window_is_the_servers_unless_the_user_gives_one(serve, pages, window):
    assert (await serve(pages=pages))[0].window == window
    assert (await serve(pages=pages, window=1234))[0].window == 1234


async def test_the_window_is_asked_again_once_the_model_has_loaded(serve):
    model, server = await serve(OK, pages=ollama())
    server.pages |= ollama(32_768)
    await generated(model)
    assert model.window == 32_768


@pytest.mark.parametrize("path", ["/v1", "/v1/", "", "/v1/chat/completions"])
async def test_a_query_in_the_endpoint_follows_every_path(path):
    with openai_server(OK) as server:
        await generated(await ServedModel.connect(server.url.removesuffix("/v1") + f"{path}?api-version=1", None))
    assert {"/v1/models?api-version=1", "/v1/chat/completions?api-version=1"} <= set(server.paths)


async def test_bad_settings_name_their_cure():
    with openai_server(pages={"/v1/models": {"data": [{"id": "a"}, {"id": "b"}]}}) as server, socket.socket() as shut:
        shut.bind(("127.0.0.1", 0))
        for endpoint, key, message in [
            (server.url, None, "-m: a, b"),
            (server.url, "“quoted”", "Copy it again"),
            ("no-scheme", None, "http://"),
            (f"http://127.0.0.1:{shut.getsockname()[1]}", None, "cannot be reached"),
        ]:
            with pytest.raises(AioverlayError, match=message):
                await ServedModel.connect(endpoint, None, key)


@pytest.mark.parametrize("keep_alive", [": ping\n\n", chunk(""), " "], ids=["comments", "empty chunks", "spaces"])
async def test_keep_alives_do_not_put_off_the_deadline(serve, monkeypatch, keep_alive):
    monkeypatch.setattr("aioverlay.engines.served.model.STALL_SECONDS", 0.2)
    model, _ = await serve(endless(keep_alive, 0.01))
    with pytest.raises(ServerError, match="stopped answering"):
        await generated(model)


@pytest.mark.parametrize("page", ["/v1/models", "/props"])
async def test_a_dripping_look_up_is_given_up(monkeypatch, page):
    monkeypatch.setattr("aioverlay.engines.served.server.LOOK_UP_SECONDS", 0.2)
    with openai_server(OK, pages={page: endless(" ", 0.01)}) as server:
        assert await generated(await ServedModel.connect(server.url, "named")) == ["Yes."]


@pytest.mark.parametrize(
    ("status", "text", "error", "message"),
    [
        (200, chunk("word " * 100), ReplyTooLongError, "length limit"),
        (200, "x" * 2**16, ServerError, "far more than"),
        (200, f": {'x' * 2**16}\n", ServerError, "far more than"),
        (400, "x" * 2**16, ServerError, "HTTP 400"),
    ],
    ids=["text", "one line", "comments", "an error"],
)
async def test_an_endless_body_is_cut(serve, status, text, error, message):
    model, _ = await serve((status, endless(text)))
    with pytest.raises(error, match=message) as raised:
        await generated(model)
    assert len(str(raised.value)) < 500


async def test_tls_needs_a_trusted_certificate(tmp_path, monkeypatch):
    tls = self_signed(tmp_path)
    with openai_server(OK, tls=tls.context) as server:
        with pytest.raises(ServerError, match=r"not trusted.*SSL_CERT_FILE"):
            await ServedModel.connect(server.url, None)
        monkeypatch.setenv("SSL_CERT_FILE", str(tls.certificate))
        assert await generated(await ServedModel.connect(server.url, None)) == ["Yes."]


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks"])
async def test_the_users_proxy_is_taken_except_to_this_machine(tmp_path, monkeypatch, scheme):
    tls = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(tls.certificate))
    with openai_server(OK, tls=tls.context) as server, Proxy() as proxy:
        use_proxy(monkeypatch, f"{scheme}://{proxy.address}")
        assert await generated(await ServedModel.connect(server.url, None)) == ["Yes."] and not proxy.hosts
        far = await ServedModel.connect(server.url.replace("127.0.0.1", "far.test"), None)
        assert await generated(far) == ["Yes."] and set(proxy.hosts) == {"far.test"}
    with pytest.raises(ServerError, match="through the proxy"):
        await generated(far)
