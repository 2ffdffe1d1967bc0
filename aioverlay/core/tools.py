"""Something that the model may do, declared once for all backends."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Tool:
    """`run` takes the arguments that the JSON schema `parameters` describes, and returns text for the model."""

    name: str
    description: str
    run: Callable[..., Awaitable[str]]
    parameters: dict[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})


@dataclass(frozen=True)
class ToolResult:
    text: str
    ok: bool


async def call(tools: list[Tool], name: str, args: dict[str, Any]) -> ToolResult:
    """Run the tool that a model asked for. A wrong name, wrong arguments or a failure is a result, not an error."""
    import jsonschema

    tool = next((tool for tool in tools if tool.name == name), None)
    if tool is None:
        return ToolResult(f"There is no tool named {name}.", ok=False)
    try:
        jsonschema.validate(args, {"additionalProperties": False} | tool.parameters)
        return ToolResult(await tool.run(**args), ok=True)
    except jsonschema.ValidationError as error:
        return ToolResult(f"Wrong arguments: {error.message}", ok=False)
    except Exception as error:
        return ToolResult(str(error) or type(error).__name__, ok=False)
