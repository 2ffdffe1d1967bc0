"""Downloads a page, within limits on size, time and redirects."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import dataclass

import httpx2

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.sources import network
from aioverlay.sources.urls import is_web

MAX_REDIRECTS = 20
MAX_SILENCE_SECONDS = 15
MAX_SECONDS = 90
HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; aioverlay)",
    "Accept": "text/html,application/xhtml+xml,text/markdown,application/pdf;q=0.9,*/*;q=0.8",
}


@dataclass(frozen=True)
class Fetched:
    url: str
    data: bytes
    media_type: str
    charset: str | None


async def fetch(url: str, limit: int, *, private_ok: bool) -> Fetched:
    """`private_ok` lets the first address be private. A public server may never redirect to a private one."""
    try:
        client = await asyncio.to_thread(_client)
        async with asyncio.timeout(MAX_SECONDS), client:
            return await _follow(client, url, limit, private_ok)
    except (TimeoutError, httpx2.TimeoutException):
        raise AioverlayError(f"{_shown(url)} took too long to answer. Try again, or use --browser.") from None
    except (httpx2.InvalidURL, UnicodeError):
        raise InputError(f"{url} is not a valid address.") from None
    except httpx2.HTTPError as error:
        cause = str(error).rstrip(".") or "the connection broke"
        raise AioverlayError(f"Cannot fetch {_shown(url)}: {cause}. Check the address and the network.") from None


def _client() -> httpx2.AsyncClient:
    # No connection is reused, since two names at one address must each have their certificate checked.
    limits = httpx2.Limits(max_keepalive_connections=0)
    return httpx2.AsyncClient(headers=HEADERS, timeout=MAX_SILENCE_SECONDS, limits=limits)


async def _follow(client: httpx2.AsyncClient, url: str, limit: int, private_ok: bool) -> Fetched:
    for _ in range(MAX_REDIRECTS + 1):
        if not is_web(url):
            raise InputError(f"Cannot open {url}: it is not an http or https address.")
        request = client.build_request("GET", url)
        address = request.url
        sending = client.send(request, stream=True) if private_ok else _send_to_public(client, request)
        async with aclosing(await sending) as response:
            peer = response.extensions["network_stream"].get_extra_info("server_addr")
            private_ok = private_ok and bool(peer) and not network.is_public(peer[0]) and not _proxied(address, peer[1])
            if not response.has_redirect_location:
                network.note_origin(address.host, private=private_ok)
                return await _read(response, _shown(url), limit)
            url = str(address.join(response.headers["location"]))
    raise AioverlayError(f"{_shown(url)} redirects more than {MAX_REDIRECTS} times. Try --browser.")


def _proxied(url: httpx2.URL, peer_port: int) -> bool:
    return peer_port != (url.port or {"http": 80, "https": 443}[url.scheme])


async def _send_to_public(client: httpx2.AsyncClient, request: httpx2.Request) -> httpx2.Response:
    """Connects to the very address that was checked, so that a second look-up cannot give another."""
    host = request.url.raw_host.decode()
    request.extensions["sni_hostname"] = host
    *others, last = await network.public_addresses(host)
    for address in others:
        request.url = request.url.copy_with(host=address)
        with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
            return await client.send(request, stream=True)
    request.url = request.url.copy_with(host=last)
    return await client.send(request, stream=True)


async def _read(response: httpx2.Response, url: str, limit: int) -> Fetched:
    if not response.is_success:
        walled = response.status_code in (401, 403, 429, 503)
        cure = "If it opens in your browser, use --browser." if walled else "Check the address."
        raise AioverlayError(f"{url} answered {response.status_code} {response.reason_phrase}. {cure}")
    too_large = InputError(f"{url} is larger than the limit of {limit / 2**20:g} MB.")
    if int(response.headers.get("content-length", "0")) > limit:
        raise too_large
    data = bytearray()
    async for piece in response.aiter_bytes():
        data += piece
        if len(data) > limit:
            raise too_large
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return Fetched(url, bytes(data), media_type, response.charset_encoding)


def _shown(url: str) -> str:
    """Without any name and password."""
    return str(httpx2.URL(url).copy_with(userinfo=b""))
