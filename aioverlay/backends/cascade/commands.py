"""Which tool an utterance commands, by rule: a small model cannot be trusted to tell a command from a question.

A rule must match the whole utterance, less its courtesies. Anything else is left for the model to answer.
"""

import re
from collections.abc import Callable, Collection
from typing import Any

from aioverlay.backends.cascade.numbers import duration
from aioverlay.core.page import Page
from aioverlay.core.text import words

MAX_CHARS = 500
SKIP_SECONDS = 10

Arguments = dict[str, Any]
Reader = Callable[[re.Match[str], Page | None], Arguments | None]

_COURTESY_BEFORE = re.compile(
    r"^(?:(?:ok(?:ay)?|hey|hi|um+|uh+|oh|so|now|and|then|well|yes|yeah|no|all ?right|actually|great|thanks|please|just"
    r"|kindly|(?:can|could|would|will) (?:you|we)|let's|lets|go ahead and|i(?:'d| would) like (?:you )?to"
    r"|i (?:want|need) (?:you )?to)[,.!]? )+",
    re.I,
)
_COURTESY_AFTER = re.compile(r"(?:[,.]? (?:please|thanks|thank you|for me|now|again|instead))+$", re.I)

_PAGE = r"(?:(?:the|this) )?(?:current )?(?:web ?)?(?:page|site|tab|article)"
_MEDIA = r"(?:(?:the|this|that) )?(?:video|clip|movie|film|audio|song|music|podcast|playback)"
_GO = r"(?:go|jump|move|head|navigate|take me|bring me)"
_OPEN = rf"(?:open(?: up)?|visit|load|(?:bring|pull) up|(?:{_GO}|browse)(?: back| over)? to)"
_AMOUNT = r"(?: (?:just )?(?:a (?:little )?bit|a little|some|a page|one page|one|further|more|once))*"
_TOP, _BOTTOM = r"(?:top|start|beginning)", r"(?:bottom|end)"
_WEB = r"(?:(?:the )?(?:web|internet|net)|online|google|duck ?duck ?go)"
_LINK = r"(?:link|button)"
_CALLED = r"(?:to|for|about|with|on|called|named|labell?ed|titled|that says)"
_HOST = r"(?:localhost|[\d.]{7,15}|(?:[\w-]+(?:\.| dot | dash ))+[a-z]{2,})"
_ADDRESS = rf"https?://\S+|{_HOST}(?:[:/?]\S*)?(?: (?:slash|dot|dash) \S+)*"
_VAGUE = re.compile(r"(?:it|this|that|these|those|one|new|here|there|something)?", re.I)
_TOPIC = re.compile(r"(?:a|an|any|all|every|some|what|who|when|where|why|how|which|if|whether|out|me)\b", re.I)


def match(text: str, page: Page | None, tools: Collection[str]) -> tuple[str, Arguments] | None:
    """The name and arguments of the tool call, or None if the text is no command that `tools` can carry out."""
    if len(text) > MAX_CHARS:
        return None
    text = " ".join(text.replace("’", "'").split()).rstrip(".!?… ")
    text = _COURTESY_AFTER.sub("", _COURTESY_BEFORE.sub("", text))
    text = re.sub(r"^(\w+), ", r"\1 ", text)  # a transcriber's comma, as in "Scroll, down"
    for name, pattern, read in _RULES:
        if name in tools and (found := re.fullmatch(pattern, text, re.I)):
            arguments = read(found, page) if callable(read) else dict(read)
            if arguments is not None:
                return name, arguments
    return None


def _name(found: re.Match[str]) -> str:
    return re.sub(r"^(?:the|my) ", "", found["name"], flags=re.I).strip("\"'“”‘, ")


def _named(key: str) -> Reader:
    return lambda found, _: None if _VAGUE.fullmatch(_name(found)) else {key: _name(found)}


def _direction(found: re.Match[str], _: Page | None) -> Arguments:
    return {"direction": found["way"].lower()}


def _seek(found: re.Match[str], _: Page | None) -> Arguments | None:
    seconds = duration(found["time"])
    return None if seconds is None else {"action": "seek", "seconds": seconds}


def _skip(sign: int) -> Reader:
    def read(found: re.Match[str], _: Page | None) -> Arguments | None:
        seconds = duration(found["time"]) if found["time"] else SKIP_SECONDS
        return None if seconds is None else {"action": "skip", "seconds": sign * seconds}

    return read


def _link_on_page(found: re.Match[str], page: Page | None, share: float = 0.5) -> Arguments | None:
    """With no word like "link" to mark a command, the words must make up that share of a link's label."""
    name = _name(found)
    wanted = set(words(name))
    labels = (set(words(link.label)) for link in page.links) if page and not _VAGUE.fullmatch(name) else ()
    return {"link": name} if any(wanted <= label and len(wanted) >= len(label) * share for label in labels) else None


def _exact_link(found: re.Match[str], page: Page | None) -> Arguments | None:
    """For a verb that may be part of a subject, as in "open source licences"."""
    return _link_on_page(found, page, share=1) if page and found[0].lower() not in page.text.lower() else None


def _quoted_text(found: re.Match[str], page: Page | None) -> Arguments | None:
    """Words to be found are a command if the page has them. Otherwise the user wants a fact."""
    name = _name(found)
    return {"text": name} if page and not _TOPIC.match(name) and name.lower() in page.text.lower() else None


_RULES: list[tuple[str, str, Arguments | Reader]] = [
    (
        "scroll",
        rf"(?:scroll|page|go|move)(?: back| further| {_PAGE}| it)? ?(?P<way>up|down)(?:wards?)?{_AMOUNT}"
        rf"(?: (?:on )?{_PAGE})?{_AMOUNT}",
        _direction,
    ),
    (
        "scroll",
        rf"(?:scroll|down(?= )){_AMOUNT}|keep (?:on )?scrolling(?: down)?|(?:a bit )?further down",
        {"direction": "down"},
    ),
    (
        "control_video",
        rf"(?:{_GO}|skip|seek|rewind)(?: back)? to the {_TOP} of {_MEDIA}|(?:restart|replay) {_MEDIA}"
        rf"|(?:start|play) {_MEDIA} (?:over|from the {_TOP})|rewind(?: {_MEDIA})? to the {_TOP}",
        {"action": "seek", "seconds": 0},
    ),
    (
        "scroll",
        rf"(?:(?:scroll|skip|{_GO})(?: all the way| right)?(?: back)?(?: up)?|back) to (?:the )?(?:very )?{_TOP}"
        rf"(?: of {_PAGE})?|(?:scroll|go) all the way (?:back )?up|{_TOP} of {_PAGE}",
        {"direction": "top"},
    ),
    (
        "scroll",
        rf"(?:scroll|skip|{_GO})(?: all the way| right)?(?: down)? to (?:the )?(?:very )?{_BOTTOM}"
        rf"(?: of {_PAGE})?|(?:scroll|go) all the way down|{_BOTTOM} of {_PAGE}",
        {"direction": "bottom"},
    ),
    (
        "go_back",
        rf"(?:{_GO} )?back(?: a page| one(?: page)?)?|(?:(?:{_GO}(?: back)?|back|return) to (?:the )?)"
        r"(?:previous|last) page(?: (?:i|we) (?:was|were) on)?|previous page"
        rf"|{_GO} back to where (?:i was|we were)|(?:hit|press|click) (?:the back button|back)",
        {},
    ),
    ("go_forward", rf"(?:{_GO} )?forwards?(?: a page| one(?: page)?)?", {}),
    ("reload", rf"(?:re-?load|refresh)(?: {_PAGE}| it| this)?|load {_PAGE}", {}),
    ("close_tab", rf"(?:close(?: out)?|shut|get rid of) (?:{_PAGE}|that tab)", {}),
    (
        "control_video",
        rf"pause(?: {_MEDIA}| it| this| that)?|stop (?:playing|(?:playing )?{_MEDIA})",
        {"action": "pause"},
    ),
    (
        "control_video",
        rf"(?:(?:press|hit) )?play(?: {_MEDIA}| it)?|(?:resume|unpause)(?: {_MEDIA}| it| playing)?"
        rf"|(?:start|continue) {_MEDIA}|(?:start|continue|keep) playing(?: {_MEDIA})?",
        {"action": "play"},
    ),
    (
        "control_video",
        rf"(?:(?:skip|seek|fast[- ]?forward|rewind|{_GO})(?: {_MEDIA})?(?: ahead| forward| back)? to"
        rf"|(?:play|start)(?: {_MEDIA}| it)? (?:from|at)) (?:the )?(?P<time>.+?)(?: mark| in)?"
        rf"(?: (?:in|of|into) {_MEDIA})?",
        _seek,
    ),
    (
        "control_video",
        rf"(?:rewind|(?:(?:skip|{_GO}) )?back(?:wards?)?)(?: {_MEDIA}| it)?(?: a bit|(?: by)? (?P<time>.+?))?"
        rf"(?: in {_MEDIA})?",
        _skip(-1),
    ),
    (
        "control_video",
        rf"(?:(?:fast[- ]?)?forward|(?:skip|{_GO}) forwards?|(?:skip|jump) ahead|skip(?! it$)(?= \w))"
        rf"(?: {_MEDIA}| it)?(?: a bit|(?: by)? (?P<time>.+?))?(?: in {_MEDIA})?",
        _skip(+1),
    ),
    (
        "switch_tab",
        rf"(?:{_OPEN}|show(?: me)?|(?:switch|change|flip)(?: back| over)? to|back to) (?P<name>.+) tab",
        _named("tab"),
    ),
    (
        "switch_tab",
        rf"(?:{_OPEN}|(?:switch|change)(?: back| over)? to) (?:the |my )?tab {_CALLED} (?P<name>.+)",
        _named("tab"),
    ),
    ("switch_tab", r"(?:switch|change) tabs? to (?P<name>.+)", _named("tab")),
    ("switch_tab", r"(?P<name>next|previous|first|last|other) tab", _named("tab")),
    ("switch_tab", r"(?:switch|change) (?:the )?tabs?", {"tab": "next"}),
    (
        "search_web",
        rf"(?:search(?: on)? {_WEB}|look {_WEB}|(?:do|run) an? (?:web|google|internet) search|web search)"
        r" (?:for|about|on) (?P<name>.+)",
        _named("query"),
    ),
    (
        "search_web",
        rf"(?:search(?: for)?|look (?:up|for)|find) (?P<name>.+?) (?:online|(?:on|in|with) {_WEB})",
        _named("query"),
    ),
    ("search_web", rf"look (?P<name>.+) up (?:online|on {_WEB})", _named("query")),
    (
        "follow_link",
        rf"(?:{_OPEN}|follow|(?:click|tap)(?: on)?|press|select) (?:the )?{_LINK} (?:{_CALLED} )?(?P<name>.+)",
        _named("link"),
    ),
    ("follow_link", rf"(?:{_OPEN}|follow|(?:click|tap)(?: on)?|press|select) (?P<name>.+) {_LINK}", _named("link")),
    ("follow_link", r"(?:click|tap) on (?P<name>[^\s,]+(?: [^\s,]+){0,3})", _named("link")),
    ("follow_link", rf"(?:{_OPEN}|show(?: me)?|see) (?P<name>.+) (?:page|section)", _link_on_page),
    ("follow_link", rf"(?:click|open up|open(?= the )|visit|{_GO} to) (?P<name>.+)", _link_on_page),
    ("follow_link", r"open (?P<name>.+)", _exact_link),
    ("open_url", rf"{_OPEN} (?:(?:the )?(?:web ?site|site|page|address|url) )?(?P<name>{_ADDRESS})", _named("url")),
    ("follow_link", rf"(?:{_GO} to (?:the )?)?(?P<name>next) page", _link_on_page),
    (
        "find_text",
        rf"(?:find(?: and highlight)?|highlight|(?:search|look) for|search {_PAGE} for) the (?:word|phrase|text)s?"
        rf" (?P<name>.+?)(?: (?:on|in) {_PAGE})?",
        _named("text"),
    ),
    (
        "find_text",
        rf"(?:find and highlight|highlight|(?:scroll(?: down| up)?|jump) to) (?P<name>.+?)(?: section)?"
        rf"(?: (?:on|in) {_PAGE})?",
        _quoted_text,
    ),
    ("find_text", rf"search {_PAGE} for (?!the )(?P<name>.+)", _quoted_text),
    ("find_text", rf"(?:find|search for) (?!the )(?P<name>.+) (?:on|in) {_PAGE}", _quoted_text),
    ("find_text", r"(?:find|search for) [\"“'](?P<name>.+?)[.]?[\"”']", _named("text")),
]
