"""HTTP with an OpenAI-compatible server. Every read has a deadline and a size limit."""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator
from typing import Any

import httpx2

from aioverlay import network
from aioverlay.core.errors import InputError
from aioverlay.core.text import one_line
from aioverlay.engines.served.errors import Refusal, ServerError

CONNECT_SECONDS = 10
LOOK_UP_SECONDS = 5
STALL_SECONDS = 300  # A server on a CPU may read a long page for minutes before its first token.
MAX_LOOK_UP_BYTES = 8 * 2**20
MAX_REFUSAL_BYTES = 2**14
MAX_LINE_BYTES = 2**20
MAX_STREAM_BYTES = 32 * 2**20


class Server:
    """A server's address and key. It makes the requests, and words failures without the key."""

    def __init__(self, endpoint: str, api_key: str | None) -> None:
        self._base = _base_url(endpoint)
        self._key = (api_key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("The key has a character that no key has. Copy it again.")

    def url(self, path: str, **query: str) -> httpx2.URL:
        """`path` is under the endpoint or, if it starts with a slash, beside its `/v1`. The endpoint's query stays."""
        base = self._base.path
        path = base.removesuffix("/v1") + path if path.startswith("/") else f"{base}/{path}"
        url = self._base.copy_with(path=path)
        return url.copy_merge_params(query) if query else url

    @contextlib.asynccontextmanager
    async def client(self) -> AsyncGenerator[httpx2.AsyncClient]:
        """A client whose network failures are raised as ServerError."""
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        options = await asyncio.to_thread(network.http_options, str(self._base))
        timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
        try:
            async with httpx2.AsyncClient(headers=headers, timeout=timeout, **options) as client:
                yield client
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            if "certificate" in str(error).lower():
                cure = "Add it to the system's store, or name it in SSL_CERT_FILE."
                raise self.error("has a certificate that is not trusted.", cure) from None
            if options["proxy"]:
                raise self.error("cannot be reached through the proxy.", "Check it, or set NO_PROXY.") from None
            raise self.error("cannot be reached.", "Start it, or check --endpoint.") from None
        except TimeoutError:
            raise self.error("stopped answering.") from None
        except httpx2.HTTPError:
            raise self.error("dropped the connection.") from None

    async def post(self, client: httpx2.AsyncClient, body: dict[str, Any]) -> httpx2.Response | Refusal:
        """Asks for a chat completion. A response is still open, and closes with the client."""
        async with asyncio.timeout(STALL_SECONDS):
            request = client.build_request("POST", self.url("chat/completions"), json=body)
            response = await client.send(request, stream=True)
        if response.is_success:
            return response
        text = (await _start_of(response, MAX_REFUSAL_BYTES)).decode(errors="replace")
        wait = response.headers.get("Retry-After", "")
        return Refusal(response.status_code, text, float(wait) if wait.isdecimal() else None)

    async def lines(self, response: httpx2.Response) -> AsyncGenerator[str]:
        """Splits at newlines alone: `aiter_lines` also splits at separators that JSON may hold, such as U+2028."""
        rest, size = b"", 0
        async for data in response.aiter_bytes():
            size += len(data)
            *lines, rest = (rest + data).split(b"\n")
            if size > MAX_STREAM_BYTES or len(rest) > MAX_LINE_BYTES:
                raise self.error("sent far more than any reply needs.", "Check --endpoint.")
            for line in lines:
                yield line.decode("utf-8-sig", errors="replace")
        yield rest.decode(errors="replace")

    def error(self, problem: str, cure: str = "", kind: type[ServerError] = ServerError) -> ServerError:
        for secret in (self._key, *(value for value in self._base.params.values() if len(value) >= 16)):
            problem = problem.replace(secret, "[key]") if secret else problem
        return kind(f"The server at {self._base.netloc.decode()} {one_line(problem, 300)} {cure}".strip())


async def look_up(client: httpx2.AsyncClient, url: httpx2.URL, body: object = None) -> tuple[int, dict[str, Any]]:
    """The status of an optional address, and its JSON. Only a server that cannot be reached is an error."""
    status = 0
    unusable = (ValueError, RecursionError, httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.DecodingError)
    with contextlib.suppress(TimeoutError, *unusable):
        async with asyncio.timeout(LOOK_UP_SECONDS), client.stream("POST" if body else "GET", url, json=body) as reply:
            status = reply.status_code
            if reply.is_success and isinstance(answer := json.loads(await _start_of(reply, MAX_LOOK_UP_BYTES)), dict):
                return status, answer
    return status, {}


async def _start_of(response: httpx2.Response, limit: int) -> bytes:
    """As much of the body as comes promptly, up to `limit` bytes."""
    body = bytearray()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(LOOK_UP_SECONDS), contextlib.aclosing(response):
            async for data in response.aiter_bytes():
                body += data
                if len(body) >= limit:
                    break
    return bytes(body[:limit])


def _base_url(endpoint: str) -> httpx2.URL:
    with contextlib.suppress(httpx2.InvalidURL):
        url = httpx2.URL(endpoint)
        if url.scheme in ("http", "https") and url.host:
            return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") or "/v1", fragment=None)
    raise InputError("--endpoint must be an http:// or https:// address, such as http://localhost:11434/v1.")
