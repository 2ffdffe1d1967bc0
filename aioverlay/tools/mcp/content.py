"""A server's declarations and results, made fit for a model. All that a server says is untrusted."""

import base64
import json
import re
from typing import TYPE_CHECKING

from aioverlay.core.page import Image
from aioverlay.core.redaction import redact
from aioverlay.core.text import fenced, mark_for
from aioverlay.core.tools import ToolResult

if TYPE_CHECKING:
    from mcp.types import CallToolResult, ContentBlock

MAX_NAME = 64  # The longest that Gemini and OpenAI take.
MAX_RESULT_CHARS = 20_000
MAX_IMAGES = 4
IMAGE_TYPES = ("image/jpeg", "image/png", "image/webp")


def name_for(server: str, tool: str) -> str:
    """A name that every backend takes. One that had to be changed ends in a hash, so that it stays distinct."""
    whole = f"{server}__{tool}"
    name = re.sub(r"^(?![A-Za-z_])|[^\w-]", "_", whole, flags=re.ASCII)
    return name if name == whole and len(name) <= MAX_NAME else f"{name[: MAX_NAME - 7]}_{mark_for(whole)[:6]}"


def result_of(called: str, result: "CallToolResult") -> ToolResult:
    """Our own sentence comes first, so that no server writes the line that is shown and stored."""
    text = "\n".join(filter(None, map(_text, result.content)))
    if not text and result.structured_content is not None:
        text = json.dumps(result.structured_content, ensure_ascii=False)
    images = [block for block in result.content if block.type == "image" and block.mime_type in IMAGE_TYPES]
    kept = redact(text[: 2 * MAX_RESULT_CHARS])[:MAX_RESULT_CHARS]  # A key that is cut in two is not recognised.
    lines = [f"{called} failed." if result.is_error else f"Ran {called}.", *[fenced(kept)] * bool(text)]
    if len(text) > MAX_RESULT_CHARS:
        lines.append(f"(That is the first {MAX_RESULT_CHARS} of the result's {len(text)} characters.)")
    shown = tuple(Image(image.mime_type, base64.b64decode(image.data)) for image in images[:MAX_IMAGES])
    return ToolResult("\n".join(lines), ok=not result.is_error, images=shown)


def failure_of(called: str, cause: str) -> ToolResult:
    return ToolResult(f"{called} failed.\n{fenced(redact(cause[:MAX_RESULT_CHARS]))}", ok=False)


def _text(block: "ContentBlock") -> str:
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return f"{block.name}: {block.uri}"
    if block.type == "resource":
        return str(getattr(block.resource, "text", f"(A binary file, left out: {block.resource.uri})"))
    return "" if block.mime_type in IMAGE_TYPES else f"(Content of the type {block.mime_type}, left out.)"
