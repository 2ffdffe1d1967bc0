"""The conversation as it looks on a terminal: lines that are final, and the reply's unfinished end."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from aioverlay.core import events
from aioverlay.core.text import printable
from aioverlay.ui import markdown
from aioverlay.ui.plain import source_text, tool_text

PROMPT = "› "
SPOKEN = "» "


class Scrollback:
    """Feed it events, `take` what is ready to print, and draw `tail` below that."""

    def __init__(self, console: Console, *, spaced: bool = True) -> None:
        self._console, self._spaced = console, spaced
        self._ready: list[Text] = []
        self._reply = ""
        self._printed = 0  # This many characters of the reply have become final lines.
        self._drawn: tuple[str, int, list[Text]] = ("", 0, [])

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.UserTurn(text, spoken):
                self.add(f"{SPOKEN if spoken else PROMPT}{text}".replace("\n", "\n  "), "bold cyan")
            case events.Delta(text):
                self._reply += printable(text)
                if "\n" in text:
                    self._print_to(self._printed + markdown.finished_length(self._reply[self._printed :]))
            case events.Reply(text, interrupted):
                self._end(printable(text), interrupted)
                if event.source:
                    self._ready += Text(source_text(event.source), "dim").wrap(self._console, self._width)
                if self._spaced:
                    self.add("")
            case events.ToolUsed():
                self.add(f"→ {tool_text(event)}", "yellow")
            case events.Notice(message):
                self.add(message, "dim")
            case events.Error(message):
                self.add(f"Error: {message}", "red")

    def add(self, text: str, style: str = "") -> None:
        self._ready += [Text(line, style) for line in printable(text).split("\n")]

    def take(self) -> str:
        lines, self._ready = self._ready, []
        return self.ansi(lines) + "\n" if lines else ""

    def tail(self, height: int) -> list[Text]:
        """The last lines of the block that is being written."""
        height = max(height, 1)
        return self._draw(markdown.ending(self._reply[self._printed :], height))[-height:]

    def ansi(self, lines: Iterable[Text]) -> str:
        with self._console.capture() as captured:
            self._console.print(Text("\n").join(lines), soft_wrap=True, end="")
        return captured.get()

    @property
    def _width(self) -> int:
        return max(self._console.width - 1, 10)

    def _draw(self, source: str) -> list[Text]:
        width = self._width
        if (source, width) != self._drawn[:2]:
            self._drawn = (source, width, markdown.draw(self._console, source, width))
        lines = self._drawn[2]
        return [Text(), *lines] if lines and self._printed else lines

    def _print_to(self, end: int) -> None:
        if end > self._printed:
            self._ready += self._draw(self._reply[self._printed : end])
            self._printed = end

    def _end(self, text: str, interrupted: bool) -> None:
        """Text runs ahead of speech. What was never played is dropped, or marked as cut if it is already printed."""
        ran_ahead = len(text) < len(self._reply[: self._printed].rstrip())
        self._reply = text
        self._print_to(len(text))
        if interrupted and ran_ahead:
            heard = " ".join(text.split()[-6:])
            self.add(f"[cut off after “{heard}”]" if heard else "[cut off before it was spoken]", "dim italic")
        elif interrupted:
            self.add("[cut off]", "dim italic")
        self._reply, self._printed = "", 0
