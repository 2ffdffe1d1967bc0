"""Downloads models, converts them and puts them in the store."""

import errno
import importlib
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout
from huggingface_hub.errors import HFValidationError

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.text import one_line
from aioverlay.models import store
from aioverlay.models.catalog import Model
from aioverlay.models.hub import File, Repository

_WANTED = re.compile(r"(config|tokenizer|tokenizer_config)\.json|chat_template\.jinja|model[\w.-]*\.safetensors")
_ROOM_TO_CONVERT = 0.65  # A converted model takes at most this share of its download's size.


class Progress(Protocol):
    """Called on the fetching thread. An exception from it stops the fetch."""

    def announce(self, models: Sequence[Model], total: int) -> None: ...

    def advance(self, doing: str, loaded: int, total: int) -> None: ...


def pull(models: Sequence[Model], progress: Progress) -> None:
    """Install each model that is missing or damaged. What is already fetched is kept; another process is awaited."""
    total = done = loaded = 0

    def report(doing: str, of_file: int | None = None) -> None:
        nonlocal loaded
        loaded = loaded if of_file is None else of_file
        progress.advance(doing, min(done + loaded, total), total)

    plans: dict[Model, list[tuple[Repository, File]]] = {}
    for model in models:
        with _explained(model):
            plans[model] = _plan(model, partial(report, "Waiting for Hugging Face"))
    total = sum(file.size for plan in plans.values() for _, file in plan)
    progress.announce(
        models, sum(file.size for plan in plans.values() for _, file in plan if isinstance(file.origin, str))
    )
    for model, plan in plans.items():
        files = [file for _, file in plan]
        with _explained(model), _lock(model, partial(report, "Waiting for another aioverlay")):
            if store.is_installed(model) and store.is_intact(model, thorough=True):
                done += sum(file.size for file in files)
                continue
            store.check_place(model)
            work = store.workspace(model.name)
            _keep_only(files, work)
            _check_disk(model, work, sum(file.size for file in files))
            for repository, file in plan:
                repository.download(file, work / "source", partial(report, f"Fetching {model.name}"))
                done, loaded = done + file.size, 0
            report(f"Converting {model.name}")
            _convert(model, work)
    report("Ready")


def _plan(model: Model, waiting: Callable[[], None]) -> list[tuple[Repository, File]]:
    if isinstance(model.source, Path):
        return []
    repository = Repository(model.source, model.revision, waiting)
    names = model.files or [name for name in repository.names() if _WANTED.fullmatch(name)]
    files = [repository.file(name) for name in names]
    if not model.files:
        _check_runnable(model, repository, files)
    return [(repository, file) for file in files]


def _check_runnable(model: Model, repository: Repository, files: Sequence[File]) -> None:
    """Refuses, before any weights are fetched, a model that its converter would refuse."""
    from aioverlay.models.convert import llama

    settings = {file.name: file for file in files if not file.name.endswith(".safetensors")}
    if len(settings) == len(files):
        raise InputError(f"{model.source} has no safetensors weights. Serve it with --backend openai.")
    if lacking := {"config.json", "tokenizer.json", "tokenizer_config.json"} - set(settings):
        raise InputError(f"{model.source} has no {min(lacking)}. Serve it with --backend openai.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in settings.keys() - {"tokenizer.json"}:
            repository.download(settings[name], Path(scratch), lambda _: None)
        with _converting(model):
            llama.framing(Path(scratch))


def _keep_only(files: Sequence[File], work: Path) -> None:
    """An earlier try may have left half a conversion, or the files of another revision."""
    wanted = {work / "source" / file.name for file in files}
    for path in list(work.rglob("*")):
        if path.is_file() and path not in wanted:
            path.unlink()


def _check_disk(model: Model, work: Path, download: int) -> None:
    needed, free = download * (1 + _ROOM_TO_CONVERT) - store.size_on_disk(work), shutil.disk_usage(store.root()).free
    if needed > free:
        unused = any(row.state is store.State.UNUSED for row in store.listing())
        raise AioverlayError(
            f"{model.name} needs {needed / 1e9:.1f} GB in {store.root()}, which has {free / 1e9:.1f} GB free. "
            f"Make room{' with `aioverlay models remove --unused`' * unused}, "
            "or set AIOVERLAY_MODELS_DIR to another disk."
        )


def _convert(model: Model, work: Path) -> None:
    converted = work / "converted"
    shutil.rmtree(converted, ignore_errors=True)
    converted.mkdir(parents=True)
    source = model.source if isinstance(model.source, Path) else work / "source"
    try:
        with _converting(model):
            importlib.import_module(f"aioverlay.models.convert.{model.converter}").convert(source, converted)
    except (OSError, MemoryError):
        shutil.rmtree(converted)  # The download is still good.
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
    except HFValidationError:
        raise InputError(f"{model.source} is neither a folder nor a Hugging Face name.") from None
    except MemoryError:
        raise AioverlayError(f"There is too little memory to convert {model.name}. Try -m small.") from None
    except OSError as error:
        cure = "Make room" if error.errno == errno.ENOSPC else "Try again"
        raise AioverlayError(
            f"Cannot save {model.name} in {store.root()}: {error.strerror or one_line(str(error), 200)}. "
            f"{cure}, or set AIOVERLAY_MODELS_DIR to another folder."
        ) from None
