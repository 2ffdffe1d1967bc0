"""The on-device voices: one for each language, fetched when it is first needed."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.sound import Audio, Speech
from aioverlay.language import languages
from aioverlay.language.languages import ENGLISH
from aioverlay.models import catalog, store
from aioverlay.models.catalog import Model

if TYPE_CHECKING:
    from aioverlay.engines.tts import Voice

_missing: set[Model] = set()  # A download that failed is not tried again at every reply.


class Voices:
    """`name` is the user's own choice of a Piper voice. `notify` is told when a language has to go without one."""

    def __init__(self, speech: Speech, name: str | None, notify: Callable[[str], None]) -> None:
        self.speech, self._name, self._notify = speech, name, notify
        self._loaded: dict[Model, Voice] = {}

    def model(self, language: str) -> Model:
        """The named voice speaks its own language. If that is neither English nor a chosen one, it speaks them all."""
        if self._name:
            own = (model := catalog.voice(self._name)).name.partition("_")[0]
            if own == language or own not in (*self.speech.languages, ENGLISH):
                return model
        return catalog.voice(languages.get(language).voice)

    async def load(self, language: str) -> "Voice":
        """Raises AioverlayError if the voice cannot be had."""
        from aioverlay.engines.tts import Voice
        from aioverlay.models import loading

        if (model := self.model(language)) not in self._loaded:
            self._loaded[model] = await loading.load(model, Voice)
        return self._loaded[model]

    async def get(self, language: str) -> "Voice | None":
        """None if the voice cannot be had."""
        if (model := self.model(language)) not in _missing:
            try:
                return await self.load(language)
            except AioverlayError as error:
                _missing.add(model)
                self._notify(f"{languages.get(language).name} is shown as text, since its voice is missing: {error}")
        return None

    async def speak(self, text: str, language: str, pause: float) -> Audio | None:
        voice, rate = await self.get(language), self.speech.rate
        return await voice.speak(text, pause=pause / rate, speed=rate) if voice else None


def is_installed(name: str | None) -> bool:
    """Whether this is the name of a Piper voice on this machine. A service's own voices are not."""
    with suppress(InputError):
        return bool(name) and store.is_installed(catalog.voice(name))
    return False
