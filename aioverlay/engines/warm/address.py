"""Where the server listens: a Unix socket, in a folder that only this user can enter."""

import os
import socket
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import platformdirs

from aioverlay.core.errors import AioverlayError


def socket_path() -> Path:
    """It is in the cache folder because the runtime folder differs between a login, cron and sudo."""
    return platformdirs.user_cache_path("aioverlay") / "serve" / "socket"


def is_private(folder: Path) -> bool:
    details = folder.lstat()
    return stat.S_ISDIR(details.st_mode) and details.st_uid == os.getuid() and not details.st_mode & 0o077


@contextmanager
def listening() -> Iterator[socket.socket]:
    """The listening socket. A lock keeps a second server out, so a socket that is already there is a dead server's."""
    from filelock import FileLock, Timeout

    path = socket_path()
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    if not is_private(path.parent):
        raise AioverlayError(f"{path.parent} is not a folder that only you can enter. Remove it, and start again.")
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path.with_name("lock"), timeout=0, mode=0o600))
        except Timeout:
            raise AioverlayError("A server is already running. `aioverlay doctor` shows its process.") from None
        path.unlink(missing_ok=True)
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        try:
            listener.bind(str(path))
        except OSError as error:
            raise AioverlayError(f"Cannot listen at {path}: {error}. Set XDG_CACHE_HOME to another folder.") from None
        stack.callback(path.unlink, missing_ok=True)
        path.chmod(0o600)
        listener.listen(socket.SOMAXCONN)
        yield listener
