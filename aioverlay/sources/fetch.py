"""Downloads a page, within limits on size, time and redirects."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from urllib.parse import urldefrag

import httpx2
from socksio import SOCKSError

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.network import certificates, failure, http_options
from aioverlay.sources import network
from aioverlay.sources.refresh import refresh_target
from aioverlay.sources.urls import absolute, is_web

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
        await asyncio.to_thread(certificates)  # Reading them takes long enough to be heard as a gap in speech.
        client = httpx2.AsyncClient(transport=_Guard(private_ok), headers=HEADERS, timeout=MAX_SILENCE_SECONDS)
        async with asyncio.timeout(MAX_SECONDS), client:
            return await _follow(client, url, limit)
    except (TimeoutError, httpx2.TimeoutException):
        raise AioverlayError(f"{_shown(url)} took too long to answer. Try again, or use --browser.") from None
    except (httpx2.InvalidURL, UnicodeError):
        raise InputError(f"{url} is not a valid address.") from None
    except (httpx2.HTTPError, SOCKSError) as error:
        raise AioverlayError(f"Cannot fetch {_shown(url)}: {failure(url, error)}") from None


async def _follow(client: httpx2.AsyncClient, url: str, limit: int) -> Fetched:
    for _ in range(MAX_REDIRECTS + 1):
        if not is_web(url):
            raise InputError(f"Cannot open {url}: it is not an http or https address.")
        async with client.stream("GET", url) as response:
            if response.has_redirect_location:
                url = str(response.url.join(response.headers["location"]))
                continue
            fetched = await _read(response, _shown(url), limit)
        target = refresh_target(fetched.data, fetched.media_type, fetched.charset, response.headers.get("refresh"))
        if not is_web(onward := absolute(target, url)) or urldefrag(onward).url == urldefrag(url).url:
            return fetched
        url = onward
    raise AioverlayError(f"{_shown(url)} redirects more than {MAX_REDIRECTS} times. Try --browser.")


class _Guard(httpx2.AsyncBaseTransport):
    """Sends the requests of one fetch, and refuses a private address once a public server has had a say.

    It works below the client, which therefore sees names and not addresses, and keeps each cookie with its site.
    """

    def __init__(self, private_ok: bool) -> None:
        self._private_ok = private_ok
        self._given_site: bytes | None = None  # The host and port that a proxy was asked for while `_private_ok`.
        self._transports = AsyncExitStack()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        options = http_options(str(request.url))
        # Each request has its own connection, since two names at one address must each have their certificate checked.
        transport = await self._transports.enter_async_context(httpx2.AsyncHTTPTransport(**options))
        if options["proxy"]:
            response = await self._through_proxy(transport, request)
        elif self._private_ok:
            response = await transport.handle_async_request(request)
            peer = response.extensions["network_stream"].get_extra_info("server_addr")
            self._private_ok = bool(peer) and not network.is_public(peer[0])
        else:
            response = await _to_checked_address(transport, request)
        network.note_origin(request.url.host, private=self._private_ok)
        return response

    async def _through_proxy(self, transport: httpx2.AsyncBaseTransport, request: httpx2.Request) -> httpx2.Response:
        """The proxy hides where a site is, so the site counts as public. It may still redirect within itself."""
        if self._private_ok:
            self._private_ok, self._given_site = False, request.url.netloc
        if request.url.netloc != self._given_site:
            await network.check_for_proxy(request.url.raw_host.decode())
        return await transport.handle_async_request(request)

    async def aclose(self) -> None:
        await self._transports.aclose()


async def _to_checked_address(transport: httpx2.AsyncBaseTransport, request: httpx2.Request) -> httpx2.Response:
    """Connects to the very address that was checked, so that a second look-up cannot give another."""
    host = request.url.raw_host.decode()
    extensions = {**request.extensions, "sni_hostname": host}
    *others, last = (
        httpx2.Request("GET", request.url.copy_with(host=address), headers=request.headers, extensions=extensions)
        for address in await network.public_addresses(host)
    )
    for pinned in others:
        with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
            return await transport.handle_async_request(pinned)
    return await transport.handle_async_request(last)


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
