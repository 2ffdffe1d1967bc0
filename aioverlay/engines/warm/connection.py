"""A client's connection to the server. It blocks, as the engines that it stands in for do."""

import json
import math
import socket
import time
from concurrent.futures import CancelledError
from contextlib import closing
from typing import Any

import numpy as np

from aioverlay.engines import runtime
from aioverlay.engines.warm import wire
from aioverlay.engines.warm.address import is_private, socket_path

SILENCE_SECONDS = 10.0  # without a heartbeat, after which the server counts as stopped
POLL_SECONDS = 0.02  # between looks at whether the job has been cancelled


class UnavailableError(Exception):
    """The server cannot answer. The message says why, as a sentence."""


class Connection:
    """It connects when it is first used. Use it from one thread at a time."""

    def __init__(self) -> None:
        self._path = socket_path()
        self._socket: socket.socket | None = None
        self._received = bytearray()

    def ask(self, request: dict[str, Any]) -> tuple[dict[str, Any], wire.Arrays]:
        """The reply's fields and arrays. Cancelling the inference job that calls this stops the server's work too."""
        try:
            try:
                return self._exchange(request)
            except ConnectionError:  # The server may have been started again since the last request.
                return self._exchange(request)
        except (FileNotFoundError, ConnectionError):
            raise UnavailableError("No server is running.") from None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UnavailableError(f"The server at {self._path} does not answer: {error}.") from None

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket, self._received = None, bytearray()

    def _exchange(self, request: dict[str, Any]) -> tuple[dict[str, Any], wire.Arrays]:
        try:
            link = self._socket or self._connect()
            link.settimeout(SILENCE_SECONDS)
            link.sendall(wire.line(request))
            link.settimeout(POLL_SECONDS)
            while (header := self._line(link)) == wire.HEARTBEAT:
                pass
            fields = json.loads(header)
            if fields["version"] != wire.version():
                raise UnavailableError(f"The server, process {fields['pid']}, is of another version. Start it again.")
            if "error" in fields:
                raise UnavailableError(fields["error"])
            return fields, [
                np.frombuffer(self._take(link, 4 * math.prod(shape)), np.float32).reshape(shape)
                for shape in fields["shapes"]
            ]
        except BaseException:
            self.close()
            raise

    def _connect(self) -> socket.socket:
        self._path.lstat()
        if not is_private(self._path.parent):
            raise UnavailableError(f"{self._path.parent} is not a folder that only you can enter, so it is not used.")
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(SILENCE_SECONDS)
        self._socket.connect(str(self._path))
        return self._socket

    def _line(self, link: socket.socket) -> bytearray:
        while (end := self._received.find(b"\n")) < 0:
            self._receive(link)
        return self._take(link, end + 1)

    def _take(self, link: socket.socket, size: int) -> bytearray:
        while len(self._received) < size:
            self._receive(link)
        taken = self._received[:size]
        del self._received[:size]
        return taken

    def _receive(self, link: socket.socket) -> None:
        options, deadline = runtime.run_options(), time.monotonic() + SILENCE_SECONDS
        while not (options and options.terminate):
            overdue = time.monotonic() > deadline  # One more read follows, since this process may have been stopped.
            try:
                data = link.recv(2**18)
            except TimeoutError:
                if overdue:
                    raise
            else:
                if not data:
                    raise ConnectionResetError
                self._received += data
                return
        raise CancelledError


def status() -> dict[str, Any]:
    """The server's `pid`, and as `models` how many tokens each loaded model keeps. It may be unavailable."""
    with closing(Connection()) as connection:
        return connection.ask({"do": "status"})[0]
