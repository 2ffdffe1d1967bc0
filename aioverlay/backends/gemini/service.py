"""Where the service is, how long to wait for it, and one socket to it. Only this module handles the key."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import (
    ConnectionClosed,
    InvalidProxy,
    InvalidStatus,
    InvalidURI,
    ProxyError,
    WebSocketException,
)

from aioverlay import network
from aioverlay.backends.gemini import codec
from aioverlay.backends.gemini.failures import Failure, Recovery, from_close, from_status
from aioverlay.core.errors import InputError

GOOGLE = "wss://generativelanguage.googleapis.com"
PATH = "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"
MAX_FRAME_BYTES = 16 * 2**20

# The library logs request headers when debugging. No logging configuration reaches a logger made this way.
_SILENT = logging.Logger("gemini", logging.CRITICAL + 1)


@dataclass(frozen=True)
class Timing:
    """Every wait, in seconds."""

    connect: float = 10
    reply: float = 15  # For a reply to begin, and for each next piece.
    noise: float = 1.5  # After a short sound, for the service to find words in it.
    speech: float = 4  # The same, after a long one.
    transcript: float = 0.5  # For the user's words, once the reply has overtaken them.
    tool: float = 300
    stray: float = 0.25  # Output this soon after a tool's result may have been sent before the result arrived.
    after_tool: float = 4  # For an answer, once a turn has ended on such output.
    backoff: tuple[float, ...] = (0, 0.5, 1, 2, 4)  # Before each new try.


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Follow none: the key would go along."""
        return exc


class Service:
    """The address and key of Gemini Live, shared by a conversation's sessions."""

    def __init__(self, api_key: str | None, endpoint: str | None, model: str, timing: Timing) -> None:
        self.model, self.timing = model, timing
        self.reached = False  # Whether any session has opened.
        self._key = (api_key or "").strip()
        if not (self._key or endpoint):
            raise InputError("Gemini needs an API key. Give --api-key, or set GEMINI_API_KEY.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("The API key holds a character that no key has. Copy it again.")
        try:
            url = urlsplit((endpoint or GOOGLE).strip())
            scheme = {"ws": "ws", "http": "ws", "wss": "wss", "https": "wss"}[url.scheme]
            self.host, _ = url.hostname or "", url.port
            if not self.host.encode("idna"):
                raise ValueError
        except (KeyError, ValueError):
            raise InputError("The Gemini endpoint must be an address such as wss://HOST/PATH.") from None
        if scheme == "ws" and not network.is_loopback(self.host):
            raise InputError(f"The connection to {self.host} would not be encrypted. Use a wss:// endpoint.")
        self._url = url._replace(scheme=scheme, path=url.path if url.path.strip("/") else PATH, fragment="").geturl()

    @asynccontextmanager
    async def connect(self, setup: bytes) -> AsyncIterator[ClientConnection]:
        """A socket whose setup was accepted. Whatever goes wrong with it, also in the block, raises Failure."""
        socket = None
        try:
            async with asyncio.timeout(self.timing.connect):
                socket = await _Connect(
                    self._url,
                    additional_headers={"x-goog-api-key": self._key} if self._key else {},
                    compression=None,
                    max_size=MAX_FRAME_BYTES,
                    open_timeout=None,
                    ping_timeout=60,  # The service can take half a minute over a pong.
                    logger=_SILENT,
                    **await asyncio.to_thread(network.websocket_options, self._url),
                )
                await socket.send(setup, text=True)
                while codec.Ready() not in codec.decode(await socket.recv()):
                    pass
            yield socket
        except (OSError, WebSocketException, codec.MalformedError, InputError) as error:
            raise self._explain(error) from None
        finally:
            if socket:
                await _close(socket)

    def _explain(self, error: Exception) -> Failure:
        match error:
            case ConnectionClosed(sent=sent) if sent and sent.code == 1009:
                return Failure(f"Gemini sent a message over the limit of {MAX_FRAME_BYTES // 2**20} MB.")
            case ConnectionClosed(rcvd=close):
                code, reason = (close.code, close.reason) if close else (1006, "")
                return from_close(code, self._without_key(reason), self.model)
            case InvalidStatus():
                return from_status(error.response.status_code, self.host)
            case codec.MalformedError():
                return Failure(f"{self.host} sent a message that is not Gemini Live's. Try again, or check --endpoint.")
            case ssl.SSLCertVerificationError():
                return Failure(f"The certificate of {self.host} is not trusted: {error.verify_message}.", Recovery.STOP)
            case InputError():
                return Failure(str(error), Recovery.STOP)
            case InvalidProxy():
                return Failure("The proxy's address cannot be used. Check HTTPS_PROXY and ALL_PROXY.", Recovery.STOP)
            case ProxyError():
                return Failure(f"The proxy did not connect to {self.host}. Check HTTPS_PROXY and ALL_PROXY.")
            case InvalidURI():
                return Failure("The Gemini endpoint is not a WebSocket address. Check --endpoint.", Recovery.STOP)
            case TimeoutError():
                return Failure(f"{self.host} did not answer in {self.timing.connect:g} s. Check the network.")
        suspects = "the network connection and the proxy" if network.proxy_for(self._url) else "the network connection"
        return Failure(f"Cannot reach {self.host}. Check {suspects}.")

    def _without_key(self, reason: str) -> str:
        """A reason is cut to 123 bytes, so it may hold only the start of the key."""
        start = self._key[:8]
        return reason.partition(start)[0] + "…" if len(start) > 3 and start in reason else reason


async def _close(socket: ClientConnection) -> None:
    try:
        async with asyncio.timeout(0.5):
            await socket.close()
    except TimeoutError:
        pass
    finally:
        socket.transport.abort()
