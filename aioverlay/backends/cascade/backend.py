"""Ears and voice on this machine, with a language model here or behind a server."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from aioverlay.backends.limits import CONTEXT_CHARS
from aioverlay.core.interfaces import ApiSession, Context
from aioverlay.engines.chat import ChatModel, Sampling
from aioverlay.models import catalog, loading
from aioverlay.models.catalog import Model

if TYPE_CHECKING:
    from aioverlay.backends.cascade.answerer import Answerer
    from aioverlay.engines.relevance import Judges
    from aioverlay.engines.served import ServedModel
    from aioverlay.engines.stt import Whisper
    from aioverlay.engines.tts import Voice
    from aioverlay.engines.vad import VoiceDetector


class LocalBackend:
    """With `endpoint`, `model` names one on that OpenAI-compatible server. Replies are greedy unless told otherwise."""

    def __init__(
        self,
        model: str | None = None,
        *,
        endpoint: str | None = None,
        api_key: str | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
    ) -> None:
        self.name, self.remote = ("openai", True) if endpoint else ("local", False)
        self.context_chars = CONTEXT_CHARS[self.name]
        self._weights = None if endpoint else catalog.language_model(model)
        self._judging = catalog.judges(self._weights or catalog.DEFAULT)
        self.model = self._weights.name if self._weights else model or ""
        self._endpoint, self._api_key = endpoint or "", api_key
        self._served: ServedModel | None = None
        self._sampling = Sampling(float(top_k is not None) if temperature is None else temperature, top_k or 3)

    async def prepare(
        self, *, hears: bool, speaks: bool, voice: str | None = None, reads: bool = False, loads: bool = True
    ) -> None:
        """Fetch and load, side by side, the models that are known to be needed. Any other is when it first is."""
        wanted: list[tuple[bool, Sequence[Model], Callable[[], Awaitable[object]]]] = [
            (True, [self._weights] if self._weights else [], self._language_model),
            (hears, [catalog.WHISPER], self.whisper),
            (speaks, [catalog.voice(voice)] if speaks else [], lambda: self.voice(voice)),
            (reads and not self.remote, self._judging, self._judges),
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
        from aioverlay.answering.index import index_of
        from aioverlay.backends.cascade.answerer import Answerer
        from aioverlay.backends.cascade.planner import LargeModelPlanner, Planner, SmallModelPlanner

        index = await asyncio.to_thread(index_of, context.page.text if context.page else "")
        model = await self._language_model()
        planner: Planner
        if self._served:
            model = dataclasses.replace(self._served, tools=context.tools, run_tool=context.run_tool)
            planner = LargeModelPlanner(context, index, model.window, self.context_chars)
        else:
            judges = await self._judges() if context.page else None
            planner = SmallModelPlanner(context, index, judges, tiny=self._weights == catalog.SMALL)
        answerer = Answerer(context, model, planner, self._sampling)
        await answerer.open()
        return answerer

    async def _language_model(self) -> ChatModel:
        if self._weights:
            from aioverlay.engines.llm import LocalModel

            return await loading.load(self._weights, LocalModel)
        from aioverlay.engines.served import ServedModel

        self._served = self._served or await ServedModel.connect(self._endpoint, self.model, self._api_key)
        self.model = self._served.name
        return self._served

    async def _judges(self) -> "Judges":
        from aioverlay.engines.reader import Reader
        from aioverlay.engines.relevance import Embedder, Judges, Scorer, Skimmer

        embedder, ranker, skimmer, reader, checker = self._judging
        return Judges(
            *await asyncio.gather(
                loading.load(embedder, Embedder),
                loading.load(ranker, Scorer),
                loading.load(skimmer, Skimmer),
                loading.load(reader, Reader),
                loading.load(checker, Scorer),
            )
        )
