"""The files of a folder that are worth reading."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from aioverlay.core.errors import InputError
from aioverlay.sources.formats import MAX_BYTES, MB, by_name

MAX_FILES = 200
MAX_ENTRIES = 20_000  # files and folders that are looked at

Rules = tuple[tuple[Path, GitIgnoreSpec], ...]  # each with the folder that it applies to, weakest first


def readable_files(folder: Path) -> list[Path]:
    """Those of a known format, from the top down. Pictures count only where there is nothing else."""
    files: list[Path] = []
    pictures: list[Path] = []
    for path in _walk(folder.resolve(), folder):
        if format := by_name(path.name):
            (pictures if format.module == "image" else files).append(path)
        if len(files) > MAX_FILES:
            break
    files = files or pictures
    cure = "Name a smaller folder, or the files themselves."
    if len(files) > MAX_FILES:
        raise InputError(f"{folder} has more than the limit of {MAX_FILES} readable files. {cure}")
    if sum(path.stat().st_size for path in files) > MAX_BYTES:
        raise InputError(f"The files in {folder} are larger than the limit of {MAX_BYTES // MB} MB in all. {cure}")
    return files


def _walk(root: Path, shown: Path) -> Iterator[Path]:
    """Leaves out what is empty, hidden or ignored by git, and symbolic links, which may lead anywhere."""
    pending, seen = [(root, _inherited(root))], 0
    for folder, outer in pending:
        rules = (*outer, *_rules(folder, folder / ".gitignore"))
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: _in_order(entry.name))
        except OSError as error:
            if folder == root:
                raise InputError(f"Cannot read {shown}: {error.strerror}.") from None
            continue
        if (seen := seen + len(entries)) > MAX_ENTRIES:
            raise InputError(f"{shown} has more than the limit of {MAX_ENTRIES:,} entries. Name a smaller folder.")
        for entry in entries:
            path, is_folder = Path(entry), entry.is_dir(follow_symlinks=False)
            if entry.name.startswith((".", "~$")) or _is_ignored(path, is_folder, rules):  # ~$ marks Office's locks.
                continue
            if is_folder:
                pending.append((path, rules))
            elif entry.is_file(follow_symlinks=False) and entry.stat().st_size:
                yield shown / path.relative_to(root)


def _in_order(name: str) -> tuple[str, str]:
    """A key by which "2.md" comes before "10.md"."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name


def _inherited(folder: Path) -> Rules:
    """The rules of the user and of the repository around the folder. None if they ignore the folder itself."""
    top = next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None)
    if top is None:
        return ()
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    rules = (*_rules(top, settings / "git/ignore"), *_rules(top, top / ".git/info/exclude"))
    for parent in reversed(folder.parents):
        if parent.is_relative_to(top):
            rules += _rules(parent, parent / ".gitignore")
    return () if folder != top and _is_ignored(folder, True, rules) else rules


def _rules(folder: Path, file: Path) -> Rules:
    if not os.access(file, os.R_OK) or not file.is_file():
        return ()
    patterns: list[Any] = []
    for line in file.read_text("utf-8-sig", "replace").splitlines():
        with suppress(ValueError):  # Git too passes over a malformed pattern.
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return ((folder, GitIgnoreSpec(patterns)),)


def _is_ignored(path: Path, is_folder: bool, rules: Rules) -> bool:
    for folder, spec in reversed(rules):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False
