"""Fetching on the networks that people have: cookies, proxies, private authorities and pages that redirect."""

import os
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.network import proxy_for, websocket_options
from aioverlay.sources import network
from aioverlay.sources.load import fetch_page, is_url, load_page
from aioverlay.sources.urls import with_scheme
from tests.support.proxy import Proxy
from tests.support.web import Answer, WebServer, html, redirect

PAGE = html("Arrived", "<p>The ferry leaves at nine.")
ARTICLE = "<p>" + "The tide comes in twice a day. " * 30
pytestmark = pytest.mark.usefixtures("internet")


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, no_proxy_and_no_known_hosts):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture(params=["http", "socks5", "socks"])
def proxy(request, monkeypatch):
    with Proxy() as proxy:
        monkeypatch.setenv("ALL_PROXY", f"{request.param}://{proxy.address}")
        yield proxy


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context for public.test and far.test, whose certificate the user has chosen to trust."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=Test"), timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    hosts = x509.SubjectAlternativeName([x509.DNSName("public.test"), x509.DNSName("far.test")])
    pem, file = serialization.Encoding.PEM, tmp_path / "own.pem"
    file.write_bytes(
        builder.add_extension(hosts, critical=False).sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


async def follow(url):
    return await fetch_page(url, private_ok=False)


async def test_a_cookie_goes_back_to_its_own_site_and_to_no_other_at_that_address(web, internet):
    internet["other.test"] = internet["www.public.test"] = ["127.0.0.1"]
    onward = {"Location": f"http://www.public.test:{web.port}/b", "Set-Cookie": "seen=1; Domain=public.test"}
    web.pages |= {"/a": Answer(status=302, headers=onward), "/b": redirect(f"http://other.test:{web.port}/c")}
    web.add("/c", PAGE)
    await follow(f"http://public.test:{web.port}/a")
    assert [headers["Cookie"] for _, headers in web.requests] == [None, "seen=1", None]


async def test_a_proxy_gets_names_even_those_that_it_alone_can_resolve(web, proxy):
    web.pages |= {"/a": redirect(f"http://far.test:{web.port}/b"), "/b": PAGE}
    assert (await follow(f"http://public.test:{web.port}/a")).title == "Arrived"
    assert proxy.hosts == ["public.test", "far.test"] and not network.is_private_origin("far.test")


@pytest.mark.parametrize("proxy", ["http"], indirect=True)
@pytest.mark.parametrize("host", ["intranet.test", "localhost", "[::1]", "wiki", "Printer.local.", "0x7f.1"])
async def test_a_proxy_is_no_way_to_a_private_address(web, proxy, host):
    web.add("/", redirect(f"http://{host}:{web.port}/secret"))
    with pytest.raises(InputError, match="private"):
        await load_page(f"http://far.test:{web.port}/")
    assert proxy.hosts == ["far.test"] and web.paths == ["/"]


@pytest.mark.parametrize("proxy", ["http"], indirect=True)
async def test_behind_a_proxy_the_browser_may_open_a_name_that_does_not_resolve_here(proxy):
    await network.check("https://far.test/")
    with pytest.raises(InputError, match="private"):
        await network.check("https://wiki/")


async def test_an_intranet_site_that_the_user_gave_may_redirect_within_itself(web, proxy):
    web.pages |= {"/": redirect("/home"), "/home": PAGE}
    assert (await load_page(f"http://wiki:{web.port}/")).title == "Arrived"


async def test_an_exempt_host_is_reached_directly(web, proxy, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "public.test")
    await load_page(web.add("/", PAGE))
    await follow(f"http://public.test:{web.port}/")
    assert not proxy.hosts and len(web.requests) == 2


@pytest.mark.parametrize(
    ("no_proxy", "url", "exempt"),
    [
        (".corp.test, other.test", "https://a.corp.test/", True),
        ("corp.test", "https://notcorp.test/", False),
        ("corp.test:8080", "http://corp.test/", False),
        ("192.0.2.0/24", "ws://192.0.2.7:11434/", True),
    ],
)
def test_which_hosts_are_exempt(monkeypatch, no_proxy, url, exempt):
    monkeypatch.setenv("ALL_PROXY", "socks://proxy.test")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert proxy_for(url) == (None if exempt else "socks5h://proxy.test:1080")


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_proxy_that_fails_is_named_without_its_password(monkeypatch, scheme):
    with Proxy() as gone:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:hunter2@{gone.address}")
    with pytest.raises(AioverlayError, match=f"the proxy at {gone.address}"):
        await load_page("http://far.test/")
    monkeypatch.setenv("ALL_PROXY", f"socks4://{gone.address}")
    with pytest.raises(InputError, match="ALL_PROXY must be"):
        await load_page("http://far.test/")


async def test_a_certificate_is_checked_against_the_name(tls, internet):
    internet["other.test"] = ["127.0.0.1"]
    with WebServer({"/": PAGE}, tls=tls) as web:
        assert (await follow(f"https://public.test:{web.port}/")).title == "Arrived"
        with pytest.raises(AioverlayError, match=r"certificate.*SSL_CERT_FILE"):
            await follow(f"https://other.test:{web.port}/")


async def test_secure_pages_and_sockets_pass_through_a_proxy(tls, proxy):
    with WebServer({"/": PAGE}, tls=tls) as web:
        assert (await follow(f"https://far.test:{web.port}/")).title == "Arrived"
    async with serve(lambda socket: socket.send("Hello."), "127.0.0.1", 0, ssl=tls) as server:
        url = f"wss://far.test:{server.sockets[0].getsockname()[1]}/"
        async with connect(url, **websocket_options(url)) as socket:
            assert await socket.recv() == "Hello."
    assert proxy.hosts == ["far.test"] * 2


@pytest.mark.parametrize(
    "answer",
    [
        '<meta http-equiv="refresh" content="0; url=/new?a=1&amp;b=2">',
        f"<META CONTENT=\"5;URL='new?a=1&b=2'\" HTTP-EQUIV=Refresh>{ARTICLE}",
        '<noscript><meta http-equiv=refresh content="0.5,/new?a=1&b=2"></noscript><script>go()</script>',
        Answer("Moved.", headers={"Refresh": "0;url=/new?a=1&b=2"}),
    ],
    ids=["plain", "old-style", "shortener", "header"],
)
async def test_a_refresh_that_redirects_is_followed(web, answer):
    web.add("/new", PAGE)
    page = await load_page(web.add("/old", answer))
    assert (page.title, page.url) == ("Arrived", f"{web.url}/new?a=1&b=2")


@pytest.mark.parametrize(
    "head",
    [
        '<meta http-equiv=refresh content="5">',
        '<meta http-equiv=refresh content="5; url=/#top">',
        '<meta http-equiv=refresh content="900; url=/logout">',
        '<meta http-equiv=refresh content="0; url=app://open">',
        '<noscript><meta http-equiv=refresh content="0; url=/enable-javascript"></noscript>',
        '<!-- <meta http-equiv=refresh content="0; url=/old"> -->',
    ],
)
async def test_any_other_refresh_is_not(web, head):
    assert "tide" in (await load_page(web.add("/", head + ARTICLE))).text and web.paths == ["/"]


async def test_a_refresh_has_the_limits_of_a_redirect(web):
    refresh = '<meta http-equiv=refresh content="0; url={}">'.format
    web.pages |= {"/a": refresh("/b"), "/b": refresh("/a"), "/in": refresh(f"http://intranet.test:{web.port}/")}
    with pytest.raises(AioverlayError, match="redirects more than"):
        await load_page(f"{web.url}/a")
    with pytest.raises(InputError, match="private"):
        await load_page(f"{web.url}/in")


@pytest.mark.parametrize(
    "name", ["main.rs", "main.rs:42", "backup.zip", "notes.org", "README.de", "next.js/README.md", "site.old/a.txt"]
)
async def test_a_name_that_could_be_a_file_is_not_looked_up(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not is_url(name)
    with pytest.raises(InputError, match=f"no file {name}.* https://{name}$"):
        await load_page(name)


async def test_a_name_that_can_only_be_a_file_gets_no_such_hint():
    assert not is_url("salaries.xlsx") and with_scheme("salaries.xlsx") == "salaries.xlsx"
    with pytest.raises(InputError, match=r"No such file or directory\.$"):
        await load_page("salaries.xlsx")


@pytest.mark.parametrize(
    "name", ["example.com", "example.com/pricing", "en.example.org/wiki/A", "example.co.uk", "www.example.rs"]
)
def test_a_name_that_can_only_be_a_site_needs_no_scheme(name):
    assert is_url(name) and with_scheme(name) == f"https://{name}"
