"""The tools as `/tools` and `doctor` list them."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from aioverlay.core.text import one_line

if TYPE_CHECKING:
    from aioverlay.tools.mcp.servers import Server
    from aioverlay.tools.registry import Registry


def all_tools(registry: "Registry", servers: Sequence["Server"]) -> Iterator[str]:
    yield "Built in: " + ", ".join(tool.name for tool in registry.conversation.tools if tool.builtin)
    yield from server_tools(servers, registry.consent.allows)


def server_tools(servers: Sequence["Server"], allows: Callable[[str, str], bool]) -> Iterator[str]:
    """Each tool is spelled as `--allow` takes it."""
    for server in servers:
        if server.problem:
            yield f"Problem: {server.problem}"
        elif not server.tools:
            yield f"The MCP server {server.name} {'has no tools' if server.settled.is_set() else 'is starting'}."
        for name, tool in server.tools.items():
            consent = "allowed" if allows(server.name, name) else "asks first"
            yield f"{server.name}.{one_line(name, 200)} ({consent}): {one_line(tool.description, 70)}"
    if not servers:
        yield "No MCP server is set. Name a file of them with --mcp, or with `mcp` in config.toml."
