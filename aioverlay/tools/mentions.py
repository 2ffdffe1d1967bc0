"""Finds the page's controls, options, headings and links among the words of a request, without touching the page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache

from aioverlay.core.tools import Mention
from aioverlay.language import languages
from aioverlay.tools.locating import Contents, contents_of
from aioverlay.tools.matching import words
from aioverlay.tools.scope import Scope

ALIKE, LEAST_LETTERS = 0.8, 4  # how close two spellings must be, and the length below which they must be the same
MAX_ENDING = 3  # letters by which a word may go on, as "mooring" does
MAX_MENTIONS, MAX_NUMBERS = 8, 21
TOOLS = {"button": "click", "checkbox": "click", "field": "type_text"}


async def mentioned(scope: Scope, said: Sequence[str]) -> list[Mention]:
    return mentions(await contents_of(scope), said)


def mentions(contents: Contents, said: Sequence[str]) -> list[Mention]:
    """The fullest first. Words that name one thing do not also name a lesser, as "Apply voucher" would "Voucher"."""
    request = _Request(said)
    found = [
        Mention(tool, arguments, span, share, request.run(group, besides=span)[0])
        for tool, arguments, label, group in _things(contents)
        for span, share in [request.run(label)]
        if span
    ]
    found += [  # "That one" is no number, so a number in words counts only beside the name of its menu.
        Mention("select_option", {"target": menu.label, "option": option}, span, 1, beside)
        for menu in contents.controls
        if menu.options and (beside := request.run(menu.label)[0])
        for option in menu.options[:MAX_NUMBERS]
        if (number := option.partition(" ")[0]).isdecimal() and len(number) < 3
        if (span := request.run(_spelled(int(number), said), beside)[0])
    ]
    fullest: dict[tuple[str, range], Mention] = {}
    ranked = sorted(found, key=lambda each: (-each.share, -len(each.span) - len(each.beside)))
    for each in ranked:
        first = fullest.setdefault((each.tool, each.span), each)
        if first is not each and (first.share, first.beside) == (each.share, each.beside):
            fullest[each.tool, each.span] = replace(first, alone=False)
    kept = [each for each in fullest.values() if not any(_outdoes(other, each) for other in fullest.values())]
    return [_as_said(each, said) for each in kept[:MAX_MENTIONS]]


def _spelled(number: int, said: Sequence[str]) -> str:
    from aioverlay.language import numerals, terms

    return numerals.spelled(number, languages.get(terms.language_of(" ".join(said))))


def _as_said(mention: Mention, said: Sequence[str]) -> Mention:
    """The user's words stand for a label if the tool must ask which is meant, or if consent goes by them."""
    if mention.alone and (mention.tool != "follow_link" or mention.share == 1):
        return mention
    *others, name = mention.arguments
    meant = " ".join(said[at] for at in mention.span).strip(".,:;!?")
    return replace(mention, arguments=dict.fromkeys(others, "option") | {name: meant})


def _outdoes(one: Mention, other: Mention) -> bool:
    return {*other.span, *other.beside} < {*one.span, *one.beside} and one.share >= other.share


def _things(contents: Contents) -> Iterator[tuple[str, Mapping[str, str], str, str]]:
    """Each with the tool that works it, that tool's arguments, its label, and the name of its menu or group."""
    for control in contents.controls:
        label, group = control.label, control.group
        if tool := TOOLS.get(control.kind):
            yield tool, {"target": label}, label, ""
        elif control.kind == "option":
            yield "select_option", {"target": group or "option", "option": label}, label, group
        for option in control.options:
            yield "select_option", {"target": label, "option": option}, option, label
    for heading in dict.fromkeys(contents.headings):
        yield "scroll_to", {"heading": heading}, heading, ""
    for label in dict.fromkeys(link.label for link in contents.links):
        yield "follow_link", {"link": label}, label, ""


class _Request:
    def __init__(self, said: Sequence[str]) -> None:
        self._said = [_plain(word) for word in said]
        self._parts = [{_plain(word), *_parts(word)} for word in said]
        self._places = cache(self._find)

    def run(self, label: str, besides: range = range(0)) -> tuple[range, float]:
        """The run of words that has most of the label, with only small words between, and its share of the label."""
        own = _parts(label)
        telling = set(own) - _small() or set(own)
        at: dict[int, set[str]] = {}
        for word in own:
            for place in set(self._places(word)).difference(besides):
                at.setdefault(place, set()).add(word)
        best, first = (range(0), 0.0), None
        for place, word in enumerate(self._said if at else ()):
            if place in at:
                first = place if first is None else first
                span = range(first, place + 1)
                share = len(telling.intersection(word for n in span for word in at.get(n, ()))) / len(telling)
                if share and share >= best[1]:
                    best = span, share
            elif word not in _small() or telling.isdisjoint(at.get(place - 1, ())) or place in besides:
                first = None
        return best

    def _find(self, word: str) -> list[int]:
        return [place for place, parts in enumerate(self._parts) if any(_alike(word, part) for part in parts)]


def _alike(one: str, other: str) -> bool:
    """Whether they are one word, but for an ending or a slip."""
    short, long = sorted((one, other), key=len)
    if len(short) < LEAST_LETTERS or short[0] != long[0] or not (short + long).isalpha() or {one, other} & _small():
        return long in (short, f"{short}s") and bool(short) and (long == short or short not in _small())
    if long.startswith(short):
        return len(long) - len(short) <= MAX_ENDING
    return sorted(one) == sorted(other) or SequenceMatcher(a=one, b=other).ratio() >= ALIKE


def _parts(text: str) -> list[str]:
    return list(filter(None, map(_plain, text.replace("-", " ").split())))


def _plain(word: str) -> str:
    return "".join(words(word))


@cache
def _small() -> frozenset[str]:
    """The words that say nothing of a subject, in any language."""
    return frozenset(_plain(word) for code in languages.CODES for word in languages.get(code).words.grammar)
