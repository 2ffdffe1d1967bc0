"""Finds an answer's place in a passage, and gives it in the page's own words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from aioverlay.answering.keywords import terms
from aioverlay.answering.passages import Kind, Part, Passage
from aioverlay.backends.cascade.intent import wants_yes_or_no

QUOTE_CHARS = 320  # a sentence beside the answer's is added only up to this
_WORD = re.compile(r"[a-z]+|\d+")  # the reader drops letters that it cannot spell
_PLURAL = re.compile(r"\b(?:are|were|list)\b", re.I)
_LEANS_BACK = re.compile(r"(?:It|Its|This|That|These|They|He|She|However|But|So|Otherwise|Instead|For example)\b")
_TERM = re.compile(r"(?:^| )--?[a-z]|[a-z]\(|[a-z]\.[A-Za-z]")  # an option or a function, which its text may not name
_ARGUMENTS = re.compile(r"(?<=\w\().{12,}")
_FRAMED = re.compile(r"(?s).*?[Tt]he page says:\s“?(.*?)”?")


@dataclass(frozen=True)
class Quote:
    heading: str = ""
    text: str = ""
    needs_heading: bool = False
    is_list: bool = False  # so that no short answer would be right

    @property
    def labelled(self) -> str:
        return f"# {self.heading}\n{self.text}" if self.heading else self.text

    def reply(self, lead: str = "") -> str:
        """`lead` is the answer in short."""
        name = _ARGUMENTS.sub("…)", self.heading.rpartition(" - ")[2])
        says = f"Under “{name}”, the page says:" if self.needs_heading else "The page says:"
        quoted = f"{says}\n{self.text}" if "\n" in self.text else f"{says} “{self.text.removeprefix('- ')}”"
        return f"{lead.rstrip('.')}. {quoted}" if lead not in ("", self.text.removeprefix("- ")) else quoted


def unframed(reply: str) -> str:
    """A reply as a small model may see it. It would put a quotation's marks, or a table's form, on words of its own."""
    match = _FRAMED.fullmatch(reply)
    return reply if not match else "" if "\n" in match[1] else match[1]


def shared(answer: str, text: str) -> int:
    """The longest run of the answer's words that the text has."""
    matcher = SequenceMatcher(None, _WORD.findall(answer.lower()), _WORD.findall(text.lower()), autojunk=False)
    return matcher.find_longest_match().size


def likeliest(passages: Sequence[Passage], question: str, answer: str) -> Passage:
    """The first that holds the answer best. For a yes or no, it must also have a good share of the question's words."""
    asked = set(terms(question)) if wants_yes_or_no(question) else set()
    matches = {each: len(asked.intersection(terms(each.labelled))) for each in passages}
    fitting = [each for each in passages if 2 * matches[each] > max(matches.values())] or passages
    return max(fitting, key=lambda each: (shared(answer, each.labelled), shared(answer, each.text)))


def quote(passage: Passage, question: str, answer: str) -> Quote:
    """The parts that hold the answer, and what they need to be understood."""
    parts, asked = passage.parts, set(terms(question))
    matches = [len(asked.intersection(terms(part.text))) for part in parts]
    on_topic = [bool(count) or not wants_yes_or_no(question) for count in matches]
    at = max(range(len(parts)), key=lambda each: (on_topic[each], shared(answer, parts[each].text), matches[each]))
    is_entry = parts[at].kind is Kind.ENTRY
    chosen = _entries(parts, at, matches, question, answer) if is_entry else _prose(parts, at, asked)
    text = "".join(parts[each].markdown for each in chosen).strip()
    in_heading = shared(answer, passage.heading) > shared(answer, text)
    unexplained = asked.isdisjoint(terms(text)) and not asked.isdisjoint(terms(passage.heading))
    needs_heading = bool(in_heading or unexplained or _TERM.search(passage.heading.rpartition(" - ")[2]))
    return Quote(passage.heading, text, needs_heading, is_entry and len(chosen) > 1)


def whole(passage: Passage) -> Quote:
    return Quote(passage.heading, "".join(part.markdown for part in passage.parts).strip())


def _entries(parts: Sequence[Part], at: int, matches: list[int], question: str, answer: str) -> Sequence[int]:
    """The item or row, and any that fits the question as well. All of them, if it asks for a list."""
    entries = range(_run(parts, at, -1), _run(parts, at, 1) + 1)
    fitting = [each for each in entries if each == at or matches[each] >= max(1, matches[at])]
    runs_on = shared(answer, " ".join(parts[each].text for each in entries)) > shared(answer, parts[at].text)
    return entries if not matches[at] and (runs_on or _PLURAL.search(question)) else fitting


def _prose(parts: Sequence[Part], at: int, asked: set[str]) -> range:
    """The sentence, one beside it that has more of the question's words or leans on it, and what they lead into."""
    start, end = at - (at > 0 and parts[at].kind is Kind.CODE), at + 1
    for beside in (end, start - 1):
        if 0 <= beside < len(parts) and parts[beside].kind is Kind.SENTENCE:
            text, later = " ".join(part.text for part in parts[start:end]), parts[max(beside, start)]
            missing = asked.difference(terms(text))
            helps = missing.intersection(terms(parts[beside].text)) or (
                len(missing) > 1 and _LEANS_BACK.match(later.text)
            )
            if helps and len(text) + len(parts[beside].text) < QUOTE_CHARS:
                start, end = min(start, beside), max(end, beside + 1)
    last = parts[end - 1].text[-1]
    if end < len(parts) and (last in ":?" or (last.isalnum() and parts[end].kind is Kind.CODE)):
        end = _run(parts, end, 1) + 1
    return range(start, end)


def _run(parts: Sequence[Part], at: int, step: int) -> int:
    """The last entry of a list or table in that direction."""
    while 0 <= at + step < len(parts) and parts[at].kind is parts[at + step].kind is Kind.ENTRY:
        at += step
    return at
