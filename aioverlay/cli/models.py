"""`aioverlay models`."""

from typing import Annotated

import typer

from aioverlay.core.errors import InputError

app = typer.Typer(help="List, fetch or remove the on-device models.", no_args_is_help=True, rich_markup_mode=None)


@app.command("list", epilog="Example: aioverlay models list")
def list_models() -> None:
    """Show each model, its job and its size."""
    from aioverlay.models import store

    rows = store.listing()
    width = max(len(row.name) for row in rows)
    role_width = max(len(row.role) for row in rows)
    for row in rows:
        print(f"{row.name:{width}}  {row.role:{role_width}}  {row.size_bytes / 1e6:5.0f} MB {row.state}")


@app.command(epilog="Example: aioverlay models pull small")
def pull(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME", help="Models or Piper voices. Default: those that `talk` needs."),
    ] = None,
) -> None:
    """Fetch models now, or check and repair them."""
    from aioverlay.models import catalog, store

    models = [catalog.find(name) for name in names] if names else list(catalog.DEFAULTS)
    if catalog.SMALL in models and catalog.EMBEDDER not in models:
        models.append(catalog.EMBEDDER)
    if missing := [
        model for model in models if not (store.is_installed(model) and store.is_intact(model, thorough=True))
    ]:
        from aioverlay.models import fetch
        from aioverlay.models.progress import ShownProgress

        with ShownProgress() as progress:
            fetch.pull(missing, progress)
    for model in models:
        print(f"{model.name} is ready.")


@app.command(epilog="Example: aioverlay models remove en_US-john-medium")
def remove(
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="As `models list` names them.")] = None,
    unused: Annotated[bool, typer.Option("--unused", help="Every model that this version does not use.")] = False,
) -> None:
    """Delete models from the disk."""
    from aioverlay.models import catalog, store

    if not (names or unused):
        raise InputError("Name a model to remove, or give --unused. See `aioverlay models list`.")
    retired = [row.name for row in store.listing() if unused and row.state is store.State.UNUSED]
    if not (names or retired):
        print("No model is unused.")
    for name in dict.fromkeys([*(names or ()), *retired]):
        if not (store.remove(name) or store.remove(catalog.find(name).name)):
            raise InputError(f"{name} is not installed. See `aioverlay models list`.")
        print(f"Removed {name}.")
