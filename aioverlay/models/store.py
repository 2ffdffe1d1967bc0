"""The cache of converted models. A model's folder appears whole, by one rename, or not at all."""

import json
import os
import shutil
import tempfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import platformdirs

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.models import catalog
from aioverlay.models.catalog import Model

MANIFEST = "manifest.json"
FORMAT = 1  # Of a model's folder and manifest. `Model.conversion` numbers the contents.


class State(StrEnum):
    INSTALLED = "installed"
    ABSENT = "to download"
    UNFINISHED = "partly downloaded"
    OUTDATED = "to convert again"
    UNUSED = "no longer used"


@dataclass(frozen=True)
class Listed:
    name: str
    role: str
    size_bytes: int  # On disk, or else to download.
    state: State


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
    manifest = _manifest(folder(model))
    return bool(manifest) and _version(model).items() <= {"conversion": 1, **manifest}.items()


def is_outdated(model: Model) -> bool:
    """Whether what is stored was made from other weights, or by another version of the converter."""
    return bool(_manifest(folder(model))) and not is_installed(model)


def _version(model: Model) -> dict[str, object]:
    return {"format": FORMAT, "revision": model.revision, "conversion": model.conversion}


def _manifest(path: Path) -> dict[str, Any]:
    """Empty unless the folder is a model of ours. Other programs also write a manifest.json."""
    with suppress(OSError, ValueError):
        manifest = json.loads((path / MANIFEST).read_bytes())
        if isinstance(manifest, dict) and {"format", "revision", "files"} <= manifest.keys():
            return manifest
    return {}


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
    (converted / MANIFEST).write_text(json.dumps({**_version(model), "files": files}), "utf-8")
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
    """The models of the catalogue, then whatever else of ours is in the store."""
    whole = {path.parent.name for path in root().glob(f"*/{MANIFEST}") if _manifest(path.parent)}
    begun = {path.stem[1:] for path in root().glob(".*.partial") if size_on_disk(path)}
    return [_listed(name) for name in dict.fromkeys([*catalog.KNOWN, *sorted(whole | begun)])]


def _listed(name: str) -> Listed:
    size = size_on_disk(root() / name) + size_on_disk(workspace(name))
    if not (model := _model_stored_as(name)):
        return Listed(name, "", size, State.UNUSED)
    if is_installed(model):
        return Listed(name, model.role, size, State.INSTALLED)
    if is_outdated(model):
        return Listed(name, model.role, size, State.OUTDATED)
    if begun := size_on_disk(workspace(name)):
        return Listed(name, model.role, begun, State.UNFINISHED)
    return Listed(name, model.role, model.download_bytes, State.ABSENT)


def _model_stored_as(name: str) -> Model | None:
    """None if no name that the user can give leads to this folder."""
    with suppress(InputError):
        if name.startswith("folder-") or "--" in name:  # These were converted from a folder, or from OWNER/NAME.
            return replace(catalog.language_model("owner/name"), name=name)
        if (model := catalog.find(name)).name == name:
            return model
    return None


def size_on_disk(path: Path) -> int:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**22):
            checksum = zlib.crc32(block, checksum)
    return checksum
