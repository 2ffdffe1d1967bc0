"""One socket to the browser: calls, their answers, and events."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import TYPE_CHECKING, Any, Self

from aioverlay.core.errors import AioverlayError
from aioverlay.sources.browser.discovery import HOW_TO_ENABLE

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

APPROVAL_SECONDS = 120  # the user may have to find the browser's dialog
CALL_SECONDS = 30
MAX_MESSAGE_BYTES = 2**27
CLOSED = "The browser has closed."

Listener = Callable[[str, dict[str, Any]], None]


class BrowserError(AioverlayError):
    """The browser refused a call, did not answer it, or is gone."""


class DevTools:
    def __init__(self, socket: "ClientConnection") -> None:
        self._socket = socket
        self._numbers = count(1)
        self._answers: dict[int, tuple[str | None, asyncio.Future[dict[str, Any]]]] = {}
        self._listeners: list[tuple[str, Listener]] = []
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def connect(cls, address: str) -> Self:
        from websockets.asyncio.client import connect
        from websockets.exceptions import WebSocketException

        try:
            socket = await connect(
                await _socket_address(address),
                open_timeout=APPROVAL_SECONDS,
                close_timeout=1,
                ping_interval=None,
                max_size=MAX_MESSAGE_BYTES,
                compression=None,
                proxy=None,
            )
        except (OSError, ValueError, WebSocketException) as error:
            cause = str(error) or "it was not allowed in time"
            raise BrowserError(f"Cannot connect to a browser at {address} ({cause}). {HOW_TO_ENABLE}") from None
        return cls(socket)

    @property
    def closed(self) -> bool:
        return self._reading.done()

    async def close(self) -> None:
        await self._socket.close()
        await self._reading

    async def call(self, method: str, session: str | None = None, /, **params: Any) -> dict[str, Any]:
        """Cancelling drops the answer; the browser still acts."""
        from websockets.exceptions import ConnectionClosed

        number, answer = next(self._numbers), asyncio.Future[dict[str, Any]]()
        self._answers[number] = (session, answer)
        request = {"id": number, "method": method, "params": params} | ({"sessionId": session} if session else {})
        try:
            async with asyncio.timeout(CALL_SECONDS):
                await self._socket.send(json.dumps(request))
                message = await answer
        except ConnectionClosed:
            raise BrowserError(CLOSED) from None
        except TimeoutError:
            raise BrowserError("The browser is not answering.") from None
        finally:
            del self._answers[number]
        if "error" in message:
            raise BrowserError(message["error"]["message"])
        return dict(message["result"])

    @contextmanager
    def listening(self, session: str, listener: Listener) -> Iterator[None]:
        self._listeners.append((session, listener))
        try:
            yield
        finally:
            self._listeners.remove((session, listener))

    async def _read(self) -> None:
        from websockets.exceptions import ConnectionClosed

        try:
            with suppress(ConnectionClosed):
                async for frame in self._socket:
                    self._dispatch(json.loads(frame))
        finally:
            for number in self._answers:
                self._settle(number, {"error": {"message": CLOSED}})

    def _dispatch(self, message: dict[str, Any]) -> None:
        if "id" in message:
            self._settle(message["id"], message)
            return
        if message["method"] == "Target.detachedFromTarget":  # its calls will never be answered
            for number, (session, _) in self._answers.items():
                if session == message["params"]["sessionId"]:
                    self._settle(number, {"error": {"message": "The tab has closed."}})
        for session, listener in self._listeners:
            if session == message.get("sessionId"):
                listener(message["method"], message["params"])

    def _settle(self, number: int, message: dict[str, Any]) -> None:
        if number in self._answers and not (answer := self._answers[number][1]).done():
            answer.set_result(message)


async def _socket_address(address: str) -> str:
    """Takes a WebSocket address, an HTTP one, `host:port` or a port."""
    if address.startswith(("ws://", "wss://")):
        return address
    import httpx2

    address = f"127.0.0.1:{address}" if address.isdecimal() else address
    root = (address if "://" in address else f"http://{address}").rstrip("/")
    try:
        async with httpx2.AsyncClient(trust_env=False) as client:
            response = await client.get(f"{root}/json/version")
    except (httpx2.HTTPError, httpx2.InvalidURL):
        raise OSError("nothing answers there") from None
    if response.status_code == 404:  # debugging that was switched on in the settings serves the socket alone
        return f"ws{root.removeprefix('http')}/devtools/browser"
    try:
        return str(response.json()["webSocketDebuggerUrl"])
    except (ValueError, LookupError, TypeError):
        raise OSError("what answers there is no browser") from None
