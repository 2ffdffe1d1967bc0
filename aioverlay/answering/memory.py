"""What the model is given of the conversation so far."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from aioverlay.answering.actions import READING
from aioverlay.answering.keywords import KeywordIndex
from aioverlay.answering.prompts import WAS_READ, assistant, user
from aioverlay.answering.replies import all_fixed
from aioverlay.core.page import Visit
from aioverlay.core.text import one_line
from aioverlay.core.transcript import Turn
from aioverlay.engines.chat import Message

TURNS_LOOKED_AT = 400
RECALLED_CHARS, RECALLED_PAGES = 240, 5


def history(turns: Sequence[Turn], tokens: Callable[[str], int], room: int, *, words_only: bool) -> list[Message]:
    """The latest exchanges that fit in `room` tokens.

    When they overflow, half go at once, so that the model seldom has to read the rest again. `words_only` leaves out
    the replies of tools and the fixed ones: a small model would imitate them, and say "Scrolled down" by itself.
    For the same reason, it gives only the latest reading, and as a note, or the model would make up the next step.
    """
    kept: list[tuple[list[Message], int]] = []
    start = max(0, len(turns) // TURNS_LOOKED_AT - 1) * TURNS_LOOKED_AT
    latest_reading = next(filter(_is_reading, reversed(turns)), None)
    for question, reply in pairwise(turns[start:]):
        if (question.role, reply.role) != ("user", "assistant") or not reply.text:
            continue
        if words_only and (reply.text in all_fixed() or any(reply.text == each.result for each in reply.actions)):
            continue
        asked, said = clipped(question.text, tokens, room // 2), clipped(reply.marked_text, tokens, room // 3)
        if not (words_only and _is_reading(reply)):
            kept.append(([user(asked), assistant(said)], tokens(asked) + tokens(said) + 12))
        elif reply is latest_reading:
            kept.append(([user(WAS_READ.format(said))], tokens(said) + 20))
        if sum(size for _, size in kept) > room:
            while len(kept) > 1 and sum(size for _, size in kept) > room // 2:
                del kept[0]
    return [message for exchange, _ in kept for message in exchange]


def _is_reading(turn: Turn) -> bool:
    """A reading is the whole reply, so its tool's result has no line of its own."""
    return any(action.name in READING and action.ok and not action.result for action in turn.actions)


def recalled(question: str, turns: Sequence[Turn], visits: Sequence[Visit]) -> str:
    """The pages left behind; and the first exchange, the last, and those that share words with the question."""
    exchanges: list[str] = []
    for turn in turns:
        text = one_line(turn.marked_text, RECALLED_CHARS)
        if turn.role == "user":
            exchanges.append(f"The user asked: {text}" + (f' (on the page "{turn.page.title}")' if turn.page else ""))
        elif exchanges:
            exchanges[-1] += f"\nYou said: {text}"
    chosen = {0, len(exchanges) - 1, *KeywordIndex(exchanges).best(question, 2)} if exchanges else set()
    pages = [f'An earlier page was "{visit.title}".' for visit in visits[-RECALLED_PAGES:]]
    return "\n".join([*pages, *(exchanges[index] for index in sorted(chosen))])


def clipped(text: str, tokens: Callable[[str], int], room: int) -> str:
    """Without its middle, if it is too long."""
    short, kept = text, len(text)
    while kept > 0 and (kept > 20 * room or tokens(short) > room):
        kept = kept * 3 // 4
        short = f"{text[: kept // 2]} […] {text[len(text) - kept // 2 :]}"
    return short
