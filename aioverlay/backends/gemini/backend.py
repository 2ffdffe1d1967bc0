"""The Backend: the settings that all of a conversation's sessions share."""

from collections.abc import Callable

from aioverlay.backends.gemini import codec
from aioverlay.backends.gemini.documents import MAX_CHARS
from aioverlay.backends.gemini.model import ModelSettings
from aioverlay.backends.gemini.service import Service, Timing
from aioverlay.backends.gemini.session import GeminiSession
from aioverlay.core.interfaces import ApiSession, Context
from aioverlay.core.sound import Audio, Frame

DEFAULT_MODEL = "gemini-3.8-live"


class GeminiBackend:
    """Google's Gemini Live, which hears, answers and speaks in one model.

    Raises InputError for a key or an endpoint that cannot be used. Only an `endpoint` can do without a key.
    """

    name = "gemini"
    remote = True
    context_chars = MAX_CHARS

    def __init__(
        self,
        api_key: str | None,
        *,
        model: str | None = None,
        endpoint: str | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
        timing: Timing | None = None,
    ) -> None:
        self.model = (model or DEFAULT_MODEL).removeprefix("models/")
        self._model = ModelSettings(self.model, temperature, top_k)
        timing = timing or (Timing(reply=120) if self._model.dialect.thinks else Timing())
        self._service = Service(api_key, endpoint, self.model, timing)

    async def prepare(self, *, voice: str | None = None, **_: bool) -> None:
        """Try a new voice on a connection of its own, since a session that is refused ends the conversation."""
        if voice and self._service.reached:
            async with self._service.connect(codec.encode({"setup": self._model.setup(voice)})):
                pass

    def session(self, context: Context) -> ApiSession:
        return GeminiSession(context, self._service, self._model)

    def voice_detector(self) -> Callable[[Audio], list[Frame]]:
        from aioverlay.engines.vad import VoiceDetector

        return VoiceDetector()
