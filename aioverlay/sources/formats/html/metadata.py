"""What a page says of itself, in <meta> and in schema.org's JSON-LD.

A reader sees none of it, so only short values of known fields are taken, and only where the text lacks them.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from aioverlay.sources.formats.html.blocks import Block
from aioverlay.sources.formats.html.inline import one_line, visible

MAX_VALUE = 60  # characters
MAX_FACTS = 20
MAX_VALUES = 7  # of one field, which is enough for a week's hours
BYLINE_BLOCKS = 8  # how far below the title a date still counts as the article's

_OFFER = {"Price": "offers.price+priceCurrency", "Lowest price": "offers.lowPrice+priceCurrency"}
_OFFER |= {"Availability": "offers.availability"}
_RATING = {"Rating": "aggregateRating.ratingValue", "Ratings": "aggregateRating.ratingCount"}
_ADDRESS = "address.streetAddress+addressLocality+postalCode"
# For each kind of thing, the label and the path of each fact. Fields joined by + make one value.
_FACTS = {
    "Recipe": {"Makes": "recipeYield", "Preparation": "prepTime", "Cooking": "cookTime", "Total time": "totalTime"}
    | {"Calories": "nutrition.calories", **_RATING},
    "Product": {"Brand": "brand.name", **_OFFER, **_RATING},
    "Event|Festival": {"Starts": "startDate", "Ends": "endDate", "Venue": "location.name"}
    | {"Address": f"location.{_ADDRESS}", **_OFFER},
    "Business|Restaurant|Store|Shop|Hotel|Museum|Library|Bakery|Dentist|Pharmacy": {"Address": _ADDRESS}
    | {"Telephone": "telephone", "Hours": "openingHours", "Open": "openingHoursSpecification.dayOfWeek+opens+closes"},
}


class Metadata:
    """A page's title, byline and structured data."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        title = tree.css_first("head > title")
        self.title = visible(title.text()).rstrip("¶") if title else ""
        tags = (node.attributes for node in tree.css("meta[content]"))
        meta = {tag.get("property") or tag.get("name"): tag["content"] or "" for tag in tags}
        self._things = list(_things(tree))
        article = next(iter(self._of_type("Article|Posting|Report")), {})
        self.headline = str(article.get("headline") or meta.get("og:title", ""))
        published = str(article.get("datePublished") or meta.get("article:published_time", ""))
        self._date = date[0] if (date := re.match(r"\d{4}-\d\d-\d\d", published)) else ""
        self._authors = _values(article, "author.name") or _values(article, "author") or _values(meta, "author")
        self.is_article = bool(self._date)

    def added_to(self, content: list[Block]) -> list[Block]:
        """The content, with the facts that it lacks below its title."""
        if not content or not (self._things or self._date):
            return content
        words = set(_words(" ".join(block.text for block in content)))
        facts = [(label, value) for label, value in self._facts() if not words.issuperset(_essence(value))]
        if self._date and not any(
            self._date[:4] in block.text for block in content[:BYLINE_BLOCKS] if block.size < 200
        ):
            facts.insert(0, ("Published", self._date))
        lines = [Block(f"- {label}: {value}") for label, value in dict.fromkeys(facts[:MAX_FACTS])]
        at = 1 if content[0].level else 0
        return [*content[:at], *lines, *content[at:]]

    def _facts(self) -> Iterator[tuple[str, str]]:
        if self.is_article and self._authors:
            yield "Author", ", ".join(self._authors)
        for kind, fields in _FACTS.items():
            if len(things := self._of_type(kind)) == 1:  # Of several, none is what the page is about.
                for label, path in fields.items():
                    values = _values(things[0], path)
                    if len(values) == 1 or not path.startswith("offers"):  # Several prices mean nothing unnamed.
                        yield from ((label, value) for value in values)

    def _of_type(self, kind: str) -> list[dict[str, Any]]:
        return [thing for thing in self._things if re.search(rf"(?:{kind})\b", str(thing.get("@type")))]


def _things(tree: LexborHTMLParser) -> Iterator[dict[str, Any]]:
    for script in tree.css('script[type="application/ld+json"]'):
        with suppress(ValueError, RecursionError):
            for top in _each(json.loads(script.text(), strict=False)):
                if isinstance(top, dict):
                    yield from (thing for thing in _each(top.get("@graph", top)) if isinstance(thing, dict))


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _values(thing: dict[Any, Any], path: str) -> list[str]:
    *steps, fields = path.split(".")
    owners = [thing]
    for step in steps:
        owners = [inner for owner in owners for inner in _each(owner.get(step)) if isinstance(inner, dict)]
    first, *others = fields.split("+")
    values = []
    for owner in owners:
        rest = [_plain(owner.get(field)) for field in others]
        values += [" ".join([text, *filter(None, rest)]) for text in map(_plain, _each(owner.get(first))) if text]
    return list(dict.fromkeys(values))[:MAX_VALUES]


def _plain(value: Any) -> str:
    """A value as people write it, or nothing if it is no short text or number."""
    if not isinstance(value, str | int | float):
        return ""
    text = re.sub(r"^https?://schema\.org/", "", one_line(visible(str(value))))
    if len(text) > MAX_VALUE or "://" in text:
        return ""
    if duration := re.fullmatch(r"P(?:0[YM])*(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:[\d.]+S)?", text):
        parts = zip(duration.groups("0"), ("d", "h", "min"), strict=True)
        return " ".join(f"{int(number)} {unit}" for number, unit in parts if int(number))
    if re.fullmatch(r"In[A-Z]\w+|OutOfStock|SoldOut|PreOrder|BackOrder", text):
        return re.sub(r"\B(?=[A-Z])", " ", text).lower()
    return re.sub(r"^(\d{4}-\d\d-\d\d)T(\d\d:\d\d).*", r"\1 \2", text)


def _words(text: str) -> list[str]:
    return re.findall(r"\d+(?:[.,]\d+)?|[^\W\d]+", text.lower())


def _essence(value: str) -> list[str]:
    """The words that the text must have for a value to add nothing: only the numbers, if it starts with one."""
    return [word for word in _words(value) if word[0].isdigit() or not value[0].isdigit()]
