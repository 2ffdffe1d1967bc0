"""`aioverlay history`."""

import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aioverlay.cli import process
from aioverlay.cli.options import flag, text
from aioverlay.core.errors import InputError

if TYPE_CHECKING:
    from aioverlay.app.history import Summary
    from aioverlay.core.page import Visit

app = typer.Typer(help="List, show, export or delete saved conversations.", epilog="Example: aioverlay history list")
AsJson = Annotated[bool, flag("--json", help="Print one JSON object for each conversation.")]


@app.command("list", epilog="Example: aioverlay history list --search lighthouse")
def list_conversations(
    search: Annotated[
        str | None, text("-s", "--search", metavar="TEXT", help="Only those with this in a turn, title or address.")
    ] = None,
    limit: Annotated[int | None, text("-n", "--limit", metavar="N", help="Only the latest N.", min=1)] = None,
    as_json: AsJson = False,
) -> None:
    """List saved conversations, the latest first."""
    from aioverlay.app.history import History
    from aioverlay.core.text import one_line
    from aioverlay.ui.plain import json_line

    def row(summary: "Summary") -> str:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(summary.updated))
        page = f"  ({one_line(summary.title, 30)})" if summary.title else ""
        turns = f"{summary.turns:3} turn{'s' if summary.turns != 1 else ' '}"
        return f"{summary.id:<5} {when} {turns}  {one_line(summary.opening, 45)}{page}\n"

    with History.for_reading() as history:
        found = history.summaries(search or "", limit)
    if not found:
        process.note("No saved conversation matches." if search else "There is no saved conversation yet.")
    process.out("".join(json_line(_fields(summary)) if as_json else row(summary) for summary in found))


@app.command(epilog="Example: aioverlay history show 1")
def show(
    name: Annotated[str | None, typer.Argument(metavar="ID", help="Default: the latest.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a saved conversation."""
    from dataclasses import asdict

    from aioverlay.app.history import History
    from aioverlay.core.text import one_line
    from aioverlay.ui.plain import json_line, tool_text, turn_text

    with History.for_reading() as history:
        summary = history.find(name)
        turns = history.transcript(summary.id).turns
    if as_json:
        process.out(json_line(_fields(summary) | {"transcript": [asdict(turn) for turn in turns]}))
        return
    before: list[Visit] = []
    for turn in turns:
        lines = [f"Page: {page.title} {page.url}" for page in turn.documents if page not in before]
        lines += [f"Action: {tool_text(action)}" for action in turn.actions]
        process.out("".join(f"{one_line(line, 2300)}\n" for line in lines) + turn_text(turn))
        before = turn.documents


@app.command(epilog="Example: aioverlay history export 1")
def export(name: Annotated[str | None, typer.Argument(metavar="ID", help="Default: the latest.")] = None) -> None:
    """Print a saved conversation as Markdown."""
    from aioverlay.app.export import as_markdown
    from aioverlay.app.history import History

    with History.for_reading() as history:
        summary = history.find(name)
        process.out(as_markdown(summary, history.transcript(summary.id)))


@app.command(epilog="Example: aioverlay history delete 1")
def delete(
    names: Annotated[list[str] | None, typer.Argument(metavar="ID", help="As `history list` shows them.")] = None,
    everything: Annotated[bool, flag("--all", help="Delete every conversation.")] = False,
) -> None:
    """Delete saved conversations."""
    from aioverlay.app.history import History

    if bool(names) == everything:
        raise InputError("Give the IDs to delete, or --all.")
    with History() as history:
        doomed = {summary.id for summary in (map(history.find, names) if names else history.summaries())}
        history.delete(list(doomed))
    process.note(f"Deleted {len(doomed)} conversation{'' if len(doomed) == 1 else 's'}.")


def _fields(summary: "Summary") -> dict[str, Any]:
    return vars(summary) | {"updated": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(summary.updated))}
