"""Reads the JSON schema that replies must fit."""

import os
from collections.abc import Iterator
from typing import Any

from aioverlay.app.bundles import parse_object
from aioverlay.core.errors import InputError
from aioverlay.core.schema import Schema
from aioverlay.core.text import read_bytes, user_path

MAX_SCHEMA_BYTES = 2**20


def read_schema(source: str) -> dict[str, Any]:
    """`source` is the JSON itself, or the name of a file that holds it."""
    if source.lstrip().startswith("{") and not os.path.exists(source):  # noqa: PTH110  (Path.exists raises on a long one)
        name, data = "--schema", os.fsencode(source)
    else:
        name, data = source, read_bytes(user_path(source), MAX_SCHEMA_BYTES)
    schema = parse_object(data, name)
    Schema(schema, name)
    if outside := [reference for reference in _references(schema) if not reference.startswith("#")]:
        raise InputError(f"{name} refers to {outside[0]}. Copy that schema into this one, under $defs.")
    return schema


def _references(schema: object) -> Iterator[str]:
    nodes = [schema]
    for node in nodes:
        if isinstance(node, dict) and isinstance(node.get("$ref"), str):
            yield node["$ref"]
        if isinstance(node, dict | list):
            nodes += node.values() if isinstance(node, dict) else node
