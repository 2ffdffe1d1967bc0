"""The page that the user is on, and the one that the model may know of."""

from aioverlay.core.page import Page


class Whereabouts:
    def __init__(self, page: Page | None, *, remote: bool) -> None:
        self.page = self.shared = page
        self.passing = False  # the user only came by it, as when flicking through tabs
        self._remote = remote

    @property
    def private(self) -> bool:
        """Whether the page is kept from the model until the user speaks or types there."""
        return self.passing and self._remote

    def move(self, page: Page | None, *, passing: bool) -> bool:
        """Returns whether it is another page, and not a change to the same one."""
        moved = (page and page.visit) != (self.page and self.page.visit)
        self.passing = passing and (self.passing or page != self.page)
        self.page = page
        return moved

    def share(self) -> bool:
        """Returns whether that is news to the model."""
        news, self.shared = self.shared != self.page, self.page
        return news
