"""Puts a streamed chat completion together from its server-sent events."""

import json
import secrets
from dataclasses import replace
from typing import Any

from aioverlay.engines.chat import ToolCall
from aioverlay.engines.served.errors import reason


class Reply:
    """The state of one streamed reply. It does no I/O: feed it lines, and it returns their text."""

    def __init__(self) -> None:
        self.calls: list[ToolCall] = []
        self.refusal = ""
        self.error = ""
        self.finish_reason = ""
        self.began = False
        self.done = False
        self.thinks_apart = False  # The server sends thinking in a field of its own.
        self.progress = 0  # Characters of text, thinking and calls. Keep-alives add none.
        self._latest: dict[int, int] = {}

    def feed(self, line: str) -> str:
        """Raises ValueError if the line is an event of some other protocol."""
        kind, _, data = line.partition(":")
        if kind not in ("data", "error") or not (data := data.strip()):
            return ""
        self.began = True
        if data == "[DONE]":
            self.done = True
            return ""
        try:
            chunk = json.loads(data)
            if kind == "error" or chunk.get("error"):
                self.error, self.done = reason(data), True
                return ""
            return "".join(map(self._choice, chunk.get("choices") or []))
        except (AttributeError, TypeError, RecursionError) as error:
            raise ValueError(data) from error

    def _choice(self, choice: dict[str, Any]) -> str:
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or {}
        text, thinking = delta.get("content") or "", delta.get("reasoning_content") or delta.get("reasoning") or ""
        if not isinstance(text, str):
            parts = text
            text = "".join(part.get("text") or "" for part in parts if part.get("type") == "text")
            thinking = "".join(str(part) for part in parts if part.get("type") != "text")
        refusal = delta.get("refusal") or ""
        self.refusal += refusal
        self.thinks_apart |= bool(thinking)
        self.progress += len(text) + len(thinking) + len(refusal)
        for fragment in delta.get("tool_calls") or []:
            self._add_to_call(fragment)
        return text

    def _add_to_call(self, fragment: dict[str, Any]) -> None:
        """A fragment continues the latest call of its index, unless it has another id: some servers number all 0."""
        index, id, function = fragment.get("index") or 0, fragment.get("id"), fragment.get("function") or {}
        if index not in self._latest or (id and id != self.calls[self._latest[index]].id):
            self._latest[index] = len(self.calls)
            self.calls.append(ToolCall("", "", id or secrets.token_hex(5)[:9]))  # Mistral takes ids of this length.
        call = self.calls[self._latest[index]]
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        extra = {key: value for key, value in fragment.items() if value and key not in _CALL_FIELDS}
        self.calls[self._latest[index]] = replace(
            call,
            name=call.name or str(function.get("name") or ""),
            arguments=call.arguments + arguments,
            extra=call.extra | extra,
        )
        self.progress += len(arguments)


_CALL_FIELDS = ("index", "id", "type", "function")
