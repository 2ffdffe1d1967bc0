"""Reads `mcpServers` files."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from aioverlay.core.errors import InputError
from aioverlay.core.redaction import keep_secret
from aioverlay.core.text import one_line, read_text, user_path
from aioverlay.sources.urls import is_web

MAX_FILE_BYTES = 2**20
MAX_SERVERS = 32
EXAMPLE = '{"mcpServers": {"time": {"command": "mcp-server-time"}}}'

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile("key|token|secret|pass|auth|credential", re.I)


@dataclass(frozen=True)
class ServerConfig:
    """A server has a `command` to run, or else a `url`."""

    name: str
    command: list[str] = field(default_factory=list, repr=False)
    env: dict[str, str] = field(default_factory=dict, repr=False)
    cwd: str = ""
    url: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)


def read_servers(files: Iterable[str]) -> list[ServerConfig]:
    """The servers of these files, or InputError. Of two with one name, the later is kept."""
    entries = {name: (file, entry) for file in files for name, entry in _entries(file).items()}
    if len(entries) > MAX_SERVERS:
        raise InputError(f"At most {MAX_SERVERS} MCP servers can be used at once.")
    servers = []
    for name, (file, entry) in entries.items():
        try:
            if not isinstance(entry, dict):
                raise ValueError("must be an object")
            if not entry.get("disabled"):
                servers.append(_server(name, entry))
        except ValueError as error:
            raise InputError(f"{file}: the server {one_line(name, 60)!r} {error}.") from None
    return servers


def _entries(file: str) -> dict[str, Any]:
    try:
        data = json.loads(read_text(user_path(file), MAX_FILE_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from None
    if not (isinstance(data, dict) and isinstance(data.get("mcpServers"), dict)):
        raise InputError(f"{file} has no mcpServers object. It should look like {EXAMPLE}.")
    return dict(data["mcpServers"])


def _server(name: str, entry: Mapping[str, Any]) -> ServerConfig:
    if not (name.strip() and name.isprintable()):
        raise ValueError("needs a printable name")
    if entry.get("type") == "sse":
        raise ValueError("uses the old SSE transport. Give its streamable HTTP address, without the type")
    url = _text(entry.get("url") or entry.get("httpUrl") or entry.get("serverUrl") or "", "url")
    if bool(url) == bool(entry.get("command")):
        raise ValueError("needs either a command or a url")
    if url and not is_web(url):
        raise ValueError("needs a url that begins with http:// or https://")
    if url:
        return ServerConfig(name, url=url, headers=_table(entry, "headers"))
    if not isinstance(args := entry.get("args", []), list):
        raise ValueError("needs a list for its args")
    command = [str(user_path(program)) if (program := _text(entry["command"], "command"))[:1] == "~" else program]
    cwd = _text(entry.get("cwd", ""), "cwd")
    command += [_text(arg, "args") for arg in args]
    return ServerConfig(name, command, env=_table(entry, "env"), cwd=cwd and str(user_path(cwd)))


def _table(entry: Mapping[str, Any], key: str) -> dict[str, str]:
    """A server may repeat its keys in an error or a result, so they are hidden from now on."""
    if not isinstance(given := entry.get(key, {}), dict):
        raise ValueError(f"needs an object for its {key}")
    table = {name: _text(value, key) for name, value in given.items()}
    for name, value in table.items():
        if _SECRET_NAME.search(name):
            keep_secret(value.removeprefix("Bearer "))
    return table


def _text(value: Any, key: str) -> str:
    """With each `${NAME}` and `${NAME:-default}` taken from the environment."""

    def variable(match: re.Match[str]) -> str:
        if (found := os.environ.get(match[1]) or match[2]) is None:
            raise ValueError(f"needs the environment variable {match[1]}, which is not set")
        return found

    if not isinstance(value, str | int | float):
        raise ValueError(f"needs text for its {key}")
    return _VARIABLE.sub(variable, value) if isinstance(value, str) else json.dumps(value)
