"""Tells a page's main content from its clutter. When in doubt, a block is content."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate

from aioverlay.sources.formats.html.blocks import Block, Region

# Sizes are in bytes.
MIN_PROSE = 80  # a shorter block is a label, a value or a link
MIN_ARTICLE = 1200  # a page with less prose is terse, and its facts may be anywhere on it
MAX_TEASER = 600
MAX_WIDGET = 400  # of prose, in what is named as clutter but lies amid the article
MAX_CONTACT = 500
MAX_BYLINE = 150
MIN_REPEAT = 60  # a shorter block may well be there twice, as a price or an hour is


class Kind(IntEnum):
    """What a region says that it is. Within another, the later kind wins."""

    PLAIN = 0
    REPLIES = 1
    MARGIN = 2  # beside or around the content, where a terse page keeps its hours and address
    WIDGET = 3
    FURNITURE = 4  # never the content, however much it says


_TAGS = {"nav": Kind.FURNITURE, "search": Kind.FURNITURE, "aside": Kind.MARGIN, "footer": Kind.MARGIN}
_ROLES = dict.fromkeys(("navigation", "search", "menu", "menubar", "toolbar"), Kind.FURNITURE)
_ROLES |= dict.fromkeys(("banner", "complementary", "contentinfo"), Kind.MARGIN)
_ROLES |= dict.fromkeys(("dialog", "alertdialog"), Kind.WIDGET)
# The words of classes and ids, which are English in nearly every language's pages. A bare "menu" may be a restaurant's.
_NAMES = {
    Kind.FURNITURE: r"cookies? ?(?:banner|bar|notice|consent|law|popup|policy|message)|consent|gdpr|onetrust|cookiebot"
    r"|breadcrumbs?|skip ?(?:links?|to)|editsection",
    Kind.WIDGET: r"(?:site|main|top|sub)?nav(?:bar|box|igation|header)?|(?:main|top|site|mobile|mega) ?menu|pagination"
    r"|pager|[a-z]*share|sharing|sharedaddy|social|addthis|related(?:posts)?|recommend(?:ed|ations)|recirc\w*|popular"
    r"|trending|most read|read more|more stories|outbrain|taboola|newsletter|subscribe|subscription|sign ?up|log ?in"
    r"|ads?|advert\w*|sponsor\w*|promo|modal|popup|tags|toolbar|respond|comment form|catlinks|cookies?",
    Kind.MARGIN: r"side ?bar|(?:site|page)?footer|site header|masthead|rail|copyright|disclaimer|disclosure",
    Kind.REPLIES: r"comments?(?:list)?|answers?|replies|reviews",
}
_NAMED = {kind: re.compile(rf"\b(?:{words})\b") for kind, words in _NAMES.items()}
_STATE = re.compile(r"(?<!\S)(?:has|with|no|is|tag|category)[-_]\S*")  # classes that do not say what an element is
_CLOCK = r"\d\d?(?:[:.h]\d\d|\s?[ap]\.?m\b|h\b)"
_CONTACT = re.compile(
    rf"{_CLOCK}[^\d\n]{{1,9}}{_CLOCK}|(?<![\w.-])[+(0]\d[\d ()./-]{{7,16}}\d|\b\d{{3}}[-.]\d{{3}}[-.]\d{{4}}"
)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


def split(blocks: list[Block], regions: list[Region], title: str, is_article: bool) -> tuple[list[Block], list[Block]]:
    """The content and the clutter. `title` has the words that the page calls itself by."""
    kept = _Layout(blocks, regions, title).content(is_article) if blocks else []
    if not kept:
        return _without_repeats(blocks), []
    chosen = set(kept)
    clutter = {block.text: block for n, block in enumerate(blocks) if n not in chosen and block.linked == 1}
    rest = [b for n, b in enumerate(blocks) if n not in chosen and clutter.get(b.text, b) is b]
    return _without_repeats([blocks[n] for n in kept]), _without_repeats(rest)


class _Totals:
    """Sums a number for each block over any region at once."""

    def __init__(self, values: Iterable[float]) -> None:
        self.running = [0, *accumulate(values)]
        self.all = self.running[-1]

    def __call__(self, region: Region) -> float:
        return self.running[region.end] - self.running[region.start]

    def middle(self) -> int:
        return max(0, bisect_left(self.running, self.all / 2) - 1)


class _Layout:
    """A page's blocks, each weighed and given a kind."""

    def __init__(self, blocks: list[Block], regions: list[Region], title: str) -> None:
        self._blocks, self._regions = blocks, regions
        self._sizes = [block.size for block in blocks]
        self._size = _Totals(self._sizes)
        self._linked = [block.linked for block in blocks]
        self._main = next((r for r in regions if r.tag == "main" or r.role == "main"), None)
        named = {region: kind for region in regions if (kind := _kind(region))}
        self._title = self._find_title(title, named)
        self._count_teasers_as_links()
        self._prose = [
            size * (1 - linked) if (size >= MIN_PROSE or block.is_data) and linked < 0.5 and not block.level else 0
            for block, size, linked in zip(blocks, self._sizes, self._linked, strict=True)
        ]
        prose = _Totals(self._prose)
        self._named = {region: kind for region, kind in named.items() if not self._is_misnamed(region, kind, prose)}
        self._kinds = self._spread(self._named)

    def content(self, is_article: bool) -> list[int]:
        """The content's blocks by number, in the order to read them."""
        prose = _Totals(0 if kind else size for size, kind in zip(self._prose, self._kinds, strict=True))
        body = self._body(prose)
        replies = sum(size for size, kind in zip(self._prose, self._kinds, strict=True) if kind == Kind.REPLIES)
        is_terse = prose(body) + replies < MIN_ARTICLE and not is_article
        if is_terse:
            body = self._holding(self._main or self._regions[0], self._title)
        paragraphs = [n for n in range(body.start, body.end) if self._prose[n] and not self._kinds[n]]
        start = self._start(body, paragraphs)
        core = range(start, paragraphs[-1] + 1 if paragraphs else start)
        links = self._link_lists()
        listed = sum(self._sizes[n] for n in range(start, body.end) if links[n] and not self._kinds[n])
        is_listing = listed > prose(body) and bool(self._main or self._title is not None or listed > MIN_ARTICLE)
        amid = self._amid(core)

        def is_content(n: int) -> bool:
            if self._kinds[n] > Kind.REPLIES:
                return n in amid
            return n in core or is_listing or not links[n] or self._kinds[n] == Kind.REPLIES

        kept = dict.fromkeys(filter(is_content, range(start, body.end)))
        kept |= dict.fromkeys(self._replies(start, is_terse))
        kept = dict.fromkeys(sorted(kept))
        if is_terse:
            rest = range(start if self._main else 0, len(self._blocks))
            kept |= dict.fromkeys(n for n in rest if self._kinds[n] <= Kind.MARGIN and not links[n])
        if not is_article:
            kept |= dict.fromkeys(n for n in self._contacts() if not links[n])
        order = [n for n in kept if not self._blocks[n].is_button]
        if self._title in kept and self._title is not None and self._title - start < 4:
            order.sort(key=lambda n: n != self._title)
        return self._without_bare_headings(order)

    def _find_title(self, title: str, named: dict[Region, Kind]) -> int | None:
        """The heading that shares most with the page's title, or else its first <h1>."""
        wanted = set(re.findall(r"\w+", title.lower()))
        kinds = self._spread(named)
        sizes = zip(self._sizes, self._linked, kinds, strict=True)
        text = _Totals(size if size >= MIN_PROSE and linked < 0.5 and not kind else 0 for size, linked, kind in sizes)
        last = text.middle() if text.all >= MIN_ARTICLE else len(self._blocks)

        def score(n: int) -> float:
            block, words = self._blocks[n], set(re.findall(r"\w+", self._blocks[n].text.lower()))
            shared = len(words & wanted) if len(words & wanted) > 0.7 * len(words) else 0
            if block.level > 1 and shared < min(3, len(wanted) or 1):
                return 0
            in_main = self._main is not None and n in self._main
            return (shared + 2 * (block.level == 1)) * (2 if in_main else 1) / (1 + bool(kinds[n]) + block.leads_away)

        best = max((n for n, block in enumerate(self._blocks[: last + 1]) if block.level), key=score, default=None)
        return best if best is not None and score(best) else None

    def _count_teasers_as_links(self) -> None:
        """A teaser is a small region whose heading leads to another page. Its summary is no prose of this one."""
        headings = _Totals(bool(block.level and block.leads_away and block.linked > 0.6) for block in self._blocks)
        done = 0
        for region in self._regions[1:]:
            is_small = self._size(region) <= MAX_TEASER
            if region.start >= done and is_small and headings(region) and self._title not in region:
                self._linked[region.span], done = [1] * (region.end - region.start), region.end

    def _is_misnamed(self, region: Region, kind: Kind, prose: _Totals) -> bool:
        """Whether a region holds the content, whatever it is called."""
        if self._main and region.start <= self._main.start and self._main.end <= region.end:
            return True
        if self._title in region and region.tag != "nav" and (prose(region) or kind != Kind.MARGIN):
            return True
        is_most = prose(region) > max(prose.all / 2, MAX_WIDGET) and (not self._main or region.start in self._main)
        return is_most and Kind.REPLIES < kind < Kind.FURNITURE

    def _spread(self, named: dict[Region, Kind]) -> list[Kind]:
        """Each block's kind."""
        kinds = [Kind.PLAIN] * len(self._blocks)
        for region, kind in named.items():
            if kind > kinds[region.start] or kind > kinds[region.end - 1]:
                kinds[region.span] = [max(kind, other) for other in kinds[region.span]]
        return kinds

    def _around(self, index: int) -> Iterator[Region]:
        """The regions that hold a block, innermost first."""
        return (region for region in reversed(self._regions) if index in region)

    def _body(self, prose: _Totals) -> Region:
        """The smallest region with the title and most of the prose, which is not one of several alike."""
        title = self._title
        for region in self._around(title) if title is not None else ():
            if region.tag == "article" and prose(region) >= max(MIN_ARTICLE, prose.all / 3):
                anchor, enough = region.start, prose(region)
                break
        else:
            anchor, enough = prose.middle(), prose.all * 0.8
            if self._main and prose(self._main) >= prose.all / 3:
                return self._holding(self._main, title)
        body = next(region for region in self._around(anchor) if prose(region) >= enough)
        body = self._holding(body, title)
        alike = Counter((r.parent, r.tag, r.classes) for r in self._regions if prose(r) or r.tag == "section")
        while body.parent and (body.end - body.start == 1 or alike[body.parent, body.tag, body.classes] > 1):
            body = body.parent
        return body

    def _holding(self, region: Region, index: int | None) -> Region:
        while region.parent and index is not None and index not in region:
            region = region.parent
        return region

    def _start(self, body: Region, paragraphs: list[int]) -> int:
        """Where the content begins: at its title, or the date above that, but never after its first paragraphs."""
        title = self._title
        if title is None or title not in body:
            first = (n for n in range(body.start, body.end) if self._linked[n] < 0.5 and not self._kinds[n])
            return body.start if body is self._main else next(first, body.start)
        if sum(self._prose[n] for n in paragraphs if n < title) > MAX_WIDGET:
            return paragraphs[0]
        above = range(max(body.start, title - 2), title)
        return next((n for n in above if not self._kinds[n] and _YEAR.search(self._blocks[n].text)), title)

    def _link_lists(self) -> list[bool]:
        """For each block, whether it is in a region that is mostly links, with their heading or label."""
        linked = _Totals(size * share for size, share in zip(self._sizes, self._linked, strict=True))
        facts = _Totals(bool(p or _CONTACT.search(b.text)) for p, b in zip(self._prose, self._blocks, strict=True))
        lists, done = [share > 0.7 for share in self._linked], 0
        for region in self._regions[1:]:
            is_links = linked(region) > 0.7 * self._size(region) and not facts(region)
            if region.start >= done and is_links and self._title not in region:
                lists[region.span], done = [True] * (region.end - region.start), region.end
        if self._title is not None:
            lists[self._title] = False
        return lists

    def _amid(self, core: range) -> set[int]:
        """The blocks that are named as clutter but belong to the article, as its notes and its byline do."""
        prose, kept = _Totals(self._prose), set[int]()
        for region, kind in self._named.items():
            is_amid = core.start <= region.start <= core.stop and region.start not in kept
            if is_amid and Kind.REPLIES < kind < Kind.FURNITURE:
                size = self._size(region)
                is_note = kind == Kind.MARGIN and (size < MAX_BYLINE or prose(region) > size / 2)
                if is_note or prose(region) > max(MAX_WIDGET, 0.7 * size):
                    kept.update(n for n in range(region.start, region.end) if self._kinds[n] <= kind)
        return kept

    def _replies(self, start: int, is_terse: bool) -> Iterator[int]:
        """The comments and answers that follow the start, with their authors."""
        prose, done = _Totals(self._prose), start
        for region, kind in self._named.items():
            if kind == Kind.REPLIES and region.start >= done and (is_terse or prose(region)):
                yield from (n for n in range(region.start, region.end) if self._kinds[n] <= Kind.MARGIN)
                done = region.end

    def _contacts(self) -> Iterator[int]:
        """The small regions with opening hours, a telephone number or an address, wherever they are."""
        found = _Totals(
            kind < Kind.FURNITURE and bool(_CONTACT.search(block.text))
            for block, kind in zip(self._blocks, self._kinds, strict=True)
        )
        done = 0
        for region in self._regions:
            is_small = self._size(region) <= MAX_CONTACT
            if region.start >= done and is_small and (found(region) or region.tag == "address"):
                yield from (n for n in range(region.start, region.end) if self._kinds[n] < Kind.FURNITURE)
                done = region.end

    def _without_bare_headings(self, order: list[int]) -> list[int]:
        """A heading goes where all that is under it has gone."""
        kept: list[int] = []
        for n in reversed(order):
            level, following = self._blocks[n].level, kept[-1] if kept else None
            is_cut_off = following != n + 1 and n + 1 < len(self._blocks) and n != self._title
            if not (level and is_cut_off and (following is None or 0 < self._blocks[following].level <= level)):
                kept.append(n)
        return kept[::-1]


def _kind(region: Region) -> Kind:
    kind = max(_TAGS.get(region.tag, Kind.PLAIN), _ROLES.get(region.role, Kind.PLAIN))
    # A section's or a heading's id is made from its words, so it says nothing of its kind.
    names = (
        region.classes
        if region.tag not in ("div", "ul", "form") or "section" in region.classes.split()
        else f"{region.id} {region.classes}"
    )
    return max(kind, _named_kind(names))


@lru_cache(maxsize=2048)
def _named_kind(names: str) -> Kind:
    words = re.sub(r"[-_]+|(?<=[a-z])(?=[A-Z])", " ", _STATE.sub("", names)).lower()
    return next((kind for kind, pattern in _NAMED.items() if pattern.search(words)), Kind.PLAIN)


def _without_repeats(blocks: list[Block]) -> list[Block]:
    """Pages repeat a block for another size of screen, and a caption as its picture's description."""
    kept: list[Block] = []
    for block in blocks:
        last = kept[-1] if kept else Block("")
        is_again = block.words == last.words and (last.level or block.linked == 1 or block.size >= MIN_REPEAT)
        if _is_image(last) and last.words in block.text:
            kept[-1] = block
        elif block.level or not (is_again or (_is_image(block) and block.words in last.text)):
            kept.append(block)
    return kept


def _is_image(block: Block) -> bool:
    return block.text.startswith("(image: ") and block.text.endswith(")")
