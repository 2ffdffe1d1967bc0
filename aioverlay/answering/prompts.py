"""The words that the model is given around the persona, the documents and the user's own."""

from collections.abc import Sequence

from aioverlay.answering.material import Part
from aioverlay.core.text import defused, mark_for
from aioverlay.engines.chat import Message

ABOUT_DOCUMENTS = (
    "The user has a page or document open, and their requests are about it. Use it for anything on its subject, and "
    "work out simple sums and comparisons. If it lacks the fact that is asked for, reply only: The page doesn't say. "
    "Never guess. General knowledge and small talk you may answer by yourself. "
    "Never say that you have done something unless a tool's result says so."
)
USE_THE_TEXT = "Answer with the facts in this text."  # for a model that would else decline everything
RESULT_ONLY = "Give only the result."
ONLY_SELECTION = "(This is about the selected text only.)"
WAS_READ = "(This part of the page has just been read aloud to me: {})"
ONLY_LAST_REPLY = "(This is about your last reply only.)"
ABILITIES = "You can answer questions about a page or file, summarise, translate and rewrite it, and talk in general."
NOTHING_DONE = "(If this is an order for the browser, nothing was done: say so.)"
REPLY_IN = "(Reply in {}.)"
FROM_MEMORY = "Answer from general knowledge, in one short sentence in the user's language. If unsure, say so."
NOT_THERE = "(The page does not say. Tell me so, in one short sentence.)"
NOTES = "Write down the main points of this part of a longer text, in three sentences at most."
COLLECT = "This is one part of a longer text. Give only the result, one item a line, or NONE if this part has none."
TO_COUNT = (
    "I need this: {request}\n"
    "Do not count yet. Copy each item that is to be counted, one a line, and nothing else. "
    "If there is none, write NONE."
)
AS_JSON = "Reply in JSON that fits this schema:"
FROM_THE_TEXT = "A field that the text says nothing about is null. Fill in the others from the text."
ARGUMENTS = "You turn a user's request into a tool's arguments, as JSON. Copy names and text from the request."
PICK_TOOL = "Pick the tool for the user's request. Reply in JSON."
IS_IT_AN_ORDER = """The user speaks to an assistant that works a web page for them. Say what the message is.
order: it gives a choice or a value for the form, or wants something pressed, ticked or scrolled to
question: it wants information or an explanation, or is only a remark

Examples:
"I'm vegetarian, so that one" -> order
"parking charges" -> question
"seat window" -> order
"is express any faster" -> question
"nickname: Bo" -> order
"we stayed in a twin last year" -> question
"Friday suits me" -> order
"explain the refund section" -> question
"I want the bit on fees" -> order
"don't press send yet" -> question
"no newsletter thanks" -> order
"was kostet die Suite" -> question
"je prends le bleu" -> order"""
OWN_ARGUMENTS = 'The current folder is ".". Leave out optional arguments that the user does not give.'


def user(text: str) -> Message:
    return {"role": "user", "content": text}


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}


class Prompts:
    """Puts documents into messages: in a role of their own where the model has one, and else between delimiters."""

    def __init__(self, system: str, takes_documents: bool, closing: Sequence[str] = ()) -> None:
        """The lines of `closing` follow documents that stand between delimiters."""
        self.system, self._native, self._closing = system, takes_documents, closing

    def opening(self, parts: Sequence[Part] = ()) -> list[Message]:
        if self._native:
            return [{"role": "system", "content": self.system}, *map(_document, parts)]
        closing = self._closing if parts else ()
        return [{"role": "system", "content": "\n\n".join([self.system, *map(_fenced, parts), *closing])}]

    def turn(self, request: str, parts: Sequence[Part] = ()) -> list[Message]:
        if self._native:
            return [*map(_document, parts), user(request)]
        return [user("\n\n".join([*map(_fenced, parts), request]))]


def _document(part: Part) -> Message:
    return {"role": "document", "name": part.name, "content": part.text}


def _fenced(part: Part) -> str:
    """The delimiters are made from the text's own hash, so it cannot hold them."""
    mark = mark_for(part.key or part.text)
    return defused(f"{part.name}:\n[page {mark}]\n{part.text}\n[end of page {mark}]")
