"""Shows a fetch on stderr: a bar on a terminal, a line for each step elsewhere."""

from collections.abc import Sequence
from typing import Self

from rich import progress
from rich.console import Console
from rich.filesize import decimal

from aioverlay.models import store
from aioverlay.models.catalog import Model


class ShownProgress:
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.DownloadColumn(),
        )
        self._bar = progress.Progress(*columns, console=self._console, transient=True, redirect_stdout=False)
        self._task = self._bar.add_task("")
        self._doing = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def announce(self, models: Sequence[Model], total: int) -> None:
        for model in filter(store.is_outdated, models):
            self._console.print(
                f"{model.name} was converted by another version of aioverlay, and must be converted again."
            )
        if total:
            names = ", ".join(model.name for model in models)
            self._console.print(f"Fetching {decimal(total)} from Hugging Face, once, into {store.root()}: {names}")
        if unused := sum(row.size_bytes for row in store.listing() if row.state is store.State.UNUSED):
            self._console.print(f"`aioverlay models remove --unused` frees {decimal(unused)} of models no longer used.")
        if self._console.is_terminal:
            self._bar.start()

    def advance(self, doing: str, loaded: int, total: int) -> None:
        self._bar.update(self._task, description=doing, completed=loaded, total=total)
        if doing != self._doing and not self._bar.live.is_started:
            self._console.print(doing)
        self._doing = doing
