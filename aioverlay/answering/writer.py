"""Puts prompts to the session's model."""

import math
from collections.abc import AsyncGenerator, Callable, Sequence
from typing import TYPE_CHECKING, Any

from aioverlay.answering import honesty, prompts, tool_loop
from aioverlay.answering.desk import Desk
from aioverlay.answering.material import Part
from aioverlay.answering.tidy import tidied
from aioverlay.answering.whole import WholeReader
from aioverlay.core.events import Notice
from aioverlay.core.reports import Report
from aioverlay.engines.chat import ChatModel, Message, Sampling

if TYPE_CHECKING:
    from aioverlay.engines.llm import LocalModel

Pieces = AsyncGenerator[str]
Reporter = Callable[[Report], None]
CHOICE_TOKENS = 1024


class Writer:
    """`local` is the desk's model again, if its cache and states are within reach."""

    def __init__(self, desk: Desk, sampling: Sampling, local: "LocalModel | None") -> None:
        self.desk, self.local, self._sampling = desk, local, sampling
        self._probe = honesty.probe_for(local.name) if local else None
        self.last_prompt: Sequence[Message] = ()

    @property
    def aside(self) -> ChatModel:
        """The model, for a short prompt that must not take the page's place in its cache."""
        return self.local.scratch if self.local else self.desk.model

    @property
    def chooser(self) -> ChatModel:
        """The model, with a third cache that keeps a menu of tools or columns between turns."""
        return self.local.scratch.scratch if self.local else self.desk.model

    def reply(self, messages: Sequence[Message], model: ChatModel | None = None, **options: Any) -> Pieces:
        """Words for the user, with the sampling that they chose."""
        self.last_prompt = messages
        pieces = tool_loop.reply(
            model or self.desk.model, messages, self._sampling, max_tokens=self.desk.abilities.reply, **options
        )
        if self.local:
            return tidied(pieces, "\n".join(message["content"] for message in messages))
        return pieces

    async def choice(self, model: ChatModel, messages: Sequence[Message], schema: dict[str, Any]) -> str:
        """JSON for the program, such as a tool's arguments."""
        self.last_prompt = messages
        pieces = tool_loop.reply(model, messages, Sampling(), max_tokens=CHOICE_TOKENS, schema=schema)
        return "".join([piece async for piece in pieces])

    async def absence(self, messages: Sequence[Message], local: "LocalModel | None" = None) -> float:
        """The probe's score. A model that has no probe is left to decline in its own words."""
        if not ((local := local or self.local) and self._probe) or messages[-1].get("images"):
            return -math.inf
        self.last_prompt = messages
        return self._probe.score(await local.hidden_states(messages))

    def reader(self, report: Reporter) -> WholeReader:
        return WholeReader(
            lambda request, part: self.reply(self.alone(request, part)),
            self.desk.tokens,
            lambda note: report(Notice(note)),
        )

    def alone(self, request: str, part: Part) -> list[Message]:
        """A prompt about one text, without the documents or the conversation."""
        return [*self.desk.prompts.opening([part]), prompts.user(request)]


async def once(text: str) -> Pieces:
    yield text
