"""What a session remembers: pinned messages, then the latest exchanges that fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from aioverlay.engines.chat import Message


@dataclass(frozen=True)
class Entry:
    """Messages that stay or go together."""

    messages: tuple[Message, ...] = ()
    tokens: int = 0


@dataclass(frozen=True)
class Window:
    size: int
    pinned: Entry = Entry()
    exchanges: tuple[Entry, ...] = ()
    slack: int = 0  # freed beyond what is needed, so that evictions come seldom

    @property
    def used(self) -> int:
        return self.pinned.tokens + sum(entry.tokens for entry in self.exchanges)

    @property
    def messages(self) -> list[Message]:
        return [message for entry in (self.pinned, *self.exchanges) for message in entry.messages]

    def with_room_for(self, tokens: int) -> "Window":
        excess, kept = self.used + tokens - self.size, list(self.exchanges)
        if excess > 0:
            while kept and excess > (-self.slack if len(kept) > 1 else 0):
                excess -= kept.pop(0).tokens
        return replace(self, exchanges=tuple(kept))

    def plus(self, entry: Entry) -> "Window":
        return replace(self, exchanges=(*self.exchanges, entry)).with_room_for(0)


Prompt = str | Sequence[Message]


def as_messages(prompt: Prompt) -> list[Message]:
    if isinstance(prompt, str):
        return [{"role": "user", "content": prompt}]
    if not isinstance(prompt, Sequence) or not all(
        isinstance(message, dict)
        and message.get("role") in ("system", "user", "assistant")
        and isinstance(message.get("content"), str)
        for message in prompt
    ):
        raise TypeError('A prompt is a string, or a list of {"role": "system" | "user" | "assistant", "content": str}.')
    return [{"role": message["role"], "content": message["content"]} for message in cast("Sequence[Message]", prompt)]


def check_system_is_first(messages: Sequence[Message], *, at_start: bool) -> None:
    if any(message["role"] == "system" for message in messages[int(at_start) :]):
        raise TypeError("A system message must be the very first that a session is given.")
