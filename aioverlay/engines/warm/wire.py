"""What crosses the socket.

A request is a line of JSON. Its reply is a line of JSON, then the bytes of the float32 arrays whose `shapes` it lists.
Until the reply is ready the server sends empty lines, so that a client can tell a busy server from a stopped one. A
client cancels its request by closing the connection.
"""

import json
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = list[NDArray[np.float32]]
HEARTBEAT = b"\n"
HEARTBEAT_SECONDS = 1.0


@cache
def version() -> str:
    """A checksum of the file with the release's number, and of the engines' source, which changes between releases."""
    engines = Path(__file__).parents[1]
    files = [engines.parent / "__init__.py", *sorted(engines.rglob("*.py"))]
    return f"{zlib.crc32(b''.join(file.read_bytes() for file in files)):08x}"


def line(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields | {"version": version()}).encode() + b"\n"


def reply(arrays: Sequence[NDArray[np.float32]] = (), **fields: Any) -> bytes:
    header = line(fields | {"shapes": [array.shape for array in arrays]})
    return b"".join([header, *(array.tobytes() for array in arrays)])
