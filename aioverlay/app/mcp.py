"""The MCP servers that the settings name."""

from functools import partial
from typing import TYPE_CHECKING

from aioverlay.app.documents import Notify
from aioverlay.app.layers import FLAG
from aioverlay.app.settings import Settings

if TYPE_CHECKING:
    from aioverlay.tools.mcp.config import ServerConfig


def servers_for(settings: Settings, notify: Notify) -> "list[ServerConfig]":
    """Raises InputError for a faulty file, and warns of an `--allow` that fits no server."""
    if not (settings.mcp or settings.allow):
        return []
    from aioverlay.tools.mcp.config import read_servers

    servers = read_servers(settings.mcp)
    for name in settings.allow if settings.origins.get("allow") == FLAG else ():
        if not any(f"{name}.".startswith(f"{server.name}.") for server in servers):
            notify(f"Warning: --allow {name} names no MCP server.")
    return servers


async def try_servers(settings: Settings) -> list[str]:
    """Start each server, and list its tools or its problem."""
    from aioverlay.tools.consent import is_allowed
    from aioverlay.tools.listing import server_tools
    from aioverlay.tools.mcp.servers import serving

    notices: list[str] = []
    async with serving(servers_for(settings, notices.append), None, notices.append) as servers:
        for server in servers:
            await server.settled.wait()
        problems = [server.problem for server in servers]
        listed = server_tools(servers, partial(is_allowed, settings.allow))
        return [*listed, *(notice for notice in notices if notice not in problems)]
