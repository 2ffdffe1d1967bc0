"""A Live model's settings, and how its family departs from the current protocol."""

from dataclasses import dataclass

from aioverlay.backends.gemini.codec import Json


@dataclass(frozen=True)
class Dialect:
    """What a family of models takes. The service has no way to ask, so `_DIALECTS` lists it by name."""

    seeds_history: bool = True  # It takes earlier turns as a connection opens.
    types_as_content: bool = True  # It takes a typed turn as `clientContent`, and not only as realtime text.
    thinks: bool = False  # It reasons in the background, and may go on after `generationComplete`.


_DIALECTS = {
    "-2.5-": Dialect(seeds_history=False),
    "-3.1-": Dialect(types_as_content=False),
    "extended-thinking": Dialect(thinks=True),
}


@dataclass(frozen=True)
class ModelSettings:
    """The model that the user chose, with their sampling."""

    name: str
    temperature: float | None = None
    top_k: int | None = None

    @property
    def dialect(self) -> Dialect:
        return next((dialect for mark, dialect in _DIALECTS.items() if mark in self.name), Dialect())

    def setup(self, voice: str | None) -> Json:
        generation = {
            "responseModalities": ["AUDIO"],  # No conversational model answers in text.
            "temperature": self.temperature,
            "topK": self.top_k,
            "speechConfig": {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": voice}}} if voice else None,
            "thinkingConfig": {"thinkingLevel": "LOW"} if self.dialect.thinks else None,
        }
        given = {key: value for key, value in generation.items() if value is not None}
        return {"model": f"models/{self.name}", "generationConfig": given}
