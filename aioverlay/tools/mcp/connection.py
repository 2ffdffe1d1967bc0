"""A bounded connection to one server, over stdio or streamable HTTP."""

import asyncio
import logging
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, Any, TextIO, cast

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from aioverlay import network
from aioverlay.tools.mcp import supervisor
from aioverlay.tools.mcp.config import ServerConfig

MAX_RESPONSE_BYTES = supervisor.MAX_WINDOW_BYTES

# Without a handler, the package's tracebacks would be printed over the conversation.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class Connection:
    """`failure` says why the server is beyond use, as the end of a sentence about it, once that is known."""

    def __init__(self, config: ServerConfig) -> None:
        self._config = config
        self._failure = ""
        self._report: IO[str] | None = None

    @property
    def failure(self) -> str:
        if not self._failure and self._report and os.fstat(self._report.fileno()).st_size:
            self._report.seek(0)
            self._failure = self._report.read()
        return self._failure

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Client]:
        """Leaving ends the server. Cancel it through an anyio scope, since `Task.cancel` can cut that short."""
        async with self._http() if self._config.url else self._stdio() as transport, Client(transport) as client:
            yield client

    @asynccontextmanager
    async def _stdio(self) -> AsyncIterator[Any]:
        config = self._config
        args = ["-I", "-S", supervisor.__file__, str(os.getpid()), *config.command]
        parameters = StdioServerParameters(command=sys.executable, args=args, env=config.env, cwd=config.cwd or None)
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as self._report:
            try:
                yield stdio_client(parameters, errlog=cast(TextIO, self._report))
            finally:
                self._failure, self._report = self.failure, None

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Any]:
        """A network error fails only its own call, since the server may be back for the next."""
        url, headers = self._config.url, self._config.headers | {"Accept-Encoding": "identity"}
        options = await asyncio.to_thread(network.http_options, url)
        timeout = httpx2.Timeout(10, read=None)
        hooks = {"response": [self._check]}
        async with httpx2.AsyncClient(headers=headers, timeout=timeout, event_hooks=hooks, **options) as http:
            yield streamable_http_client(url, http_client=http, keep_open_on_network_error=True)

    async def _check(self, response: httpx2.Response) -> None:
        if response.status_code in (401, 403) and response.request.method == "POST":
            self._failure = f"refused us with status {response.status_code}. Check the key in its headers"
        if response.headers.get("Content-Encoding", "identity") != "identity":  # It could unpack to any size.
            self._failure = "sent a compressed answer, though asked not to"
            raise httpx2.ReadError(self._failure)
        response.stream = _Bounded(cast(httpx2.AsyncByteStream, response.stream), self)

    def flooded(self) -> None:
        self._failure = "sent too much, and was stopped"


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, connection: Connection) -> None:
        self._stream, self._connection = stream, connection

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._stream:
            if (size := size + len(piece)) > MAX_RESPONSE_BYTES:
                self._connection.flooded()
                raise httpx2.ReadError("too much was sent")
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()
