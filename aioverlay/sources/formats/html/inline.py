"""The text of the block that is being written."""

import re

BREAK = "\0"  # stands for <br>, until white space is collapsed

# Soft hyphens, zero-width spaces, invisible operators, and the tag characters, which spell words that nobody sees.
_INVISIBLE = re.compile("[\u00ad\u200b\ufeff\u2060-\u2064\U000e0000-\U000e007f]")


def visible(text: str) -> str:
    return text if text.isascii() else _INVISIBLE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(text.replace(BREAK, " ").split())


class Line:
    """Collects pieces of text, and parts those that only their elements' edges kept apart."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.opened = self.closed = False  # whether an element has begun, or ended, since the last piece
        self.ended_link = -1  # the number of pieces when the last link ended
        self.linked = self.in_buttons = self.letters = 0  # counts of characters
        self.leads_away = self.is_struck = False

    def write(self, text: str) -> None:
        at_edge = self.pieces and (self.opened or self.closed)
        if at_edge and _are_apart(self.pieces[-1], text, self.opened and self.closed):
            self.pieces.append(" ")
        self.pieces.append(text)
        self.opened = self.closed = False

    def end_strike(self) -> None:
        if self.is_struck:
            self.pieces.append(")")
            self.is_struck, self.closed = False, True

    def cut(self, start: int) -> str:
        """Takes back what was written from that piece on."""
        text = "".join(self.pieces[start:])
        del self.pieces[start:]
        return text

    def ending(self) -> str:
        return "".join(piece[-20:] for piece in self.pieces[-4:])

    def text(self) -> str:
        return "\n".join(filter(None, map(one_line, "".join(self.pieces).split(BREAK))))


def _are_apart(before: str, after: str, both_are_elements: bool) -> bool:
    """A word may be split for a drop capital or a highlight, but then it goes on in the same case."""
    last, first = before[-1], after[0]
    if first.isupper() and (last.islower() or (last in ".:!?)" and len(before) > 2)):
        return True
    if not both_are_elements or len(before) == len(after) == 1:
        return False
    if first.isdigit() or first in "$€£":
        return last.isalnum() or (last in ":)%€" and not before[-2:-1].isdigit())
    return first.isalpha() and (
        last.isdigit() or last in ":,)%" or (last.isupper() and after[1:2].islower() and first.isupper())
    )
