"""Checks a schema before a reply is made, and the reply afterwards, with the Prompt API's errors."""

import json
from typing import Any

from aioverlay.core.errors import InputError
from aioverlay.core.schema import Schema
from aioverlay.language_model.errors import ConstraintError, NotSupportedError


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


class Constraint:
    def __init__(self, schema: dict[str, Any]) -> None:
        if not isinstance(schema, dict):
            raise TypeError("A schema is a dict.")
        try:
            self._schema = Schema(schema)
        except InputError as error:
            raise NotSupportedError(str(error)) from None

    def check(self, reply: str) -> None:
        try:
            self._schema.check(json.loads(reply, parse_constant=_refuse))
        except (ValueError, RecursionError) as error:
            raise ConstraintError(f"The model's reply does not fit the schema: {error}.") from None
