"""What a connection is told before any input: the setup, and the conversation so far."""

from collections.abc import Sequence

from aioverlay.backends.gemini import codec, documents, result
from aioverlay.backends.gemini.codec import Json, Part
from aioverlay.backends.gemini.functions import Function
from aioverlay.backends.gemini.model import ModelSettings
from aioverlay.core.interfaces import Context
from aioverlay.core.text import one_line
from aioverlay.core.transcript import Transcript, Turn

HISTORY_CHARS = 100_000
WINDOW_TOKENS = 131_072


class Briefing:
    """Makes the first frames of each of a session's connections."""

    def __init__(self, context: Context, model: ModelSettings) -> None:
        self._context, self._model = context, model
        self._told = len(context.transcript.turns) if context.instruction.has_conversation else 0
        self.result = result.ResultFunction(context.schema) if context.schema is not None else None
        self.functions = {tool.name: Function(tool.name, tool.description, tool.parameters) for tool in context.tools}
        self.documents = documents.fitted(context)
        # Whether the service finds the ends of spoken turns. Realtime text is known to work only if it does.
        self.detects_turns = context.live or not model.dialect.types_as_content
        rule = self.result.rule if self.result else ""
        self._instruction = [text for text in (context.instruction.text, *self.documents.texts, rule) if text]

    def frames(self, handle: str, turns: list[Turn], attachments: Sequence[Part]) -> list[bytes]:
        """The setup, and then the history, which ends with `attachments`. A resumed session has its history already."""
        if handle:
            return [codec.encode({"setup": self._setup(self._instruction) | {"sessionResumption": {"handle": handle}}})]
        history, seeds = self._history(turns), self._model.dialect.seeds_history
        # The other way to give an older model its history is an open turn, after which it may not answer sound.
        recap = [f"The conversation so far:\n{_script(history)}"] if history and not seeds else []
        setup: Json = self._setup([*self._instruction, *recap]) | {"sessionResumption": {}}
        seeded: list[tuple[str, Sequence[Part]]] = [(role, [text]) for role, text in history if seeds]
        if attachments:
            seeded.append(("user", attachments))
        if seeded and seeds:
            setup["historyConfig"] = {"initialHistoryInClientContent": True}
        return [codec.encode({"setup": setup}), *([codec.content(seeded, complete=seeds)] if seeded else [])]

    def describe(self) -> str:
        tools = [f"Tool {one['name']}: {one['description']}" for one in self._declarations()]
        images = [part for part in self.documents.images if isinstance(part, str)]
        history = _script(self._history(self._context.transcript.turns))
        return "\n\n".join(filter(None, [*self._instruction, "\n".join(tools), "\n".join(images), history]))

    def _setup(self, instruction: list[str]) -> Json:
        setup: Json = self._model.setup(self._context.voice) | {
            "inputAudioTranscription": {},
            "outputAudioTranscription": {},
            "contextWindowCompression": {"slidingWindow": {}},
        }
        if instruction:
            setup["systemInstruction"] = {"parts": [{"text": text} for text in instruction]}
        if declarations := self._declarations():
            setup["tools"] = [{"functionDeclarations": declarations}]
        if not self.detects_turns:
            setup["realtimeInputConfig"] = {"automaticActivityDetection": {"disabled": True}}
        return setup

    def _declarations(self) -> list[Json]:
        functions = [*self.functions.values(), *filter(None, [self.result])]
        behavior = "NON_BLOCKING" if self._model.dialect.thinks else "BLOCKING"
        return [function.declaration | {"behavior": behavior} for function in functions]

    def _history(self, turns: list[Turn]) -> list[tuple[str, str]]:
        here = self._context.page.visit if self._context.page else None
        history = []
        for turn in Transcript(turns[self._told :]).latest(HISTORY_CHARS):
            text = turn.marked_text
            if turn.role == "user" and turn.page and turn.page != here:
                text = f'[on the page "{turn.page.title}", {one_line(turn.page.url, 300)}] {text}'
            if text.strip():
                history.append(("user" if turn.role == "user" else "model", text))
        return history


def _script(history: list[tuple[str, str]]) -> str:
    return "\n".join(f"{role.title()}: {text}" for role, text in history)
