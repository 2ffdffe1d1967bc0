"""JSON that fits a schema and invents nothing: the model may leave any field null, and its values are checked."""

import re
from collections.abc import Awaitable, Callable
from functools import reduce
from operator import getitem
from typing import Any

from aioverlay.core.errors import AioverlayError
from aioverlay.core.schema import Schema
from aioverlay.language.terms import terms

IsAbsent = Callable[[str], Awaitable[bool]]  # whether the text fails to answer a question
_SUBSCHEMAS = ("items", "additionalProperties", "anyOf", "oneOf", "allOf", "prefixItems")
_NAMED_SUBSCHEMAS = ("$defs", "definitions")
# Nobody works these out from other words, so they are the text's or they are invented.
_COPIED = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,255}\w|https?://\S+|\d(?:[ ().-]{0,2}\d){8,}")


def relaxed(schema: Any) -> Any:
    """The schema with each property present but free to be null, and each list free to be empty."""
    if isinstance(schema, list):
        return [relaxed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    loose = {key: relaxed(value) if key in _SUBSCHEMAS else value for key, value in schema.items() if key != "minItems"}
    for key in set(_NAMED_SUBSCHEMAS) & set(schema):
        loose[key] = {name: relaxed(each) for name, each in schema[key].items()}
    if fields := schema.get("properties"):
        loose["properties"] = {name: _or_null(relaxed(each)) for name, each in fields.items()}
        loose["required"] = list(dict.fromkeys([*fields, *schema.get("required", [])]))
        loose.setdefault("additionalProperties", len(loose["required"]) > len(fields))
    return loose


def _or_null(schema: Any) -> Any:
    if isinstance(schema, dict) and schema.get("type") == "array":
        return schema
    if isinstance(schema, dict) and isinstance(schema.get("type"), str) and not {"enum", "const"} & set(schema):
        return schema | {"type": list(dict.fromkeys([schema["type"], "null"]))}
    return {"anyOf": [schema, {"type": "null"}]}


async def verified(value: Any, schema: Any, text: str, is_absent: IsAbsent) -> Any:
    """The value, with null for whatever the text does not bear out.

    What is in the text's own words stands. Anything else may have been worked out, as a count or a summary is, so
    the field is put to `is_absent` as a question.
    """
    known, squeezed = set(terms(text)), _squeezed(text)

    async def check(value: Any, schema: Any, names: tuple[str, ...]) -> Any:
        schema = schema if isinstance(schema, dict) else {}
        if isinstance(value, dict):
            fields = schema.get("properties", {})
            return {key: await check(each, fields.get(key), (*names, key)) for key, each in value.items()}
        if isinstance(value, list):
            items = [await check(each, schema.get("items"), names) for each in value]
            return [item for item, before in zip(items, value, strict=True) if item is not None or before is None]
        if value is None or isinstance(value, bool) or "enum" in schema or "const" in schema:
            return value
        written = f"{value:g}" if isinstance(value, float) else str(value)
        copied = [] if "format" in schema and "date" in schema["format"] else _COPIED.findall(written)
        if written.strip() in ("", "null") or any(
            _squeezed(each) not in squeezed for each in copied if isinstance(value, str)
        ):
            return None
        if known.issuperset(terms(written)) or not names:
            return value
        subject = schema.get("description") or " ".join(re.findall(r"[A-Z]?[a-z]+|[^\W_]+", " ".join(names))).lower()
        return None if await is_absent(f"What is the {subject}?") else value

    return await check(value, schema, ())


def merged(old: Any, new: Any, schema: Any) -> Any:
    """Of two pieces' results: lists are joined, and of two plain values the first that says something stays."""
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(old, dict) and isinstance(new, dict):
        fields = schema.get("properties", {})
        return {key: merged(old.get(key), new.get(key), fields.get(key)) for key in old | new}
    if isinstance(old, list) and isinstance(new, list):
        # A name that comes up again is the same thing, whereas an equal row or number is another.
        fresh = [item for item in new if item not in old or not (isinstance(item, str) or schema.get("uniqueItems"))]
        return (old + fresh)[: schema.get("maxItems")]
    return new if new is not None and not old else old


def settled(value: Any, schema: dict[str, Any]) -> Any:
    """The value as the user's own schema wants it: a null that it forbids is left out, or else is an error."""
    checker = Schema(schema)
    nulls = {tuple(error.absolute_path) for error in checker.errors(value) if error.instance is None}
    for *outer, name in filter(None, nulls):
        if isinstance(holder := reduce(getitem, outer, value), dict):
            del holder[name]
    required = [
        ".".join(map(str, (*error.absolute_path, name)))
        for error in checker.errors(value)
        if error.validator == "required"
        for name in error.validator_value
        if (*error.absolute_path, name) in nulls
    ]
    if required:
        names = ", ".join(dict.fromkeys(required))
        raise AioverlayError(f"The input does not give {names}, which the schema requires. Allow null there.")
    try:
        checker.check(value)
    except ValueError as error:
        raise AioverlayError(f"The model's reply does not fit the schema: {error}.") from None
    return value


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()
