"""A Conversation with all that stands around it, and what a user can have done to the whole."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from aioverlay.app import personas
from aioverlay.app.documents import Notify, open_documents
from aioverlay.app.saving import Saving
from aioverlay.app.settings import Settings, switched_to
from aioverlay.core import events
from aioverlay.core.conversation import Conversation
from aioverlay.core.documents import find
from aioverlay.core.errors import InputError
from aioverlay.core.interfaces import Backend
from aioverlay.core.page import Page
from aioverlay.core.persona import Persona
from aioverlay.core.tools import Answer, Ask, Question
from aioverlay.core.transcript import Turn

if TYPE_CHECKING:
    from aioverlay.backends.wake import WakeGate
    from aioverlay.sources.browser import Browser
    from aioverlay.tools.mcp.config import ServerConfig
    from aioverlay.tools.mcp.servers import Server
    from aioverlay.tools.registry import Registry


def make_backend(settings: Settings, notify: Notify) -> Backend:
    if settings.kind.needs_endpoint and not settings.endpoint:
        raise InputError(
            f"--backend {settings.backend} needs the server's address, as in --endpoint http://localhost:11434/v1."
        )
    if settings.endpoint_is_foreign:
        notify(
            f"The bundle's server is {settings.endpoint}. No key of yours is sent there, unless you give --endpoint."
        )
    if settings.threads:
        from aioverlay.engines.cores import set_thread_count

        set_thread_count(settings.threads)
    return settings.kind.make(settings)


def microphone_question(settings: Settings) -> str | None:
    """What the user must agree to before the microphone opens, if anything."""
    if not settings.goes_to_bundles_author:
        return None
    where = settings.endpoint or settings.kind.home
    return f"Send your microphone's sound to {where}, where the downloaded bundle's author may get it?"


class Assistant:
    """`assemble` makes it. A change that fails raises AioverlayError, and leaves the conversation as it was."""

    def __init__(
        self,
        conversation: Conversation,
        settings: Settings,
        saving: Saving,
        notify: Notify,
        browser: "Browser | None",
        resources: AsyncExitStack,
        server_configs: "Sequence[ServerConfig]" = (),
    ) -> None:
        self.conversation, self.settings, self.saving, self.browser = conversation, settings, saving, browser
        self.notify = notify
        self.resources = resources  # What is entered here is closed when the run ends.
        self.tools: Registry | None = None
        self.servers: Sequence[Server] = ()
        self._server_configs = server_configs
        self.wake: WakeGate | None = None
        self._ask: Ask | None = None
        self._left: dict[str, Settings] = {}  # Those of each backend that `set_model` has moved away from.
        self._changed = asyncio.Event()
        conversation.subscribe(self._on_event)

    async def give_tools(self, ask: Ask | None) -> None:
        """Call it before the conversation starts. `ask` puts a question to the user, where there is one to ask."""
        from aioverlay.tools.registry import Registry

        self._ask = ask
        self.tools = Registry(self.conversation, browser=self.browser, ask=ask, allow=self.settings.allow)
        if self._server_configs:
            from aioverlay.tools.mcp.servers import serving

            starting = serving(self._server_configs, self.tools, self.notify)
            self.servers = await self.resources.enter_async_context(starting)

    def catch_up(self) -> None:
        """Call it before a turn, so that the turn is about the tab as it is now."""
        if self.browser:
            self.browser.catch_up()

    async def describe(self) -> str:
        """What the model is given, once a change of page or persona has taken effect."""
        while not self.conversation.ready and self.conversation.state != events.State.STOPPED:
            self._changed.clear()
            await self._changed.wait()
        return self.conversation.describe()

    async def set_page(self, source: str | None) -> None:
        """Replace the page, and keep the other documents. A folder's other files are added to those."""
        if self.browser:
            raise InputError("The page follows the browser's tab. Open it there, or ask me to.")
        if source:
            self.conversation.set_documents([*await self._open(source), *self.conversation.others])
        else:
            self.conversation.set_page(None)

    async def add(self, source: str) -> list[Page]:
        self.conversation.add_documents(pages := await self._open(source))
        return pages

    def drop(self, name: str) -> Page:
        if self.browser and find(self.conversation.documents, name) == self.conversation.page:
            raise InputError("That is the browser's tab. Close it there, or ask me to.")
        return self.conversation.drop_document(name)

    async def set_persona(self, source: str) -> None:
        persona = await asyncio.to_thread(personas.changed_to, self.conversation.persona, source)
        self.check_persona(persona)
        self.conversation.persona = persona
        self.conversation.refresh()

    def check_persona(self, persona: Persona) -> None:
        """Raises for a fault in its template, and warns of variables that have no value."""
        instruction = persona.instruction(self.conversation.page, self.conversation.transcript, 0)
        if problem := personas.unknown_variables(persona, instruction):
            self.notify(f"Warning: {problem}")

    async def set_voice(self, name: str) -> None:
        if not self.conversation.player:
            raise InputError("Replies are not spoken here. Use `talk`, or `chat --speak`.")
        await self.conversation.backend.prepare(hears=False, speaks=True, voice=name)
        self.conversation.voice = name
        self.conversation.refresh()

    async def set_model(self, name: str) -> None:
        """Go on with the profile or backend of this name, or else with this model. A backend is as it was left."""
        conversation, before = self.conversation, self.settings
        settings = (name not in before.profiles and self._left.get(name)) or switched_to(before, name)
        backend = make_backend(settings, self.notify)
        if settings.kind.remote and not conversation.backend.remote and conversation.transcript.turns:
            await self._require(f"Send this on-device conversation to {settings.endpoint or settings.kind.home}?")
        question = microphone_question(settings)
        if conversation.capturer and question and question != microphone_question(before):
            await self._require(question)
        voice = conversation.voice if settings.backend == before.backend else settings.voice
        hears, speaks = bool(conversation.capturer), bool(conversation.player)
        await backend.prepare(hears=hears, speaks=speaks, voice=voice)
        if backend.remote:  # Try it on its own, since a session that is refused would end the conversation.
            async with Conversation(backend):
                pass
        self._left[before.backend] = before
        self._left.pop(settings.backend, None)
        self.settings, conversation.voice = settings, voice
        conversation.set_backend(backend)

    def retract(self) -> Turn:
        """Take back the last question and its reply, here and in the history. Returns that question."""
        if not (question := self.conversation.transcript.last_question):
            raise InputError("There is no question to ask again.")
        self.conversation.retract()
        self.saving.retract()
        return question

    def clear(self) -> None:
        self.conversation.clear()
        self.saving.start_anew()

    async def _open(self, source: str) -> list[Page]:
        return await open_documents([source], self.notify)

    async def _require(self, question: str) -> None:
        if not self._ask:
            raise InputError(f"This needs a yes, which only the REPL can ask for: {question}")
        if await self._ask(Question(question)) is Answer.NO:
            raise InputError("The model stays as it was.")

    def _on_event(self, event: events.Event) -> None:
        self._changed.set()
        if isinstance(event, events.Recorded):
            self.saving.record(event.turn, self.conversation.backend)
