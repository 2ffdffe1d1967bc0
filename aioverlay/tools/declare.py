"""Short ways to declare a built-in tool and its arguments."""

from collections.abc import Awaitable, Callable
from typing import Any

from aioverlay.core.tools import Tool, ToolResult

MAX_ARGUMENT_CHARS = 2000


def builtin(
    run: Callable[..., Awaitable[str | ToolResult]],
    description: str,
    required: dict[str, Any] | None = None,
    optional: dict[str, Any] | None = None,
) -> Tool:
    """A tool with its function's name. The function raises ToolError with a sentence when it cannot do as asked."""
    parameters: dict[str, Any] = {"type": "object", "properties": (required or {}) | (optional or {})}
    if required:
        parameters["required"] = list(required)
    return Tool(run.__name__, description, run, parameters, builtin=True)


def text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description, "maxLength": MAX_ARGUMENT_CHARS}


def choice(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}
