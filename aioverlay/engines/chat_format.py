"""Turns messages into tokens, in the way that a model's family was trained to see them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer

from aioverlay.core.text import printable
from aioverlay.core.tools import Tool
from aioverlay.engines.chat import Message


@dataclass(frozen=True)
class Family:
    """What a chat template does not reveal by being rendered: the roles for tools and documents, and a call's marks."""

    call: tuple[str, str]  # around the JSON list of calls
    tools_role: str
    result_role: str
    document_role: str = ""  # with {} for the document's name, as JSON


FAMILIES = {
    "granite": Family(("<|tool_call|>", ""), "available_tools", "tool", 'document {{"document_id": {}}}'),
    "llama": Family(("<tool_call>", "</tool_call>"), "system", "user"),
}
TOOLS_RULE = (
    "You have the tools below. Whenever one of them can do what the user asks, or can get the facts, reply only with ",
    " and a JSON list with the call.",
)


class ChatFormat:
    """A converted model's tokenizer and framing. Text stays text: whatever it spells, it is never a control token."""

    def __init__(self, folder: Path, family: str) -> None:
        self.family = FAMILIES[family]
        self.tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self.encode = lru_cache(1024)(self._encode)
        self._frames = json.loads((folder / "framing.json").read_bytes())
        self.stop = self._control(self._frames["stop"])[0]
        self.call_opening = self._control(self.family.call[0])
        self.controls = [id for id, token in self.tokenizer.added_tokens.items() if token.special and id != self.stop]

    def prompt(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> list[int]:
        """The tokens that the assistant's next message follows."""
        return self.ids(messages, tools) + self.head("assistant")

    def ids(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> list[int]:
        """Tools come just before the user's last message, so that offering them keeps what is cached before it."""
        parts = [self._message(message) for message in messages]
        if tools:
            last = max((at for at, message in enumerate(messages) if message["role"] == "user"), default=0)
            parts.insert(last, self._declared(tools))
        return [token for part in parts for token in part]

    def head(self, role: str) -> list[int]:
        if role in ("system", "user", "assistant"):
            return self._control(self._frames[role][0])
        before, _, after = self._frames["user"][0].partition("user")
        return self._control(before) + self.encode(role) + self._control(after)

    def _framed(self, role: str, body: list[int], *, first: bool = True) -> list[int]:
        """Only the first system message has the start-of-text token that some templates put in its head."""
        head = self.head(role if first or role != "system" else "user")
        return head + body + self._control(self._frames.get(role, self._frames["user"])[1])

    def _message(self, message: Message) -> list[int]:
        role, body = message["role"], self.encode(message["content"])
        if role == "document":
            name = json.dumps(message["name"], ensure_ascii=False)
            return self._framed(self.family.document_role.format(name), self.encode("\n") + body)
        if calls := message.get("calls"):
            listed = ", ".join(f'{{"name": {json.dumps(call.name)}, "arguments": {call.arguments}}}' for call in calls)
            body = body + self.call_opening + self.encode(f"[{listed}]") + self._control(self.family.call[1])
        return self._framed(self.family.result_role if role == "tool" else role, body)

    def _declared(self, tools: Sequence[Tool]) -> list[int]:
        rule = self.encode(TOOLS_RULE[0]) + self.call_opening + self.encode(TOOLS_RULE[1])
        listed = [{"name": tool.name, "description": tool.description, "parameters": tool.parameters} for tool in tools]
        declarations = self.encode(json.dumps(listed, ensure_ascii=False))
        if self.family.tools_role == "system":
            return self._framed("system", rule + self.encode("\n") + declarations, first=False)
        return self._framed("system", rule) + self._framed(self.family.tools_role, declarations)

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(printable(text), add_special_tokens=False, encode_special_tokens=True).ids

    def _control(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids
