"""Checks a schema before a reply is made, and the reply afterwards."""

import json
from typing import Any

import jsonschema
import referencing
from referencing.exceptions import Unresolvable

from aioverlay.core.text import one_line
from aioverlay.language_model.errors import ConstraintError, NotSupportedError


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON.")


class Schema:
    def __init__(self, schema: dict[str, Any]) -> None:
        if not isinstance(schema, dict):
            raise TypeError("A schema is a dict.")
        kind = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
        try:
            json.dumps(schema)
            kind.check_schema(schema)
        except (jsonschema.SchemaError, TypeError, ValueError) as error:
            reason = getattr(error, "message", str(error))
            raise NotSupportedError(f"The schema is not valid: {one_line(reason, 200)}") from None
        self._validator = kind(schema, registry=referencing.Registry())  # so that no $ref is ever fetched

    def check(self, reply: str) -> None:
        try:
            self._validator.validate(json.loads(reply, parse_constant=_refuse))
        except (jsonschema.ValidationError, ValueError, RecursionError, Unresolvable) as error:
            reason = getattr(error, "message", str(error))
            raise ConstraintError(f"The model's reply does not fit the schema: {one_line(reason, 200)}") from None
