"""Converted models on disk. A model's folder appears whole, by one rename, or not at all."""

import json
import os
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from aioverlay.core.errors import AioverlayError
from aioverlay.engines import catalog
from aioverlay.engines.catalog import Model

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


def is_installed(model: Model) -> bool:
    try:
        manifest = json.loads((folder(model) / MANIFEST).read_bytes())
        return bool(manifest["format"] == FORMAT and manifest["revision"] == model.revision)
    except (OSError, ValueError, KeyError):
        return False


def is_intact(model: Model, *, thorough: bool = False) -> bool:
    """Checks each file's sum if it has been touched since it was written, or if `thorough`."""
    try:
        for name, (size, written, checksum) in json.loads((folder(model) / MANIFEST).read_bytes())["files"].items():
            stat = (path := folder(model) / name).stat()
            if stat.st_size != size or ((thorough or stat.st_mtime_ns != written) and _checksum(path) != checksum):
                return False
    except OSError:
        return False
    return True


def damaged(model: Model) -> AioverlayError:
    name = model.name if model.files else model.source
    return AioverlayError(f"The model in {folder(model)} is damaged. Repair it with: aioverlay models pull {name}")


def install(model: Model, converted: Path) -> None:
    files = {file.name: (file.stat().st_size, file.stat().st_mtime_ns, _checksum(file)) for file in converted.iterdir()}
    manifest = {"format": FORMAT, "revision": model.revision, "files": files}
    (converted / MANIFEST).write_text(json.dumps(manifest), "utf-8")
    shutil.rmtree(folder(model), ignore_errors=True)
    converted.rename(folder(model))


def remove(name: str) -> bool:
    """Also what an unfinished download left. Returns whether there was anything."""
    paths = [path for path in root().glob("*") if path.name in (name, f".{name}.partial") and path.is_dir()]
    for path in paths:
        (path / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(path)
    return bool(paths)


def listing() -> list[Listed]:
    """The models that we know, then any others that are installed."""
    rows = {
        name: Listed(name, model.role, model.download_bytes, False, folder(model))
        for name, model in catalog.KNOWN.items()
    }
    for manifest in sorted(root().glob(f"*/{MANIFEST}")):
        path = manifest.parent
        role = (
            rows[path.name].role
            if path.name in rows
            else "voice"
            if (path / "voice.onnx").exists()
            else "language model"
        )
        rows[path.name] = Listed(path.name, role, sum(file.stat().st_size for file in path.iterdir()), True, path)
    return list(rows.values())


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**22):
            checksum = zlib.crc32(block, checksum)
    return checksum
