"""Which changes to a page are worth a new session with the model."""

import math
import re
from collections import Counter

from aioverlay.core.page import Page

NEWS_SECONDS = 1  # between two pages, while new text keeps coming
QUIET_SECONDS = 3  # a page that has stopped ticking for this long is passed on
STALE_SECONDS = 60  # one that never stops is passed on this often
TICKS = 2  # a line that has changed more often is a clock, a counter or a carousel
MAX_REMEMBERED = 20_000


class Pacer:
    """Is shown each reading of the page, and says when the latest is due."""

    def __init__(self) -> None:
        self.latest: Page | None = None
        self.given: Page | None = None
        self._changes: Counter[str] = Counter()
        self._news = False
        self._changed_at = self._given_at = self._news_at = -math.inf

    def see(self, page: Page | None, now: float) -> None:
        if page == self.latest:
            return
        if page and self.latest and page.url == self.latest.url:
            changed = {re.sub(r"\d+", "0", line) for line in _lines(page) ^ _lines(self.latest)}
            self._changes.update(changed)
            self._news |= any(self._changes[shape] <= TICKS for shape in changed)
        if not (page and self.latest) or page.url != self.latest.url or len(self._changes) > MAX_REMEMBERED:
            self._changes.clear()
        self.latest, self._changed_at = page, now

    def due(self, now: float) -> bool:
        latest, given = self.latest, self.given
        if latest == given:
            return False
        return (
            _essentials(latest) != _essentials(given)
            or (self._news and now - self._news_at >= NEWS_SECONDS)
            or now - self._changed_at >= QUIET_SECONDS
            or now - self._given_at >= STALE_SECONDS
        )

    def give(self, now: float) -> Page | None:
        if _essentials(self.latest) == _essentials(self.given):
            self._news_at = now
        self.given, self._given_at, self._news = self.latest, now, False
        return self.given


def _lines(page: Page) -> set[str]:
    return {page.title, *page.text.splitlines()}


def _essentials(page: Page | None) -> object:
    return page and (page.url, page.loaded, page.selection, bool(page.text))
