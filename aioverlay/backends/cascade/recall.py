"""What a question needs of the conversation before it."""

from aioverlay.answering.keywords import KeywordIndex
from aioverlay.backends.cascade import intent
from aioverlay.core.page import Visit
from aioverlay.core.text import one_line
from aioverlay.core.transcript import Turn

TURN_CHARS = 240
PAGES = 5


def last_question(earlier: list[Turn]) -> str:
    """Made whole, if it was itself a follow-up."""
    question = ""
    for turn in earlier[-8:]:
        if turn.role == "user":
            question = intent.completed(turn.text, question)
    return question


def recalled(question: str, earlier: list[Turn], visits: list[Visit]) -> str:
    """The pages left behind; and the first exchange, the last, and those that share words with the question."""
    exchanges: list[str] = []
    for turn in earlier:
        text = one_line(turn.marked_text, TURN_CHARS)
        if turn.role == "user":
            exchanges.append(f"I asked: {text}" + (f' (on the page "{turn.page.title}")' if turn.page else ""))
        elif exchanges:
            exchanges[-1] += f"\nYou said: {text}"
    chosen = {0, len(exchanges) - 1, *KeywordIndex(exchanges).best(question, 2)} if exchanges else set()
    pages = [f'An earlier page was "{visit.title}".' for visit in visits[-PAGES:]]
    return "\n".join([*pages, *(exchanges[index] for index in sorted(chosen))])
