"""A llama.cpp server on loopback, in a process of its own."""

import contextlib
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def serving(model: Path | str, key: str = "") -> Iterator[str]:
    """Yields its endpoint once the model has loaded."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, __file__, str(model), str(port), key]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while not _is_up(port):
                if server.poll() is not None:
                    raise RuntimeError("The llama.cpp server did not start")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _is_up(port: int) -> bool:
    with contextlib.suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
        return True
    return False


if __name__ == "__main__":
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.port, params.api_keys = sys.argv[1], int(sys.argv[2]), list(filter(None, sys.argv[3:]))
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 2
    params.hostnames, params.n_ctx, params.n_parallel, params.ui, params.verbosity = ["127.0.0.1"], 4096, 1, False, 0
    running = xllamacpp.Server(params)
    sys.stdin.read()  # until the parent has gone
