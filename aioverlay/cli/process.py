"""The process itself: its standard streams, signals, log and exit status."""

import gc
import io
import os
import signal
import sys
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from itertools import pairwise
from typing import Any, NoReturn

from aioverlay.core.errors import AioverlayError

STARTED = time.monotonic()
USUAL_GC = gc.get_threshold()
STARTING_GC = 50_000  # new objects between collections; start-up makes many, and next to none is garbage
GRACE_SECONDS = 5  # for closing devices and sockets after a signal


def _raise(reason: BaseException) -> None:
    raise reason


_abort: Callable[[BaseException], None] = _raise


def supervise(command: Callable[[], int]) -> NoReturn:
    """Run a command to its exit status, with no traceback, and without waiting for a model's threads."""
    gc.set_threshold(STARTING_GC)
    try:
        _prepare_streams()
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if (number := getattr(signal, name, None)) and (name != "SIGHUP" or not _ignored(number)):
                signal.signal(number, lambda number, _: _abort(SystemExit(128 + number)))
        status = command()
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else int(bool(leaving.code))
    except KeyboardInterrupt:
        status = 130
    except Exception as error:
        status = _report(error)
    try:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
    finally:
        os._exit(status)


def explain(error: BaseException) -> AioverlayError:
    if isinstance(error, AioverlayError):
        return error
    import logging

    logging.getLogger("aioverlay").debug("Unexpected failure", exc_info=error)
    if isinstance(error, MemoryError):
        return AioverlayError("Out of memory. Close other programs, or try -m small.")
    if isinstance(error, OSError) and error.strerror:
        return AioverlayError(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}.")
    return AioverlayError(f"Unexpected {type(error).__name__}: {error}. Please report this, with the log from -v.")


def out(text: str) -> None:
    """Write to stdout at once. If the reader has gone, the command ends quietly."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        _abort(SystemExit(0))
    except OSError as error:
        _abort(AioverlayError(f"Cannot write the output: {error.strerror}."))


def note(message: str) -> None:
    """A line for the user on stderr, without keys or terminal escapes."""
    from aioverlay.core.redaction import redact
    from aioverlay.core.text import printable

    with suppress(OSError):
        print(printable(redact(message)), file=sys.stderr, flush=True)


def confirm(question: str) -> bool:
    """Only a yes that is typed on a terminal is a yes."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    note(question)
    print("Allow? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def hide_keys(args: list[str]) -> None:
    """Learn the keys in the environment and the arguments, even one beside a misspelt flag."""
    from aioverlay.core.redaction import keep_secret

    for name, value in os.environ.items():
        if name.endswith("_API_KEY"):
            keep_secret(value)
    pieces = [piece for arg in args for piece in arg.split("=", 1) if piece]
    for flag, value in pairwise(pieces):
        if flag.lower().endswith("key") and (flag.startswith("-") or flag.lower().startswith("api")):
            keep_secret(value)


def start_log(verbose: bool) -> None:
    """Our own warnings are always shown. Libraries' debug lines never are: they hold headers, and so keys."""
    import logging

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if verbose:
                note(f"[{time.monotonic() - STARTED:7.3f}] {record.name}: {self.format(record)}")
            elif record.name.startswith("aioverlay"):
                note(f"Warning: {record.getMessage()}")

    logging.captureWarnings(True)
    logging.getLogger().addHandler(Handler())
    logging.getLogger("aioverlay").setLevel(logging.DEBUG if verbose else logging.WARNING)


def run(work: Coroutine[Any, Any, int]) -> int:
    """Like `asyncio.run`, but a signal or a closed pipe cancels the work, and no thread is waited for."""
    global _abort
    import asyncio
    import threading

    gc.set_threshold(*USUAL_GC)
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    task = loop.create_task(work)
    reasons: list[BaseException] = []

    def cancel(reason: BaseException) -> None:
        if not reasons:
            reasons.append(reason)
            loop.call_soon_threadsafe(task.cancel)
            threading.Timer(GRACE_SECONDS, os._exit, [getattr(reason, "code", 1)]).start()

    _abort = cancel
    try:
        return loop.run_until_complete(task)
    finally:
        _abort = _raise
        if reasons:
            raise reasons[0] from None


def _ignored(number: int) -> bool:
    return signal.getsignal(number) is signal.SIG_IGN  # as under nohup


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:  # closed by the parent
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
        elif mode == "w" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def _report(error: Exception) -> int:
    failure = explain(error)
    note(f"Error: {failure}")
    return failure.exit_status
