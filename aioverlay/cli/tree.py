"""The tree of commands."""

from collections.abc import Sequence
from importlib import import_module
from types import SimpleNamespace
from typing import Annotated, Any

import typer

import aioverlay
from aioverlay.cli import process
from aioverlay.cli.help import FittingContext

COMMANDS = ("talk", "chat", "read", "render-persona", "serve", "doctor", "models", "history")
HELP = ["-h", "--help"]
_AS_TYPED = SimpleNamespace(coerce=lambda value, **_: value)


def _show_version(wanted: bool) -> None:
    if wanted:
        process.out(f"aioverlay {aioverlay.__version__}\n")
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Talk to the page you are on, from the terminal.

    \b
    Example:
      aioverlay talk --page https://example.com
    """
    if not context.invoked_subcommand:
        process.note(context.get_help())
        raise typer.Exit(2)


def _listed() -> None:
    """Stands for a command that will not be run."""


def build(names: Sequence[str] = COMMANDS, *, options: bool = True) -> Any:
    """A module gives its command as `command`, or its subcommands as `app`. A mere list of them needs no `options`."""
    app = typer.Typer(
        add_completion=len(names) > 1, rich_markup_mode=None, context_settings={"help_option_names": HELP}
    )
    app.callback(invoke_without_command=True)(_root)
    for name in names:
        module = import_module(f"aioverlay.cli.{name.replace('-', '_')}")
        if not options:
            app.command(name, help=module.app.info.help if hasattr(module, "app") else module.command.__doc__)(_listed)
        elif hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)
    tree = typer.main.get_command(app)
    _adapt(tree)
    return tree


def dispatch(args: list[str]) -> int:
    first = args[0] if args else ""
    tree = build([first]) if first in COMMANDS else build(options=first not in (*HELP, "--version"))
    try:
        return int(tree.main(args, prog_name="aioverlay", standalone_mode=False) or 0)
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        process.hide_keys(args)
        message, context = error.format_message(), getattr(error, "ctx", None)
        if context and not message.startswith("Usage:"):
            message = f"Error: {message}\nSee `{context.command_path} --help`."
        process.note(message)
        return error.exit_code


def _adapt(command: Any) -> None:
    """Fit the help to the terminal, and take strings as they are.

    typer loads pydantic to check even a string, which takes longer than all the rest of our start-up.
    """
    command.context_class = FittingContext
    for parameter in command.get_params(typer.Context(command, help_option_names=HELP)):
        if parameter.type_descriptor.item_type in (str, bool):
            parameter.get_runtime_param = lambda: _AS_TYPED
    for subcommand in getattr(command, "commands", {}).values():
        _adapt(subcommand)
