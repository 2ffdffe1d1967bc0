"""Keeps the secrets in typed addresses from the model, while tools can still open those addresses."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from aioverlay.core.redaction import redact
from aioverlay.core.text import one_line
from aioverlay.core.tools import Tool, ToolResult, call
from aioverlay.core.transcript import Action

MAX_RESULT_LINE = 300
_AROUND = "()<>\"'“”.,;:!?"
_SCHEME = re.compile(r"^https?://", re.I)


class AddressBook:
    """Remembers the real address behind each one that it has cleaned."""

    def __init__(self) -> None:
        self._real: dict[str, str] = {}

    def clean(self, text: str) -> str:
        """The text with each address in it cleaned."""
        return re.sub(r"\S+", lambda word: self._clean_word(word[0]), text)

    async def call(self, tools: Sequence[Tool], name: str, args: dict[str, Any]) -> tuple[ToolResult, Action]:
        """Run a tool on the real address. Returns what the model is told, and what the transcript keeps."""
        result = await call(tools, name, self._restore(args))
        outcome, newline, rest = result.text.partition("\n")
        outcome = self.clean(outcome)
        action = Action(name, redact_values(args), result.ok, one_line(redact(outcome), MAX_RESULT_LINE))
        return replace(result, text=outcome + newline + rest), action

    def _restore(self, args: dict[str, Any]) -> dict[str, Any]:
        """A tool's arguments with the real `url`. Only a whole address is restored, so none can be sent elsewhere."""
        url = args.get("url")
        real = isinstance(url, str) and self._real.get(_SCHEME.sub("", url))
        return args | {"url": real} if real else args

    def _clean_word(self, word: str) -> str:
        address = word.strip(_AROUND)
        if ("/" not in address and "?" not in address) or (cleaned := redact(address)) == address:
            return word
        self._real[_SCHEME.sub("", cleaned)] = address
        return word.replace(address, cleaned)


def redact_values(value: Any) -> Any:
    """A JSON value with every string in it redacted."""
    if isinstance(value, dict):
        return {key: redact_values(each) for key, each in value.items()}
    if isinstance(value, list):
        return [redact_values(each) for each in value]
    return redact(value) if isinstance(value, str) else value
