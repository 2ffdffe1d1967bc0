"""What kind of thing the user is asking for, from its wording."""

import re
from collections.abc import Container

from aioverlay.answering.keywords import terms
from aioverlay.core.text import words
from aioverlay.language.grammar_words import AUXILIARIES, PREPOSITIONS, QUESTION_WORDS


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.I)


_INPUT = (
    r"(?:this|the|that|these) (?:whole |entire )?(?:web ?)?"
    r"(?:page|article|text|document|file|post|site|tab|story|paper|notes?|email|diff|log|input)"
)
_POLITE = _pattern(
    r"^\W*(?:(?:please|ok|okay|so|now|hey|hi|well|um|uh|just|(?:can|could|would|will) you|do you know"
    r"|i(?:'d like| want| need) you to)\W+)*"
)
_GIST = _pattern(
    rf"^(?:tell me )?what(?:'s| is| are)? (?:{_INPUT}|this|it)(?: is)?(?: all)?(?: about)?\W*$"
    rf"|^what am i (?:looking at|reading)|^tell me about (?:{_INPUT}|this|it)\W*$"
    r"|^(?:what|which) (?:page|tab|site) (?:is this|am i on|is open)|^what(?:'s| is) the (?:title|topic)\W*$"
    rf"|^what(?:'s| is) (?:on|the (?:title|topic|subject) of) {_INPUT}\W*$|^what does {_INPUT} (?:say|cover)\W*$"
)
_REWRITE = _pattern(r"^(?:translate|proofread|rewrite|rephrase|paraphrase|reformat|simplify|correct|fix|convert)\b")
_COLLECT = _pattern(r"^(?:extract\b|(?:list|find|show|give|get|collect|name|pull out)(?: me)? (?:all|every|each)\b)")
_SUMMARISE = _pattern(
    r"^(?:summari[sz]e|sum (?:it |this )?up|outline|recap|tl;?dr)\b|^\W*summary\W*$"
    r"|^(?:give|write|make|what|list|tell)\b.{0,30}\b(?:summary|overview|gist|(?:main|key) (?:point|idea|takeaway))"
)
_ON_INPUT = _pattern(
    r"^(?:explain|describe|review|classify|critique|analy[sz]e|check|rate|turn|make|write|suggest|draft|reply)\b.{0,80}"
    rf"\b(?:{_INPUT}|(?:this|it)(?:\W*$| (?:to|in|into|as|for|like)\b))"
    r"|^what does this (?:mean|do)\W*$|^(?:what(?:'s| is)|describe|classify|rate) the (?:tone|sentiment)\b"
    r"|^(?:(?:write|suggest|draft|make|give|generate|create|propose|what.{0,12} a good)\b.{0,30})?\bcommit message"
    rf"|^what(?:'s| is| has| went)? (?:changed|happened|wrong|going on)(?: here| in {_INPUT})?\W*$"
    r"|^is this (?:\w+ or \w+|spam|correct|true|polite|rude)\W*$"
)
_SELECTION = _pattern(r"\b(?:selection|selected|highlighted)\b|\bthis(?: (?:mean|do|say))?\W*$")
_OWN_TEXT = _pattern(r"""["“‘].{3,200}["”’]|\s'.{3,200}'|:\s+\S|\d""")
_RECALL = _pattern(
    r"\b(?:i|you|we) (?:just |first |last )?(?:asked|said|told|talked|discussed|mentioned|w(?:as|ere) reading)\b"
    r"|\b(?:did|have|was|were) (?:i|you|we) (?:just |first |last |been )?(?:ask|say|tell|told|talk|discuss|read|look)"
    r"|\b(?:previous|last|earlier|other|first|old) (?:page|tab|question|answer)\b|\bearlier\W*$|\bour conversation\b"
    r"|^(?:repeat|say (?:that|it) again|remind me)"
)
_HUSH = _pattern(
    r"^(?:stop|wait|quiet|be quiet|shut up|never ?mind|hold on|hang on|that's enough|cancel)"
    r"(?:,? (?:it|talking|please))*\W*$"
)
_CLOCK = _pattern(
    r"^(?:tell me )?(?:what(?: time| day| date| year) is it|(?:what(?:'s| is) )?(?:the (?:time|date)|today's date))"
    r"(?: (?:right )?now| today)?\W*$"
)
_LIVE = _pattern(
    r"^(?:what|how)(?:'s| is) the (?:weather|forecast|news)(?: like)?(?: outside)?\W*$"
    r"|^(?=.*\b(?:today|tonight|tomorrow|yesterday|right now|latest|last night|this week)\b)"
    r".*\b(?:weather|forecast|rain|snow|temperature|news|score|won|stock|price|rate|traffic)s?\b"
)
_ELLIPSIS = _pattern(r"^(?:(?:and |but )?(?:what|how) about|and)\s+(\w.{0,100}?)\W*$")
_PRONOUN = _pattern(r"\b(?:it|its|he|him|his|she|her|they|them|their|that one|those|(?:there|that)(?=\W*$))\b")
_PAGE_WORD = _pattern(rf"\b(?:{_INPUT}|here|the author)\b")
_THEY = _pattern(r"^(?:\S+ ){1,3}(?:they|their)\b")
_TELL = _pattern(
    r"^(?:tell me|explain|describe|list|name|show|give|find|say|i(?: want| wonder| need|(?: would|'d) like))\b"
)
_TOPIC = _pattern(r"^(?:(?:tell me|what do you know|what does (?:it|the page) say)(?: more)? about|describe)\b")
_MANNER = _pattern(
    r"(?<=\?) +(?:please |just )?(?:answer|reply|respond|say|use|keep|be|in|only)\b[^?]*$"
    r"|^(?:(?:answer|reply|respond) (?:in|with|like|as)|in (?:one|a|plain|simple))\b[^:,.?]{2,40}[:,.] +"
)
_NUMBER = _pattern(
    r"^(?:\w+ ){0,2}?(?:how (?:many|old)|(?:what|which) (?:\w+ )?(?:year|date|version|port|number))\b"
    r"|^what(?:'s| is) the (?:\w+ ){0,2}(?:number|size|length|limit|price|age)\b"
)
_CHAT = _pattern(
    r"^(?:how are you|how's it going|what's up|who are you|what are you\W*$|are you (?:there|ok|an? )|what can you do)"
    r"|\bhear me\b|\b(?:your|my) (?:name(?: is\b|\W*$)|favou?rite\b)|\b(?:joke|poem|haiku|riddle|a story|fun fact)\b"
    r"|\bdo you (?:think|like|feel)\b|\d\s*(?:[+*×]|plus|minus|times|divided by)\s*\d"
)


def _request(text: str) -> str:
    return _POLITE.sub("", text.replace("’", "'").strip())


def wants_gist(text: str) -> bool:
    return bool(_GIST.search(_request(text)))


def wants_topic(text: str) -> bool:
    """Whether it asks what there is to say about something, and not for one fact."""
    return bool(_TOPIC.search(_request(text)))


def wants_rewrite(text: str) -> bool:
    request = _request(text)
    return bool(_REWRITE.search(request) and (_PAGE_WORD.search(request) or not _OWN_TEXT.search(request)))


def wants_collection(text: str) -> bool:
    return bool(_COLLECT.search(_request(text)))


def wants_whole(text: str) -> bool:
    """Whether it is about all of the input, and not about some fact in it."""
    request = _request(text)
    return (
        wants_rewrite(text) or wants_collection(text) or bool(_SUMMARISE.search(request) or _ON_INPUT.search(request))
    )


def points_at_selection(text: str) -> bool:
    return bool(_SELECTION.search(text))


def wants_recall(text: str) -> bool:
    return bool(_RECALL.search(_request(text)))


def wants_quiet(text: str) -> bool:
    return bool(_HUSH.search(_request(text)))


def wants_number(text: str) -> bool:
    return bool(_NUMBER.search(_request(text)))


def wants_name(text: str) -> bool:
    return words(_request(text))[:1] == ["who"]


def wants_yes_or_no(text: str) -> bool:
    """Also when a clause leads up to it: "On Sundays, can I come?"."""
    clauses = [words(clause)[:1] for clause in _request(text).split(", ")]
    opening = next((word for (word,) in filter(None, clauses) if word in AUXILIARIES | QUESTION_WORDS), "")
    return opening in AUXILIARIES and " or " not in text


def wants_clock(text: str) -> bool:
    return bool(_CLOCK.search(_request(text)))


def wants_live_facts(text: str) -> bool:
    request = _request(text)
    return len(request) < 100 and request.endswith("?") and bool(_LIVE.search(request))


def is_chat(text: str) -> bool:
    """Small talk, a remark, or a task that needs no page."""
    said = words(request := _request(text))
    asks = "?" in text or _TELL.search(request) or set(said[:3]) & QUESTION_WORDS or set(said[:1]) & AUXILIARIES
    return not _PAGE_WORD.search(text) and bool(not asks or not said or _CHAT.search(text) or _CHAT.search(request))


def points_at(text: str, passages: str) -> bool:
    """Whether a question that could be a general one is about the page, its owners, or a thing in these passages."""
    named = terms(text.partition(" the ")[2])
    return bool(_PAGE_WORD.search(text) or _THEY.search(text) or (named and set(named) <= set(terms(passages))))


def without_lead_in(text: str, known: Container[str]) -> str:
    """Without a stray word before the question, such as "wait" or a mishearing of it, unless the page has that word."""
    first, _, rest = text.partition(" ")
    stray = (found := terms(first)) and not any(term in known for term in found)
    return rest if stray and QUESTION_WORDS.intersection(words(rest)[:1]) and not _TELL.match(text) else text


def without_manner(text: str) -> str:
    """Without words on how to answer, such as "Reply in one word"."""
    return _MANNER.sub("", text)


def leans_on_context(text: str) -> bool:
    return bool(_PRONOUN.search(text))


def likely_opening(question: str, answer: str) -> str:
    """How a reply may begin: "How tall is the tower?" with "The tower is", and "Who built it?" with the answer."""
    said = _request(question).rstrip("?.! ").split()
    verb = next((at for at, word in enumerate(said[:6]) if word.lower() in AUXILIARIES), None)
    opening = answer if not verb else " ".join([*said[verb + 1 :], said[verb]])
    return opening[:1].upper() + opening[1:]


def parroted_openings(question: str) -> tuple[str, ...]:
    """First words with which a small model would go on to repeat its prompt instead of answering."""
    said = words(question)[:2]
    own = [said[0].title()] if set(said) & (QUESTION_WORDS | AUXILIARIES) else []
    return (*own, "Question", "Who", "What", "Which", "Are", "Is", "#", "<")


def completed(text: str, previous: str) -> str:
    """A follow-up such as "and on Sundays?" as a whole question, built on the one before it."""
    match = _ELLIPSIS.search(_request(text))
    if not (match and previous):
        return text
    new, old = match[1].split(), previous.rstrip("?.! ").split()
    if new[0].lower() in QUESTION_WORDS | AUXILIARIES:
        return f"{match[1]}?"
    # The new words stand in for the old question's last phrase that has their shape.
    shapes = (
        [{new[0].lower()}, PREPOSITIONS - {"of"}] if new[0].lower() in PREPOSITIONS | {"the", "a"} else [PREPOSITIONS]
    )
    for shape in shapes:
        if places := [index for index, word in enumerate(old) if index and word.lower() in shape]:
            kept = places[-1] + (old[places[-1]].lower() in PREPOSITIONS and new[0].lower() not in PREPOSITIONS)
            return " ".join([*old[:kept], *new]) + "?"
    return " ".join([*old, *new]) + "?"
