"""A JSON schema that has been checked, and that checks values. No `$ref` is ever fetched."""

import json
from typing import Any

import jsonschema
import referencing
from referencing.exceptions import Unresolvable

from aioverlay.core.errors import InputError
from aioverlay.core.text import one_line


class Schema:
    def __init__(self, schema: dict[str, Any], name: str = "The schema") -> None:
        try:
            json.dumps(schema)
            kind = jsonschema.validators.validator_for(schema)
            kind.check_schema(schema)
        except jsonschema.SchemaError as error:
            raise InputError(f"{name} is not a valid JSON schema: {_located(error)}.") from None
        except (RecursionError, TypeError, ValueError):
            raise InputError(f"{name} is not a valid JSON schema, or is nested too deeply.") from None
        self._validator = kind(schema, registry=referencing.Registry())

    def check(self, value: Any) -> None:
        """Raises ValueError, with what is wrong."""
        try:
            self._validator.validate(value)
        except jsonschema.ValidationError as error:
            raise ValueError(_located(error)) from None
        except (Unresolvable, RecursionError):
            raise ValueError("the schema has a $ref that cannot be followed") from None

    def errors(self, value: Any) -> list[jsonschema.ValidationError]:
        """Each fault, and for a choice that fails, each fault of each alternative."""
        try:
            found = list(self._validator.iter_errors(value))
        except (Unresolvable, RecursionError):
            return []  # `check` says so.
        for error in found:
            found += error.context or []
        return found


def _located(error: jsonschema.SchemaError | jsonschema.ValidationError) -> str:
    return one_line(f"at {error.json_path}, {error.message}", 300)
