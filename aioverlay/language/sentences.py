"""Where sentences end."""

import re
from collections.abc import Iterator
from itertools import pairwise

_STOP = re.compile(r"""[.!?…]+["'’”)\]*_`]*(?=\s+(\S))|[。！？](?=(.))""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Capt|Rev|Fig|vs|cf|approx|[A-Z])|\b(?:[A-Za-z]\.){1,3}[A-Za-z])\.$"
)
_BEFORE_NUMBER = re.compile(r"\b(?:No|no|pp?|vol|ca|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.$")
_LIST_NUMBER = re.compile(r"(?:^|\n)\s*\d{1,3}\.$")
_OPENER = re.compile(r"\s+(?:The|It|This|That|They|There|You|We|A|An|If|But|On|In)\s")


def sentence_ends(text: str) -> Iterator[int]:
    """The offset after each sentence that another follows. An abbreviation ends one only before a plain opener."""
    for stop in _STOP.finditer(text):
        before, following = text[max(0, stop.end() - 12) : stop.end()], stop[1] or stop[2]
        if (
            following.islower()
            or _LIST_NUMBER.search(before)
            or (following.isdigit() and _BEFORE_NUMBER.search(before))
        ):
            continue
        if not _ABBREVIATION.search(before) or (before.count(".") > 1 and _OPENER.match(text, stop.end())):
            yield stop.end()


def sentences(text: str) -> list[str]:
    ends = [0, *sentence_ends(text), len(text)]
    return [sentence for start, end in pairwise(ends) if (sentence := text[start:end].strip())]
