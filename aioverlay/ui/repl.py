"""The REPL's screen: a prompt and a status bar, with the conversation above them in ordinary scrollback."""

import asyncio
import io
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition, has_completions, has_focus
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import (
    BufferControl,
    ConditionalContainer,
    Container,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.layout.processors import AfterInput, ConditionalProcessor
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar
from rich.console import Console
from rich.text import Text

from aioverlay.core import events
from aioverlay.core.conversation import Conversation
from aioverlay.core.text import one_line
from aioverlay.core.tools import Answer, Question
from aioverlay.ui.completion import Command, CommandCompleter
from aioverlay.ui.overlay import Input, Loading, Muted, Overlay, step
from aioverlay.ui.scrollback import PROMPT, Scrollback
from aioverlay.ui.status_bar import Setup, bars, status_bar

METER_SECONDS = 0.1
REDRAW_SECONDS = 0.03
ANSWERS = {"y": Answer.ONCE, "yes": Answer.ONCE, "n": Answer.NO, "no": Answer.NO}
ALWAYS = {"a": Answer.ALWAYS, "always": Answer.ALWAYS}
STYLE = Style.from_dict({"prompt": "ansicyan bold", "hint": "ansibrightblack", "question": "ansiyellow bold"})


class _Lines(io.StringIO):
    """Stands in for the terminal's streams, so that a log or a download's progress cannot write over the prompt."""

    def __init__(self, show: Callable[[str], object]) -> None:
        super().__init__()
        self._show, self._rest = show, ""

    def write(self, text: str) -> int:
        *lines, self._rest = (self._rest + text).split("\n")
        for line in lines:
            self._show(line)
        return len(text)


class Repl:
    """Call it with each event. What the user enters arrives in `lines`."""

    def __init__(
        self,
        conversation: Conversation,
        setup: Setup,
        *,
        commands: Sequence[Command],
        past: Sequence[str],
        scrub: Callable[[str], str],
        cancel: Callable[[], bool],
    ) -> None:
        """`scrub` cleans a line for the history. `cancel` stops what is going on, and says if anything was."""
        self.lines: asyncio.Queue[str] = asyncio.Queue()
        self._conversation, self._setup, self._scrub, self._cancel = conversation, setup, scrub, cancel
        self._overlay, self._lit = Overlay(), 0
        self._answer: asyncio.Future[Answer] | None = None
        self._offers_always = False
        self._one_question = asyncio.Lock()
        self._warned = False  # the last key was a Ctrl-C with nothing to stop
        terminal = sys.stdout if sys.stdout.isatty() else sys.stderr
        self._console = Console(file=terminal)
        self._scrollback = Scrollback(self._console)
        self._buffer = Buffer(
            history=InMemoryHistory(past), completer=CommandCompleter(commands), complete_while_typing=True
        )
        output = create_output(terminal)
        output.enable_cpr = False  # type: ignore[attr-defined]  # the layout needs no more rows than it fills
        self._app: Application[int] = Application(
            self._layout(),
            STYLE,
            key_bindings=self._keys(),
            erase_when_done=True,
            min_redraw_interval=REDRAW_SECONDS,
            before_render=lambda _: self._print_above(),
            input=create_input(always_prefer_tty=True),
            output=output,
        )

    def __call__(self, event: Input) -> None:
        before, self._overlay = self._overlay, step(self._overlay, event)
        if not isinstance(event, Muted | Loading):
            self._scrollback(event)
        if self._overlay != before or not isinstance(event, events.Activity | events.Usage | events.Recorded):
            self._app.invalidate()

    def show(self, text: str, style: str = "") -> None:
        self._scrollback.add(text, style)
        self._app.invalidate()

    def set_setup(self, setup: Setup) -> None:
        self._setup = setup
        self._app.invalidate()

    def set_muted(self, muted: bool) -> None:
        self._conversation.mute(muted)
        self(Muted(muted))

    async def run(self) -> int:
        """Until the user leaves, with this exit status. Cancelling restores the terminal too."""
        loop = asyncio.get_running_loop()
        above = _Lines(lambda line: loop.call_soon_threadsafe(self.show, line, "dim"))
        with redirect_stderr(above), redirect_stdout(above if sys.stdout.isatty() else sys.stdout):
            try:
                return await self._app.run_async(self._begin, set_exception_handler=False, handle_sigint=False)
            except EOFError:
                return 0

    def flush(self) -> None:
        """Print what is left, once `run` is over."""
        self._app.output.write_raw(self._scrollback.take())
        self._app.output.flush()

    async def ask(self, question: Question) -> Answer:
        """Only a typed yes is a yes."""
        async with self._one_question:
            self.show(one_line(question.text, 2500), "bold yellow")
            self._offers_always = question.offers_always
            self._answer = asyncio.get_running_loop().create_future()
            try:
                return await self._answer
            finally:
                self._answer = None
                self._app.invalidate()

    def _begin(self) -> None:
        if self._setup.hears:
            self._app.create_background_task(self._watch_level())

    async def _watch_level(self) -> None:
        while True:
            await asyncio.sleep(METER_SECONDS)
            lit = 0 if self._overlay.muted else bars(self._conversation.level)
            if lit != self._lit:
                self._lit = lit
                self._app.invalidate()

    def _print_above(self) -> None:
        """Runs just before a redraw, so the prompt is never seen to vanish."""
        size = self._app.output.get_size()
        self._console.size = (size.columns, size.rows)
        if text := self._scrollback.take():
            self._app.renderer.erase()
            self._app.output.write_raw(text)

    def _layout(self) -> Layout:
        def tail() -> list[Text]:
            return self._scrollback.tail(self._console.height - 6)

        def bar() -> ANSI:
            return ANSI(
                self._scrollback.ansi([status_bar(self._overlay, self._setup, self._lit, self._console.width - 1)])
            )

        def prefix(line: int, wraps: int) -> StyleAndTextTuples:
            if line or wraps:
                return [("", " " * len(PROMPT))]
            choices = "y/N/a(lways)" if self._offers_always else "y/N"
            return [("class:question", f"Allow? [{choices}] ") if self._answer else ("class:prompt", PROMPT)]

        search = SearchToolbar()
        idle = has_focus(self._buffer) & Condition(lambda: not self._buffer.text)
        hint = ConditionalProcessor(AfterInput(self._hint, "class:hint"), idle)
        control = BufferControl(self._buffer, [hint], search_buffer_control=search.control, preview_search=True)
        prompt = Window(control, get_line_prefix=prefix, wrap_lines=True, dont_extend_height=True)
        rows: list[Container] = [
            ConditionalContainer(
                Window(FormattedTextControl(lambda: ANSI(self._scrollback.ansi(tail()))), dont_extend_height=True),
                Condition(lambda: bool(tail())),
            ),
            prompt,
            search.container,
            ConditionalContainer(CompletionsMenu(max_height=9), has_completions),
            Window(FormattedTextControl(bar), height=1),
        ]
        return Layout(HSplit(rows), prompt)

    def _hint(self) -> str:
        if self._answer:
            return ""
        if self._warned:
            return "Ctrl-D, or Ctrl-C again, leaves"
        if self._conversation.holding:
            return "Space ends your turn"
        if self._overlay.muted:
            return "Type, or Ctrl-T to unmute"
        if self._setup.push_to_talk:
            return "Space to speak, or type; /help"
        return "Speak or type; /help" if self._setup.hears else "Type a message, or /help"

    def _keys(self) -> KeyBindings:
        keys, buffer, typing = KeyBindings(), self._buffer, has_focus(self._buffer)
        empty = Condition(lambda: not buffer.text)
        can_hold = Condition(lambda: self._setup.push_to_talk and not self._overlay.muted and not self._answer)

        keys.add("enter", filter=typing)(lambda _: self._enter())
        keys.add("escape", "enter", filter=typing)(lambda _: buffer.insert_text("\n"))
        keys.add("c-c", filter=typing)(self._interrupt)
        keys.add("c-d", filter=typing & empty)(lambda _: self._app.exit(result=0))
        keys.add("c-t", filter=Condition(lambda: self._setup.hears))(lambda _: self.set_muted(not self._overlay.muted))
        keys.add("c-o")(lambda _: self.lines.put_nowait("/play"))
        keys.add("c-z", filter=Condition(lambda: os.name == "posix"))(lambda _: self._app.suspend_to_background())
        keys.add("space", filter=typing & empty & can_hold)(lambda _: self._toggle_hold())
        return keys

    def _toggle_hold(self) -> None:
        self._conversation.hold(not self._conversation.holding)

    def _enter(self) -> None:
        line, self._warned = self._buffer.text.strip(), False
        self._buffer.reset()
        if self._answer and not self._answer.done():
            answer = (ANSWERS | ALWAYS if self._offers_always else ANSWERS).get(line.lower())
            self._answer.set_result(answer or Answer.NO)
            self.show("Refused." if answer in (None, Answer.NO) else "Allowed.", "dim")
            if answer:
                return
        if line:
            self._buffer.history.append_string(self._scrub(line))
            self.lines.put_nowait(line)
        elif self._conversation.holding:
            self._toggle_hold()

    def _interrupt(self, event: KeyPressEvent) -> None:
        again, self._warned = self._warned and event.is_repeat, False
        if self._answer and not self._answer.done():
            self._answer.set_result(Answer.NO)
        if self._cancel():
            return
        if self._buffer.text:
            self._buffer.reset()
        elif again:
            self._app.exit(result=130)
        else:
            self._warned = True
