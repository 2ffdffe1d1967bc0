"""Structured output. The Live API has no response schema, so the result comes as the arguments of a function."""

import json

from aioverlay.backends.gemini.codec import Json
from aioverlay.backends.gemini.functions import Function

NAME = "give_result"
MAX_BAD_RESULTS = 2


class ResultFunction(Function):
    """The function that the model calls with a reply that must fit a schema."""

    rule = f"Answer every request by calling {NAME} once with the whole result. Say nothing aloud."

    def __init__(self, schema: Json) -> None:
        from aioverlay.core.schema import Schema

        self._schema = Schema(schema)
        super().__init__(NAME, f"Give the result. It must fit this JSON schema: {json.dumps(schema)}", schema)

    def text(self, args: Json) -> str:
        """The result as JSON. Raises ValueError, with what is wrong, unless it fits the schema."""
        try:
            self._schema.check(value := self.value(args))
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
