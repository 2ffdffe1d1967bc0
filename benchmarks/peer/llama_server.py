"""llama.cpp's server on loopback."""

import contextlib
import http.client
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

PROGRAM = "llama-server"


@contextlib.contextmanager
def serving(model: Path | str, key: str = "", *options: str) -> Iterator[str]:
    """Yields the endpoint once the model has loaded. With a folder for `model`, it loads its models on demand."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        *(PROGRAM, "--models-dir" if Path(model).is_dir() else "--model", str(model)),
        *("--host", "127.0.0.1", "--port", str(port), *(("--api-key", key) if key else ())),
        *("--ctx-size", "4096", "--parallel", "1", "--threads", str(min(2, len(os.sched_getaffinity(0)))), *options),
    ]
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while not _is_up(port):
                if server.poll() is not None:
                    log.seek(0)
                    raise RuntimeError(f"{PROGRAM} did not start:\n{log.read()[-2000:]}")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()  # A router must be let stop its models' processes.


def _is_up(port: int) -> bool:
    with contextlib.suppress(OSError), contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False
