"""Converted models on disk. A model's folder appears whole, by one rename, or not at all."""

import json
import os
import shutil
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from aioverlay.core.errors import AioverlayError
from aioverlay.models import catalog
from aioverlay.models.catalog import Model

MANIFEST = "manifest.json"
FORMAT = 1  # of the converters' output; a model in another is fetched again


@dataclass(frozen=True)
class Listed:
    name: str
    role: str
    size_bytes: int  # on disk, or else to download
    installed: bool
    path: Path


def root() -> Path:
    return Path(os.environ.get("AIOVERLAY_MODELS_DIR") or platformdirs.user_cache_path("aioverlay") / "models")


def folder(model: Model) -> Path:
    return root() / model.name


def workspace(name: str) -> Path:
    """Where a model is until it is whole, and once it is being removed."""
    return root() / f".{name}.partial"


def check_place(model: Model) -> None:
    """The store may be a folder where the user keeps other things, and those are never replaced."""
    if (path := folder(model)).exists() and not (path / MANIFEST).exists() and any(path.iterdir()):
        raise AioverlayError(f"{path} is in the way of {model.name}. Move it, or set AIOVERLAY_MODELS_DIR elsewhere.")


def is_installed(model: Model) -> bool:
    try:
        manifest = json.loads((folder(model) / MANIFEST).read_bytes())
        return bool(manifest["format"] == FORMAT and manifest["revision"] == model.revision)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def is_intact(model: Model, *, thorough: bool = False) -> bool:
    """Checks each file's sum if it has been touched since it was written, or if `thorough`."""
    try:
        for name, (size, written, checksum) in json.loads((folder(model) / MANIFEST).read_bytes())["files"].items():
            stat = (path := folder(model) / name).stat()
            if stat.st_size != size or ((thorough or stat.st_mtime_ns != written) and _checksum(path) != checksum):
                return False
    except (OSError, ValueError, KeyError):
        return False
    return True


def damaged(model: Model) -> AioverlayError:
    name = model.name if model.files else model.source
    return AioverlayError(f"The model in {folder(model)} is damaged. Repair it with: aioverlay models pull {name}")


def install(model: Model, converted: Path) -> None:
    files = {file.name: (file.stat().st_size, file.stat().st_mtime_ns, _checksum(file)) for file in converted.iterdir()}
    manifest = {"format": FORMAT, "revision": model.revision, "files": files}
    (converted / MANIFEST).write_text(json.dumps(manifest), "utf-8")
    _discard(folder(model), workspace(model.name))
    converted.rename(folder(model))


def remove(name: str) -> bool:
    """Also what an unfinished download left. Returns whether there was anything."""
    ours = [path.parent for path in root().glob(f"*/{MANIFEST}") if path.parent.name == name]
    unfinished = [path for path in root().glob(".*.partial") if path.name == f".{name}.partial"]
    try:
        for path in ours:
            _discard(path, workspace(name))
        if ours or unfinished:
            shutil.rmtree(workspace(name))
    except OSError as error:
        raise AioverlayError(f"Cannot remove {name} from {root()}: {error.strerror}.") from None
    return bool(ours or unfinished)


def _discard(path: Path, into: Path) -> None:
    """By one rename, so that no half of a model stays. A link is moved, and what it leads to is left alone."""
    into.mkdir(exist_ok=True)
    if os.path.lexists(path):
        path.rename(Path(tempfile.mkdtemp(dir=into)) / path.name)


def listing() -> list[Listed]:
    """The models that we know, then any others that are installed."""
    rows = {
        name: Listed(name, model.role, model.download_bytes, False, folder(model))
        for name, model in catalog.KNOWN.items()
    }
    for manifest in sorted(root().glob(f"*/{MANIFEST}")):
        path = manifest.parent
        known = catalog.KNOWN.get(path.name)
        if not known or is_installed(known):
            role = known.role if known else "voice" if (path / "voice.onnx").exists() else "language model"
            rows[path.name] = Listed(path.name, role, sum(file.stat().st_size for file in path.iterdir()), True, path)
    return list(rows.values())


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**22):
            checksum = zlib.crc32(block, checksum)
    return checksum
