"""Keeps a connection up: opens it, and after a drop or a `goAway` opens the next, with back-off."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Protocol

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from aioverlay.backends.gemini import codec
from aioverlay.backends.gemini.failures import Failure, Recovery
from aioverlay.backends.gemini.service import Service
from aioverlay.backends.gemini.timer import Timer

MAX_SENDS = 2  # A question or a stretch of speech goes to at most this many sockets.
STABLE_SECONDS = 30  # A socket that lasts this long resets the count of failures.
FIRST_RETRIES = 2  # Fewer at the start, so that a user with no network is told soon.

Outbox = asyncio.Queue[Iterable[bytes]]


class Handler(Protocol):
    """What a Connection needs of its session."""

    def opening(self, handle: str) -> list[bytes]:
        """The setup, and whatever must follow it before any input."""

    def on_connected(self) -> None: ...

    def on_message(self, message: codec.ServerMessage) -> None: ...

    def on_lost(self, failure: Failure, *, retrying: bool) -> None:
        """If not `retrying`, the connection stays down until something is sent."""


class Connection:
    """One socket after another to the service, with a queue of frames to send on the current one."""

    def __init__(self, service: Service, handler: Handler, *, with_sound: bool) -> None:
        self.handle = ""  # It resumes the conversation exactly as it stands, or is empty.
        self.failures = 0  # In a row.
        self._service, self._handler, self._with_sound = service, handler, with_sound
        self._outbox: Outbox | None = None
        self._ended: asyncio.Future[Failure | None] | None = None
        self._wanted, self._settled = asyncio.Event(), asyncio.Event()
        self._first_failure: Failure | None = None
        self._leaving = False
        self._last_moment = Timer(self.leave_if_asked)
        self._task: asyncio.Task[None] | None = None

    @property
    def up(self) -> bool:
        return self._outbox is not None

    async def open(self) -> None:
        self._wanted.set()
        self._task = asyncio.create_task(self._keep())
        await self._settled.wait()
        if self._first_failure:
            raise self._first_failure

    async def close(self) -> None:
        self._outbox = None
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def send(self, frames: Iterable[bytes]) -> None:
        """While it is down this only calls for a new socket; `on_connected` must send again what matters."""
        if self._outbox is not None:
            self._outbox.put_nowait(frames)
        self._wanted.set()

    def hang_up(self, failure: Failure | None = None, *, until_needed: bool = False) -> None:
        """Closes the socket. The next opens at once or, with `until_needed`, when something is sent."""
        self._outbox = None
        if until_needed:
            self._wanted.clear()
        if self._ended and not self._ended.done():
            self._ended.set_result(failure)

    def replace(self, failure: Failure | None = None, *, until_needed: bool = False) -> None:
        """Hangs up, and has the next socket seeded from the transcript instead of resumed."""
        self.handle = ""
        self.hang_up(failure, until_needed=until_needed)

    def leave_if_asked(self) -> None:
        """Obeys a `goAway`, if one has come. Call it between turns."""
        if self._leaving:
            self.hang_up(Failure("Gemini ended the connection. Try again."))

    async def _keep(self) -> None:
        while await self._wanted.wait():
            try:
                await self._serve()
            except Failure as failure:
                await self._recover(failure)
            except Exception as error:  # A fault of ours must not leave the user waiting.
                await self._recover(Failure(f"The Gemini session failed unexpectedly: {error!r}", Recovery.STOP))

    async def _recover(self, failure: Failure) -> None:
        delays = self._service.timing.backoff[self.failures : None if self._settled.is_set() else FIRST_RETRIES]
        retrying = bool(delays) and failure.recovery in (Recovery.RESUME, Recovery.START_AFRESH)
        if failure.recovery is not Recovery.RESUME or self.failures >= 2:
            self.handle = ""
        self.failures = self.failures + 1 if retrying else 0
        if not retrying:
            self._wanted.clear()
        if self._settled.is_set():
            self._handler.on_lost(failure, retrying=retrying)
        elif not retrying:
            self._first_failure = failure
            self._settled.set()
        if retrying:
            await asyncio.sleep(delays[0])

    async def _serve(self) -> None:
        setup, *history = self._handler.opening(self.handle)
        async with self._service.connect(setup) as socket:
            began = time.monotonic()
            self._outbox = outbox = Outbox()
            self._ended = ended = asyncio.get_running_loop().create_future()
            reader, writer = asyncio.create_task(self._read(socket)), asyncio.create_task(_write(socket, outbox))
            try:
                self.send(history)
                self._handler.on_connected()
                self._settled.set()
                await asyncio.wait([reader, ended], return_when=asyncio.FIRST_COMPLETED)
                if failure := ended.result() if ended.done() else reader.result():
                    raise failure
            finally:
                self._outbox, self._ended, self._leaving = None, None, False
                self._last_moment.cancel()
                if time.monotonic() - began > STABLE_SECONDS:
                    self.failures = 0
                reader.cancel()
                writer.cancel()
                await asyncio.gather(reader, writer, return_exceptions=True)

    async def _read(self, socket: ClientConnection) -> Failure | None:
        while True:
            for message in codec.decode(await socket.recv(), with_sound=self._with_sound):
                if not self.up:
                    return None
                if isinstance(message, codec.GoAway):
                    self._leaving = True
                    self._last_moment.set(message.seconds * 0.9)
                self._handler.on_message(message)


async def _write(socket: ClientConnection, outbox: Outbox) -> None:
    with suppress(ConnectionClosed):  # The reader alone decides what a close means.
        while True:
            for frame in await outbox.get():
                await socket.send(frame, text=True)
                await asyncio.sleep(0)  # A long recording must not hold up the loop.
