"""Keeps a measured command on loopback, whichever tool its model calls. Python runs this file from PYTHONPATH."""

import sys
from typing import Any

LOOPBACK = {None, "localhost", "127.0.0.1", "::1"}


def refuse_other_hosts(event: str, args: tuple[Any, ...]) -> None:
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if (host.decode() if isinstance(host, bytes) else host) not in LOOPBACK:
        raise OSError("The benchmark reaches loopback only. Fetch the models first, with `aioverlay models pull`.")


sys.addaudithook(refuse_other_hosts)
