"""Ears and voice on this machine, with a language model here or behind a server."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from aioverlay.backends.limits import CONTEXT_CHARS
from aioverlay.core.interfaces import ApiSession, Context
from aioverlay.engines.chat import Abilities, Sampling
from aioverlay.models import catalog, loading
from aioverlay.models.catalog import Model

if TYPE_CHECKING:
    from aioverlay.answering.answerer import Answerer
    from aioverlay.engines.llm import LocalModel
    from aioverlay.engines.served import ServedModel
    from aioverlay.engines.stt import Whisper
    from aioverlay.engines.tts import Voice
    from aioverlay.engines.vad import VoiceDetector

ON_DEVICE = Abilities(documents=3200, excerpt=900, quick_excerpt=350, piece=600, memory=300, reply=4096, guided=True)
SERVED = Abilities(
    documents=20_000, excerpt=8000, quick_excerpt=4000, piece=3000, memory=20_000, reply=8192, guided=False
)


def abilities_of(weights: Model, model: "LocalModel") -> Abilities:
    return replace(ON_DEVICE, takes_documents=model.takes_documents, declines=weights.declines)


class LocalBackend:
    """With `endpoint`, `model` names one on that OpenAI-compatible server. `window` is its size in tokens.

    With `read_all`, a summary of a long input waits until all of it has been read.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        endpoint: str | None = None,
        api_key: str | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
        window: int | None = None,
        read_all: bool = False,
    ) -> None:
        self.name, self.remote = ("openai", True) if endpoint else ("local", False)
        self.context_chars = CONTEXT_CHARS[self.name]
        self._weights = None if endpoint else catalog.language_model(model)
        self.model = self._weights.name if self._weights else model or ""
        self._endpoint, self._api_key = endpoint or "", api_key
        self._server: ServedModel | None = None
        self._sampling, self._window, self._read_all = Sampling(temperature, top_k), window, read_all

    async def prepare(self, *, hears: bool, speaks: bool, voice: str | None = None, loads: bool = True) -> None:
        """Fetch and load, side by side, the models that are known to be needed. Any other is when it first is."""
        weights = self._weights
        wanted: list[tuple[bool, Sequence[Model], Callable[[], Awaitable[object]]]] = [
            (True, [weights], lambda: self._on_device(weights))
            if weights
            else (True, [], lambda: self._served(spoken=speaks)),
            (hears, [catalog.WHISPER], self.whisper),
            (speaks, [catalog.voice(voice)] if speaks else [], lambda: self.voice(voice)),
            (not self.remote, [catalog.EMBEDDER], loading.load_embedder),
        ]
        await loading.ensure([model for needed, models, _ in wanted if needed for model in models])
        await asyncio.gather(*(load() for needed, _, load in wanted if needed and loads))

    def session(self, context: Context) -> ApiSession:
        from aioverlay.backends.cascade.session import LocalSession

        return LocalSession(self, context)

    def voice_detector(self) -> "VoiceDetector":
        from aioverlay.engines.vad import VoiceDetector

        return VoiceDetector()

    async def whisper(self) -> "Whisper":
        from aioverlay.engines.stt import Whisper

        return await loading.load(catalog.WHISPER, Whisper)

    async def voice(self, name: str | None) -> "Voice":
        from aioverlay.engines.tts import Voice

        return await loading.load(catalog.voice(name), Voice)

    async def answerer(self, context: Context) -> "Answerer":
        from aioverlay.answering.answerer import Answerer
        from aioverlay.answering.desk import Desk

        local = await self._on_device(self._weights) if self._weights else None
        model = local or await self._served(spoken=context.speak)
        abilities = abilities_of(self._weights, local) if self._weights and local else SERVED
        abilities = replace(abilities, reads_all=self._read_all)
        desk = await asyncio.to_thread(Desk, context, model, abilities, loading.load_embedder, self._window)
        answerer = Answerer(desk, self._sampling, local)
        await answerer.open()
        return answerer

    async def _on_device(self, weights: Model) -> "LocalModel":
        return await loading.load_language_model(weights)

    async def _served(self, *, spoken: bool) -> "ServedModel":
        from aioverlay.engines.served import ServedModel

        self._server = self._server or await ServedModel.connect(
            self._endpoint, self.model, self._api_key, window=self._window, spoken=spoken
        )
        self.model = self._server.name
        return self._server
