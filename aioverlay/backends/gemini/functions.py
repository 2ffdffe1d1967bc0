"""Any JSON schema as a function's parameters, of which the service takes only a small part of OpenAPI."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from aioverlay.backends.gemini.codec import Json

MAX_NODES = 2_000  # references can multiply, or never end
MAX_DEPTH = 24
_TYPES = ("object", "array", "string", "number", "integer", "boolean")
_UNTRANSLATED = {"allOf", "prefixItems", "patternProperties", "if", "dependentSchemas", "$dynamicRef"}


class _InexpressibleError(Exception):
    pass


class Function:
    """An object's properties are the arguments. Any other value is one argument: itself, or else its JSON text."""

    def __init__(self, name: str, description: str, schema: Json) -> None:
        self.name = name
        self.declaration: Json = {"name": name, "description": description}
        self._argument: str | None = None
        if schema.get("properties") == {} and not schema.get("additionalProperties"):
            return
        try:
            parameters = _translate(schema, schema, 0, iter(range(MAX_NODES)))
            if parameters.get("type") != "OBJECT" or parameters.get("nullable"):
                self._argument = "result"
        except _InexpressibleError:
            self._argument = "json"
            parameters = {"type": "STRING", "description": f"JSON text that fits this schema: {json.dumps(schema)}"}
        if self._argument:
            parameters = {"type": "OBJECT", "properties": {self._argument: parameters}, "required": [self._argument]}
        self.declaration["parameters"] = parameters

    def value(self, args: Json) -> Any:
        """What a call's arguments stand for. Raises ValueError if they stand for nothing."""
        if self._argument is None:
            return args
        if self._argument not in args:
            raise ValueError(f"the argument `{self._argument}` is missing")
        value = args[self._argument]
        return json.loads(value) if self._argument == "json" and isinstance(value, str) else value


def _translate(node: Any, root: Json, depth: int, budget: Iterator[int]) -> Json:
    """The shape alone. Other constraints are left to validation."""

    def inner(child: Any) -> Json:
        return _translate(child, root, depth + 1, budget)

    if not isinstance(node, dict) or _UNTRANSLATED & node.keys() or depth > MAX_DEPTH or next(budget, None) is None:
        raise _InexpressibleError
    if "$ref" in node:
        if "properties" in node:
            raise _InexpressibleError
        return inner(_follow(node["$ref"], root) | {key: node[key] for key in node if key != "$ref"})
    shape = {"description": node["description"]} if "description" in node else {}
    values = [node["const"]] if "const" in node else node.get("enum", [])
    named = bool(values) and all(isinstance(value, str | None) for value in values)
    kind = node.get("type") or ("string" if named else "object" if "properties" in node else None)
    choices = [node | {"type": one} for one in kind] if isinstance(kind, list) else None
    if choices := choices or node.get("anyOf") or node.get("oneOf"):
        others = [inner(one) for one in choices if not (isinstance(one, dict) and one.get("type") == "null")]
        if not others or (kind and not isinstance(kind, list)):
            raise _InexpressibleError
        nullable = {"nullable": True} if len(others) < len(choices) else {}
        return (others[0] if len(others) == 1 else {"anyOf": others}) | nullable | shape
    if kind not in _TYPES:
        raise _InexpressibleError
    shape["type"] = kind.upper()
    if kind == "object":
        properties, required = node.get("properties", {}), node.get("required", [])
        if not properties or node.get("additionalProperties") or not set(required) <= properties.keys():
            raise _InexpressibleError
        shape["properties"] = {name: inner(child) for name, child in properties.items()}
        shape |= {"required": required} if required else {}
    elif kind == "array":
        shape["items"] = inner(node.get("items"))
    elif kind == "string" and named:
        shape["enum"] = [value for value in values if value is not None]
    return shape


def _follow(reference: str, root: Json) -> Json:
    start, *steps = unquote(reference).split("/")
    target: Any = root if start == "#" else None
    for step in steps:
        target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
    if not isinstance(target, dict):
        raise _InexpressibleError
    return target
