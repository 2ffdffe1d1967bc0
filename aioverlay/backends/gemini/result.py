"""Structured output. The Live API has no response schema, so the result comes as the arguments of a function."""

import json

from aioverlay.backends.gemini.codec import Json
from aioverlay.backends.gemini.functions import Function
from aioverlay.core.errors import InputError

NAME = "give_result"
RULE = f"Answer every request by calling {NAME} once with the whole result. Say nothing aloud."


class Result(Function):
    def __init__(self, schema: Json) -> None:
        import jsonschema
        import referencing

        kind = jsonschema.validators.validator_for(schema)
        try:
            kind.check_schema(schema)
        except jsonschema.SchemaError as error:
            raise InputError(f"The schema is not valid: {error.message}") from None
        self._validator = kind(schema, registry=referencing.Registry())  # with a registry it fetches nothing
        super().__init__(NAME, f"Give the result. It must fit this JSON schema: {json.dumps(schema)}", schema)

    def text(self, args: Json) -> str:
        """The result as JSON. Raises ValueError, with what is wrong, unless it fits the schema."""
        from referencing.exceptions import Unresolvable

        try:
            value = self.value(args)
            if error := next(self._validator.iter_errors(value), None):
                raise ValueError(f"{error.message} at {error.json_path}")
        except (Unresolvable, RecursionError):
            raise ValueError("the schema has a $ref that cannot be followed") from None
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
