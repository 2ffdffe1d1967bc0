"""The tools that read aloud, word for word, and keep their place."""

import asyncio
import re
from contextlib import aclosing

from aioverlay.core.errors import ToolError
from aioverlay.core.events import Notice
from aioverlay.core.page import Page
from aioverlay.core.sound import FASTEST_RATE, SLOWEST_RATE
from aioverlay.core.tools import Say, Tool, ToolResult
from aioverlay.language import languages
from aioverlay.language.place import Place
from aioverlay.models.voices import Voices, is_installed
from aioverlay.tools.declare import builtin, choice, text
from aioverlay.tools.matching import best, words
from aioverlay.tools.read_out import follow, pieces, script_of
from aioverlay.tools.scope import Scope
from aioverlay.tools.translation import language_in

RATE_STEP = 1.2
# The first line is empty, as the reading itself is the reply.
READING = "\nThe user is being read the document's own words, by another voice. Say nothing."


class Narration:
    """`place` is where the latest reading has got to. It outlasts questions, and changes of page."""

    def __init__(self, scope: Scope) -> None:
        self.place: Place | None = None
        self._scope, self._speech = scope, scope.conversation.speech
        self._steps: Place | None = None  # Where the steps had got to, when something else was asked for.
        self._url = ""  # Of the document that `place` is in.

    def tools(self) -> list[Tool]:
        return [
            builtin(
                self.read_aloud,
                "Read the open page to the user word for word: the article, their selection, its steps one at a time, "
                "one step, or one section or list. Always use this when asked to read, and never recite it yourself.",
                {"part": choice("article", "selection", "steps", "step", "section")},
                optional={"name": text("The heading or list as the page words it, or the step's number in digits.")},
            ),
            builtin(
                self.control_reading,
                "Move in what read_aloud was reading: to the next or previous step or paragraph, again, past this "
                "section, or on from where it was cut; or change its speed, or stop.",
                {"action": choice("next", "back", "repeat", "skip_section", "resume", "faster", "slower", "stop")},
            ),
            builtin(self.stop_listening, "Mute the microphone, when the user asks you to stop listening."),
        ]

    async def read_aloud(self, part: str, name: str = "") -> ToolResult:
        page = self._scope.need_page()
        others = self._scope.conversation.others if part in ("section", "steps", "step") else []
        for document in (page, *others):
            if place := await asyncio.to_thread(self._find, document, part, name):
                left = self.place if self.place and self.place.stepwise else self._steps
                self._steps = left if document.url == self._url and not place.stepwise else None
                self._url = document.url
                return self._read(place)
        missing = {"article": "no_text", "selection": "no_selection", "steps": "no_steps", "step": "no_step"}
        raise ToolError(self._message(missing.get(part, "no_section")))

    async def control_reading(self, action: str) -> str | ToolResult:
        place = self.place
        if action == "stop":
            await self._follow(None)
            return self._message("stopped")
        if action in ("faster", "slower"):
            changed = self._change_rate(RATE_STEP if action == "faster" else 1 / RATE_STEP)
            if changed and place and not place.done and self._was_cut():
                return self._read(place)
            return self._message(action if changed else {"faster": "fastest", "slower": "slowest"}[action])
        if not place:
            return self._say_again() if action == "repeat" else self._fail("not_reading")
        if not getattr(place, action)() and self._steps:  # An aside, such as the ingredients, is over.
            place = self._steps
        if moved := getattr(place, action)():
            return self._read(moved)
        return self._message("last_step" if place.stepwise and action != "skip_section" else "end")

    async def stop_listening(self) -> str:
        self._scope.conversation.mute(True)
        return self._message("muted")

    def _find(self, page: Page, part: str, name: str) -> Place | None:
        if part == "step" and self.place and self.place.stepwise and page.url == self._url:
            return _step(self.place, name)
        script = script_of(page.selection if part == "selection" else page.main_text, self._speech)
        title = best(name, script.titles()) if part in ("section", "steps") else None
        section = None if title is None else script.section(title)
        if part in ("article", "selection"):
            return Place.through(script, script.whole) if script.blocks else None
        if part == "section":
            means_steps = languages.get(script.language).words.method.intersection(words(name))
            if not (means_steps and script.steps(section)):
                return Place.through(script, section) if section else None
        steps = Place(script, script.steps(section), stepwise=True)
        return _step(steps, name) if part == "step" else steps.at(0)

    def _read(self, place: Place) -> ToolResult:
        conversation, self.place = self._scope.conversation, place

        async def show(say: Say) -> None:
            every = list(place.onwards())
            say("".join(sentence for _, sentence in every), None)
            self.place = every[-1][0].finished()
            await self._follow(every[0][1])

        async def speak(say: Say) -> None:
            """Only one phrase is with the player at a time, so the place is always that of what is being heard."""
            assert conversation.player
            at, name = place, conversation.voice if is_installed(conversation.voice) else None
            voices = Voices(self._speech, name, lambda why: conversation.emit(Notice(why)))
            async with aclosing(pieces(place, voices)) as made:
                async for piece in made:
                    self.place = at = piece.place
                    say(piece.text, piece.audio)
                    if piece.audio:
                        await asyncio.gather(conversation.player.drain(), self._follow(piece.text))
            self.place = at.finished()
            if not place.stepwise:
                await self._follow(None)

        return ToolResult(READING, recital=speak if conversation.player else show)

    async def _follow(self, sentence: str | None) -> None:
        """None takes the highlight away."""
        browser = self._scope.browser
        if sentence != "" and browser and browser.tab and browser.page and same_document(browser.page.url, self._url):
            await follow(browser.tab, sentence or "")

    def _change_rate(self, factor: float) -> bool:
        before = self._speech.rate
        self._speech.rate = min(FASTEST_RATE, max(SLOWEST_RATE, before * factor))
        return self._speech.rate != before

    def _was_cut(self) -> bool:
        """Whether the user has just broken into a reply."""
        replies = [turn for turn in self._scope.conversation.transcript.turns if turn.role == "assistant"]
        return bool(replies) and replies[-1].interrupted

    def _say_again(self) -> ToolResult:
        """With nothing being read, "repeat" is about the last reply, which sets no place."""
        turns = self._scope.conversation.transcript.turns
        said = next((turn.text for turn in reversed(turns) if turn.role == "assistant" and turn.text.strip()), "")
        return ToolResult(" ".join(said.split()) or self._fail("not_reading"))

    def _fail(self, key: str) -> str:
        raise ToolError(self._message(key))

    def _message(self, key: str) -> str:
        return languages.get(language_in(self._scope.conversation)).messages[key]


def same_document(url: str, other: str) -> bool:
    """Pages change their anchors as they scroll."""
    return url.partition("#")[0] == other.partition("#")[0]


def _step(steps: Place, name: str) -> Place | None:
    """By its number, in digits or in words."""
    from aioverlay.language import numerals

    if digits := re.search(r"\d{1,4}", name):
        return steps.step(int(digits[0]))
    said, language = f" {' '.join(words(name))} ", languages.get(steps.script.language)
    for number in range(len(steps.parts), 0, -1):
        forms = (numerals.spelled(number, language, rules) for rules in (numerals.CARDINAL, language.rules["king"]))
        if any(f" {' '.join(words(form))} " in said for form in forms):
            return steps.step(number)
    return steps.at(len(steps.parts) - 1) if language.words.last.intersection(said.split()) else None
