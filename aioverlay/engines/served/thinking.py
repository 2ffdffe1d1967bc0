"""Keeps a model's thinking out of its reply, where the server leaves it in the text."""

import re

_OPENINGS = {"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "[THINK]": "[/THINK]"}
_BARE_CLOSING = re.compile(r"(?:\A|\n)</think>|</think>\n")


class ThinkingFilter:
    """Passes on the pieces of one reply, less any thinking at its start.

    Some chat templates write the opening tag themselves, so that a reply starts in mid-thought and only its closing
    tag shows it. Text that is fed with `hold` is kept back until that is settled.
    """

    def __init__(self) -> None:
        self.thought = False  # The thinking has ended.
        self.began_in_thought = False
        self._text = ""
        self._held: list[str] = []
        self._closing = ""  # The tag that ends the thinking, while inside it.
        self._answering = False

    def feed(self, piece: str, *, hold: bool) -> list[str]:
        """The pieces that may be shown now."""
        searched = max(0, len(self._text) - len("</thinking>"))
        self._text += piece
        self._held.append(piece)
        if not self.thought:
            start = self._text.lstrip()
            if not self._closing and any(tag.startswith(start) for tag in _OPENINGS):
                return []
            self._closing = next((end for tag, end in _OPENINGS.items() if start.startswith(tag)), "")
            if end := self._end_of_thinking(searched):
                self.thought, self._closing, self._held = True, "", [self._text[end:]]
            elif self._closing or (hold and not self._answering):
                return []
        return self.flush()

    def flush(self) -> list[str]:
        """The pieces that were held back, unless they are thinking that never ended."""
        pieces, self._held = [] if self._closing else self._held, []
        while pieces and not self._answering:
            pieces[0] = pieces[0].lstrip() if self.thought else pieces[0].lstrip("\r\n")
            if pieces[0]:
                self._answering = True
            else:
                del pieces[0]
        return pieces

    def _end_of_thinking(self, searched: int) -> int | None:
        if self._closing:
            at = self._text.find(self._closing, searched)
            return at + len(self._closing) if at >= 0 else None
        found = _BARE_CLOSING.search(self._text, searched)
        if not found or "<think>" in self._text or self._text.count("```", 0, found.start()) % 2:
            return None  # An answer may quote the tags.
        self.began_in_thought = True
        return None if self._answering else found.end()
