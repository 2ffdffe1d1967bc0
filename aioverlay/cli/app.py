"""The tree of commands."""

import os
from collections.abc import Iterable
from importlib import import_module
from itertools import pairwise
from types import SimpleNamespace
from typing import Annotated, Any

import typer

import aioverlay
from aioverlay.cli import process

COMMANDS = ("talk", "chat", "render-persona", "models", "history", "doctor")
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


def build(names: Iterable[str] = COMMANDS) -> Any:
    """A module gives its command as `command`, or its subcommands as `app`."""
    app = typer.Typer(rich_markup_mode=None, context_settings={"help_option_names": HELP})
    app.callback(invoke_without_command=True)(_root)
    for name in names:
        module = import_module(f"aioverlay.cli.{name.replace('-', '_')}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)
    tree = typer.main.get_command(app)
    _take_strings_as_typed(tree)
    return tree


def dispatch(args: list[str]) -> int:
    tree = build(args[:1] if args and args[0] in COMMANDS else COMMANDS)
    try:
        return int(tree.main(args, prog_name="aioverlay", standalone_mode=False) or 0)
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        _hide_keys(args)
        message, context = error.format_message(), getattr(error, "ctx", None)
        if context and not message.startswith("Usage:"):
            message = f"Error: {message}\nSee `{context.command_path} --help`."
        process.note(message)
        return error.exit_code


def _take_strings_as_typed(command: Any) -> None:
    """typer loads pydantic to check even a string, which takes longer than all the rest of our start-up."""
    for parameter in command.get_params(typer.Context(command, help_option_names=HELP)):
        if parameter.type_descriptor.item_type in (str, bool):
            parameter.get_runtime_param = lambda: _AS_TYPED
    for subcommand in getattr(command, "commands", {}).values():
        _take_strings_as_typed(subcommand)


def _hide_keys(args: list[str]) -> None:
    """A usage error may quote any argument, even a key beside a misspelt flag."""
    from aioverlay.core.redaction import keep_secret

    for name, value in os.environ.items():
        if name.endswith("_API_KEY"):
            keep_secret(value)
    pieces = [piece for arg in args for piece in arg.split("=", 1) if piece]
    for flag, value in pairwise(pieces):
        if flag.lower().endswith("key"):
            keep_secret(value)
