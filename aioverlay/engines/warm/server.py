"""Answers the clients' requests, a run of the model at a time and each in turn."""

import asyncio
import json
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from aioverlay.engines import runtime
from aioverlay.engines.warm import wire
from aioverlay.engines.warm.pool import Pool, Seat
from aioverlay.engines.warm.shelf import Shelf, Wanted

SEATS = 3  # clients whose caches are safe from eviction. The others wait, or all would undo each other's reading.
SEAT_REQUESTS = 512  # after which a client queues for its seat again
LINGER_SECONDS = 1.0  # that a seat is kept for the client's next request
MAX_REQUEST_BYTES = 2**26


async def serve(listener: socket.socket, shelf: Shelf, notify: Callable[[str], None]) -> NoReturn:
    """Runs until it is cancelled."""
    seats = asyncio.Semaphore(SEATS)
    wire.version()  # It must describe the source as it is now, and not after an upgrade.

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError):  # The client has gone, or its request is too long.
            await _Client(shelf, seats, notify).talk(reader, writer)

    server = await asyncio.start_unix_server(talk, sock=listener, limit=MAX_REQUEST_BYTES, backlog=socket.SOMAXCONN)
    notify(f"Serving at {listener.getsockname()}. Stop with Ctrl-C.")
    try:
        while True:
            await asyncio.Event().wait()
    finally:
        server.close()


class _Client:
    """The server's side of one connection."""

    def __init__(self, shelf: Shelf, seats: asyncio.Semaphore, notify: Callable[[str], None]) -> None:
        self._shelf, self._seats, self._notify = shelf, seats, notify
        self._seat, self._requests_left = Seat(taken=False), 0

    async def talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """A client sends nothing while it waits, so a read that ends meanwhile means that it has gone."""
        reading = work = asyncio.create_task(reader.readline())
        try:
            while line := await reading:
                reading, work = asyncio.create_task(reader.readline()), asyncio.create_task(self._reply(line))
                either = partial(asyncio.wait, [reading, work], return_when=asyncio.FIRST_COMPLETED)
                while not (await either(timeout=wire.HEARTBEAT_SECONDS))[0]:
                    writer.write(wire.HEARTBEAT)
                if reading.done():
                    await reading
                    return
                writer.write(work.result())
                await asyncio.wait([reading], timeout=LINGER_SECONDS)
                if not (reading.done() and self._requests_left):
                    self._leave()
        finally:
            reading.cancel()
            work.cancel()
            self._leave()
            writer.close()

    async def _reply(self, line: bytes) -> bytes:
        try:
            request = json.loads(line)
            if request["version"] != wire.version() or request["do"] == "status":
                return wire.reply(pid=os.getpid(), models=self._shelf.tokens())
            async with self._shelf.using(Wanted(**request["model"])) as engine:
                return wire.reply(await self._run(engine, request))
        except Exception as error:  # The client then does the work itself, and can report the failure in full.
            self._notify(message := f"A request failed: {error}")
            return wire.reply(error=message)

    async def _run(self, engine: Any, request: dict[str, Any]) -> wire.Arrays:
        step: Callable[[Pool, Seat], wire.Arrays | None]
        match request:
            case {"do": "load"}:
                return []
            case {"do": "embed", "texts": texts}:
                return [await runtime.run(engine.embed, texts)]
            case {"do": "feed", "ids": ids, "keep": keep}:
                step = partial(Pool.feed, ids=ids, keep=keep)
            case {"do": "prefill", "ids": ids}:
                step = partial(Pool.prefill, ids=ids)
            case {"do": "recall", "ids": ids}:
                step = partial(Pool.recall, ids=ids)
            case _:
                raise ValueError("It is of no known kind.")
        if not self._seat.taken:
            await self._seats.acquire()
            self._seat.taken, self._requests_left = True, SEAT_REQUESTS
        self._requests_left -= 1
        while (arrays := await runtime.run(step, engine, self._seat)) is None:
            pass
        return arrays

    def _leave(self) -> None:
        if self._seat.taken:
            self._seat.taken = False
            self._seats.release()
