"""All that lies before the model in one session, and how its window is shared out."""

import asyncio
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from aioverlay.answering import memory, prompts
from aioverlay.answering.material import Material, Part
from aioverlay.answering.prompts import Prompts
from aioverlay.answering.tool_loop import REPLY_ROOM
from aioverlay.core.errors import InputError
from aioverlay.core.interfaces import Context
from aioverlay.core.transcript import Turn
from aioverlay.engines import runtime
from aioverlay.engines.chat import Abilities, ChatModel, Message

if TYPE_CHECKING:
    from aioverlay.engines.embedder import Embedder


class Desk:
    """Makes the prompts. An argument named `read` is how many passages of the documents' lead a prompt is to have."""

    def __init__(
        self,
        context: Context,
        model: ChatModel,
        abilities: Abilities,
        embedder: Callable[[], Awaitable["Embedder"]],
        window: int | None = None,
    ) -> None:
        self.context, self.model, self.abilities, self.embedder = context, model, abilities, embedder
        self.window = min(model.window, window or model.window)
        instruction, page = context.instruction, context.page
        placed = page if instruction.has_page and page and page.text in instruction.text else None
        self.documents = [each for each in context.documents if each is not placed]
        self._turns_before = len(self.earlier)
        self._turns_placed = self._turns_before if instruction.has_conversation else 0
        rules = [prompts.ABOUT_DOCUMENTS] if context.documents and abilities.declines else []
        closing = [prompts.USE_THE_TEXT] if abilities.guided and not abilities.declines else []
        self.prompts = Prompts("\n".join([*rules, instruction.text]), abilities.takes_documents, closing)
        self.fixed = self.prompts.system[: len(self.prompts.system) - len(instruction.text) + instruction.fixed]

        size = model.count(self.prompts.opening())
        if (free := self.window - size - 2 * REPLY_ROOM) < REPLY_ROOM:
            raise InputError(f"The persona is {size} tokens long, too long for a model that takes {self.window}.")
        self.room = free * 2 // 3  # for a text that is read alone
        self.piece = min(abilities.piece, self.room // 2)  # of a long one, with room for a reply as long
        if not abilities.guided:
            free -= min(model.count([], context.tools), free // 2)
        self._budget = min(abilities.documents, free * 2 // 3)
        self._memory = min(abilities.memory, free // 5) if context.documents else min(abilities.documents, free // 2)
        self.material = Material(self.documents, self.tokens, self._budget, labelled=abilities.guided)
        selected = memory.clipped(page.selection, self.tokens, free // 10) if page and page.selection else ""
        self._selection = [Part("the user's selection", selected)] if selected else []
        # How far the model reads unasked. A script's prompts have just that much, so that they never depend on timing.
        self.goal = self.material.lead_length if context.interactive else self.material.essential

    @property
    def earlier(self) -> list[Turn]:
        """The transcript without the turn that is being answered."""
        turns = self.context.transcript.turns
        return turns[:-1] if turns and turns[-1].role == "user" else turns

    @property
    def read(self) -> int:
        """How many passages of the lead a prompt can have without a wait: those in the model's cache now."""
        if not self.context.interactive:
            return self.goal
        opening = self.opening(self.goal)
        if (cached := self.model.cached(opening)) == self.model.count(opening):
            return self.goal
        return bisect_right(range(1, self.goal), cached, key=lambda read: self.model.count(self.opening(read)))

    def tokens(self, text: str) -> int:
        return self.model.count([prompts.user(text)]) - self.model.count([prompts.user("")])

    def opening(self, read: int) -> list[Message]:
        return self.prompts.opening([*self.material.lead(read), *self._selection])

    def history(self, playing: str = "") -> list[Message]:
        turns = [*self.context.transcript.turns, Turn("assistant", playing)] if playing else self.earlier
        return memory.history(turns[self._turns_placed :], self.tokens, self._memory, words_only=self.abilities.guided)

    def is_long_unread(self, read: int) -> bool:
        """Whether the rest of the main content takes longer to read than an excerpt for each turn so far would.

        So somebody who asks without a break soon waits once for the rest, and not again and again for excerpts.
        """
        unread = self.material.index.passages[read : self.material.essential]
        turns = 1 + max(0, len(self.earlier) - self._turns_before) // 2
        return self.tokens("".join(passage.text for passage in unread)) > turns * self.abilities.quick_excerpt

    async def excerpt(self, query: str, read: int) -> list[Part]:
        index = self.material.index
        only_clutter_is_left = self.material.fits and read >= index.main
        if only_clutter_is_left and not any(at >= read for at in index.keywords.best(query, 2)):
            return []
        wanted = self.abilities.quick_excerpt if self.context.interactive else self.abilities.excerpt
        # Words alone find what a served model may need of the clutter, so a page that fits costs it no download.
        embedder = await self.embedder() if self.abilities.guided or not self.material.fits else None
        ranked = await runtime.run(index.ranked, query, embedder)
        room = min(wanted, self._budget * 2 // 3 if not self.material.fits else self._budget // 6)
        return self.material.excerpt(ranked, read, room)

    async def skim(self, request: str, read: int) -> list[Part]:
        """The passages that together cover most of a long input, after any that the request names."""
        index = self.material.index
        covering = await asyncio.to_thread(lambda: index.keywords.covering(index.main))
        named = [at for at in index.keywords.best(request, 2) if at < index.main]
        return self.material.excerpt([*named, *covering], read, min(self.abilities.excerpt, self._budget * 2 // 3))

    def messages(self, request: str, read: int, parts: Sequence[Part] = ()) -> list[Message]:
        """The whole prompt for a request. The conversation gives way to a request that is very long."""
        opening, turn = self.opening(read), self.prompts.turn(request, parts)
        pictured = [page for page in self.context.documents if self.model.vision or not page.images_optional]
        if images := [image for page in pictured for image in page.images]:
            turn[-1]["images"] = images
        room = self.window - REPLY_ROOM
        for messages in ([*opening, *self.history(), *turn], [*opening, *turn]):
            if (size := self.model.count(messages)) <= room:
                return messages
        raise InputError(f"That is {size} tokens, and the model takes {room}. Give long text as the page, with --page.")
