"""Starts MCP servers in the background, and offers their tools for as long as they work."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

import anyio

from aioverlay.core.errors import ToolError
from aioverlay.core.redaction import redact
from aioverlay.core.text import defused, one_line
from aioverlay.core.tools import Tool, ToolResult
from aioverlay.tools.mcp import content
from aioverlay.tools.mcp.config import ServerConfig

if TYPE_CHECKING:
    from mcp import Client, types

    from aioverlay.tools.mcp.connection import Connection
    from aioverlay.tools.registry import Registry

START_SECONDS = 60.0  # A first run through npx or uvx downloads the server.
CALL_SECONDS = 60.0
WATCH_SECONDS = 0.2
MAX_TOOLS = 128
MAX_DESCRIPTION_CHARS = 1000
MAX_SCHEMA_CHARS = 20_000


class Server:
    """One server. Its `tools` are by their own names, and `problem` is a sentence, once it has failed."""

    def __init__(self, config: ServerConfig, registry: "Registry | None", notify: Callable[[str], None]) -> None:
        self.name, self.problem = config.name, ""
        self.tools: dict[str, Tool] = {}
        self.settled = asyncio.Event()  # Set once it has started or failed.
        self._config, self._registry, self._notify = config, registry, notify
        self._scope = anyio.CancelScope()

    async def run(self) -> None:
        """Serve until `stop`, or until the server fails."""
        try:
            await asyncio.to_thread(import_module, "aioverlay.tools.mcp.connection")  # It takes about a second.
            from aioverlay.tools.mcp.connection import Connection

            await self._serve(Connection(self._config))
        finally:
            self.settled.set()

    def stop(self) -> None:
        self._scope.cancel()

    async def _serve(self, connection: "Connection") -> None:
        try:
            with self._scope, anyio.fail_after(START_SECONDS) as starting:
                async with connection.open() as client:
                    listed = await self._list(client)
                    starting.deadline = float("inf")
                    self._offer({tool.name: self._tool(client, connection, tool) for tool in listed})
                    self.settled.set()
                    while not connection.failure:
                        await anyio.sleep(WATCH_SECONDS)
                    self._fail(connection.failure)
        except TimeoutError:
            self._fail(f"did not start within {START_SECONDS:g} seconds")
        except Exception as error:
            self._fail(connection.failure or f"failed: {_cause(error)}")

    async def _list(self, client: "Client") -> "list[types.Tool]":
        tools, cursor = [], None
        for _ in range(MAX_TOOLS):
            page = await client.list_tools(cursor=cursor)
            tools += page.tools
            if len(tools) > MAX_TOOLS or not (cursor := page.next_cursor):
                break
        fit = [tool for tool in tools if len(json.dumps(tool.input_schema)) <= MAX_SCHEMA_CHARS][:MAX_TOOLS]
        if len(fit) < len(tools):
            limits = f"{MAX_TOOLS} tools, each with a schema of up to {MAX_SCHEMA_CHARS} characters"
            self._notify(f"Some tools of the MCP server {self.name} are left out. The limit is {limits}.")
        return fit

    def _tool(self, client: "Client", connection: "Connection", declared: "types.Tool") -> Tool:
        called = defused(one_line(f"{self.name}.{declared.name}", 200))

        async def run(**args: Any) -> ToolResult:
            assert self._registry
            await self._registry.consent.to_call(self.name, declared.name, args)
            if self.problem:
                raise ToolError(self.problem)
            try:
                async with asyncio.timeout(CALL_SECONDS):
                    return content.result_of(called, await client.call_tool(declared.name, args))
            except TimeoutError:
                raise ToolError(f"{called} gave no answer in {CALL_SECONDS:g} seconds, and may still act.") from None
            except Exception as error:
                if failure := connection.failure:
                    raise ToolError(self._sentence(failure)) from None
                return content.failure_of(called, _cause(error))

        description = defused(one_line(declared.description or declared.name, MAX_DESCRIPTION_CHARS))
        parameters = {"type": "object", "properties": {}} | declared.input_schema
        return Tool(content.name_for(self.name, declared.name), description, run, parameters)

    def _offer(self, tools: dict[str, Tool]) -> None:
        self.tools = tools
        if self._registry:
            self._registry.register(f"mcp:{self.name}", tools.values())

    def _fail(self, why: str) -> None:
        if not (self.problem or self._scope.cancel_called):
            self.problem = self._sentence(why)
            self._offer({})
            self._notify(self.problem)
            self.settled.set()

    def _sentence(self, why: str) -> str:
        return defused(one_line(redact(f"The MCP server {self.name} {why}"), 400)).rstrip(".") + "."


@asynccontextmanager
async def serving(
    configs: Sequence[ServerConfig], registry: "Registry | None", notify: Callable[[str], None]
) -> AsyncIterator[list[Server]]:
    """Gives the servers at once, while they start. Leaving ends them all, even when cancelled.

    Each server's tools join the `registry` when it has started. Without one, they can only be listed.
    """
    servers = [Server(config, registry, notify) for config in configs]
    running = asyncio.gather(*(server.run() for server in servers))
    try:
        yield servers
    finally:
        for server in servers:
            server.stop()
        await asyncio.shield(running)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
