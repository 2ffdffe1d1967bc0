"""Downloads models, converts them and puts them in the store."""

import errno
import importlib
import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import httpx2
import huggingface_hub as hub
from filelock import FileLock, Timeout
from huggingface_hub import errors as hub_errors
from huggingface_hub.utils import logging as hub_logging
from tqdm import tqdm

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.text import one_line
from aioverlay.models import store
from aioverlay.models.catalog import Model

_WANTED = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "model*.safetensors")
_ROOM_TO_CONVERT = 0.65  # the largest share of a download's size that its conversion takes


class DownloadError(AioverlayError):
    pass


class Progress(Protocol):
    """Called on the fetching thread. An exception from it stops the fetch."""

    def announce(self, models: Sequence[Model], total: int) -> None: ...

    def advance(self, doing: str, loaded: int, total: int) -> None: ...


def pull(models: Sequence[Model], progress: Progress) -> None:
    """Install each model that is missing or damaged. Files already fetched are kept; another process is awaited."""
    hub_logging.set_verbosity(logging.CRITICAL)
    sizes: dict[Model, dict[str, int]] = {}
    for model in models:
        with _explained(model):
            sizes[model] = _sizes(model)
    total, done = sum(sum(files.values()) for files in sizes.values()), 0
    progress.announce(models, total)

    def report(doing: str, loaded: int = 0) -> None:
        progress.advance(doing, min(done + loaded, total), total)

    for model, files in sizes.items():
        with _explained(model), _lock(model, lambda: report("Waiting for another aioverlay")):
            if store.is_installed(model) and store.is_intact(model, thorough=True):
                done += sum(files.values())
                continue
            store.check_place(model)
            work = store.workspace(model.name)
            for abandoned in work.rglob("*.incomplete"):  # the hub's client never resumes these
                abandoned.unlink()
            _check_disk(model, work, sum(files.values()))
            for name, size in files.items():
                _download(model, name, work / "source", partial(report, f"Fetching {model.name}"))
                done += size
            report(f"Converting {model.name}")
            _convert(model, work)
    report("Ready")


def _sizes(model: Model) -> dict[str, int]:
    if isinstance(model.source, Path):
        return {}
    names = model.files or [
        file.rfilename
        for file in hub.model_info(model.source).siblings or []
        if any(fnmatch(file.rfilename, pattern) for pattern in _WANTED)
    ]
    if not model.files and not any(name.endswith(".safetensors") for name in names):
        raise InputError(f"{model.source} has no safetensors weights. Serve it with --backend openai.")
    if not model.files:
        _check_runnable(model, [name for name in names if not name.endswith(".safetensors")])
    urls = {name: hub.hf_hub_url(model.source, name, revision=model.revision) for name in names}
    return {name: hub.get_hf_file_metadata(url).size or 0 for name, url in urls.items()}


def _check_runnable(model: Model, small_files: Sequence[str]) -> None:
    """Refuses, before any weights are fetched, a model that its converter would refuse."""
    from aioverlay.models.convert import llama

    if lacking := {"config.json", "tokenizer.json", "tokenizer_config.json"} - set(small_files):
        raise InputError(f"{model.source} has no {min(lacking)}. Serve it with --backend openai.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in set(small_files) - {"tokenizer.json"}:
            _download(model, name, Path(scratch), lambda _: None)
        with _converting(model):
            llama.framing(Path(scratch))


def _check_disk(model: Model, work: Path, download: int) -> None:
    fetched = sum(file.stat().st_size for file in work.rglob("*") if file.is_file())
    needed, free = download * (1 + _ROOM_TO_CONVERT) - fetched, shutil.disk_usage(store.root()).free
    if needed > free:
        raise AioverlayError(
            f"{model.name} needs {needed / 1e9:.1f} GB in {store.root()}, which has {free / 1e9:.1f} GB free. "
            "Make room, or set AIOVERLAY_MODELS_DIR to another disk."
        )


def _download(model: Model, name: str, into: Path, report: Callable[[int], None]) -> None:
    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *_: Any, initial: int = 0, **__: Any) -> None:
            super().__init__(disable=True)
            self.loaded = initial

        def update(self, n: float | None = 1) -> None:
            self.loaded += int(n or 0)
            report(self.loaded)

    report(0)
    # Over plain HTTP: a Xet transfer reports through two bars, from a thread that cannot stop it.
    was, hub.constants.HF_HUB_DISABLE_XET = hub.constants.HF_HUB_DISABLE_XET, True
    try:
        hub.hf_hub_download(str(model.source), name, revision=model.revision, local_dir=into, tqdm_class=Bar)
    finally:
        hub.constants.HF_HUB_DISABLE_XET = was


def _convert(model: Model, work: Path) -> None:
    converted = work / "converted"
    shutil.rmtree(converted, ignore_errors=True)
    converted.mkdir(parents=True)
    source = model.source if isinstance(model.source, Path) else work / "source"
    try:
        with _converting(model):
            importlib.import_module(f"aioverlay.models.convert.{model.converter}").convert(source, converted)
    except (OSError, MemoryError):
        shutil.rmtree(converted)  # the download is still good
        raise
    except InputError:
        shutil.rmtree(work)
        raise
    store.install(model, converted)
    shutil.rmtree(work)


@contextmanager
def _converting(model: Model) -> Iterator[None]:
    try:
        yield
    except (OSError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise InputError(f"Cannot convert {model.source}: {one_line(str(error), 300)}") from error


@contextmanager
def _lock(model: Model, waiting: Callable[[], None]) -> Iterator[None]:
    store.root().mkdir(parents=True, exist_ok=True)
    lock = FileLock(store.root() / f".{model.name}.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            waiting()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _explained(model: Model) -> Iterator[None]:
    try:
        yield
    except hub_errors.HFValidationError:
        raise InputError(f"{model.source} is neither a folder nor a Hugging Face name.") from None
    except hub_errors.HfHubHTTPError as error:
        status = error.response.status_code
        if status in (401, 403, 404):
            name = model.name if model.files else model.source
            raise InputError(
                f"Hugging Face has no {name} that you may download (HTTP {status}). Check the name."
            ) from None
        raise DownloadError(f"Hugging Face did not send {model.name} (HTTP {status}). Try again later.") from None
    except (httpx2.TransportError, ConnectionError, hub_errors.LocalEntryNotFoundError):
        raise DownloadError(
            f"Cannot reach Hugging Face to fetch {model.name}. The first run needs a network; later ones do not."
        ) from None
    except MemoryError:
        raise AioverlayError(f"There is too little memory to convert {model.name}. Try -m small.") from None
    except OSError as error:
        cure = "Make room" if error.errno == errno.ENOSPC else "Try again"
        raise AioverlayError(
            f"Cannot save {model.name} in {store.root()}: {error.strerror or one_line(str(error), 200)}. "
            f"{cure}, or set AIOVERLAY_MODELS_DIR to another folder."
        ) from None
