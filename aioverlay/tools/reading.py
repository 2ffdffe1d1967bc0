"""The tools that read: the page, its links, and the conversation."""

from aioverlay.core.errors import ToolError
from aioverlay.core.redaction import clean_url
from aioverlay.core.text import fenced, one_line
from aioverlay.core.transcript import Turn
from aioverlay.tools.matching import terms
from aioverlay.tools.results import PART_CHARS, contents, controls_in, counted, listed, part, short, within
from aioverlay.tools.scope import Scope

SPOKEN_LINKS = 8


class Reading:
    """Gives the model what it was not given at the start. None of it changes anything."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    async def read_page(self, offset: float = 0) -> str:
        page = self._scope.need_page()
        if offset and offset >= len(page.text):
            raise ToolError("There is no more on this page.")
        rest = part(page, int(offset)) if offset else await contents(page, await self._scope.tab_if_still_there())
        return f"Here is the page.\n{rest}"

    async def list_links(self) -> str:
        """Those of the main content come first."""
        page = self._scope.need_page()
        main = page.main_text[: 10 * PART_CHARS]
        links = list({link.label: link for link in page.links if link.label.strip()}.values())
        links.sort(key=lambda link: link.label not in main)
        controls = await controls_in(await self._scope.tab_if_still_there())
        if not links:
            return f"This page has no links.{controls}"
        names = listed([short(link.label) for link in links[:SPOKEN_LINKS]], "and")
        said = (
            f"This page has {counted(len(links), 'link')}{', starting with' if links[SPOKEN_LINKS:] else ':'} {names}."
        )
        return f"{said}\n{within(f'- {short(link.label)}: {clean_url(link.url)}' for link in links)}{controls}"

    async def recall(self, query: str = "") -> str:
        turns, wanted = self._scope.conversation.transcript.turns, set(terms(query))
        if not turns:
            raise ToolError("Nothing has been said yet.")
        lines = [_line(turn) for turn in turns]
        scores = [len(wanted.intersection(terms(line))) for line in lines]
        chosen: set[int] = set()
        room = PART_CHARS
        for n in sorted(range(len(turns)), key=lambda n: (scores[n], n), reverse=True):
            if room <= 0 or (chosen and not scores[n] and any(scores)):
                break
            other = n + 1 if turns[n].role == "user" else n - 1  # a question goes with its answer
            pair = {n, other}.intersection(range(len(turns))) - chosen
            room -= sum(len(lines[n]) for n in pair)
            chosen |= pair
        return "Here is what was said.\n" + fenced("\n".join(lines[n] for n in sorted(chosen)))


def _line(turn: Turn) -> str:
    place = f" (on {short(turn.page.title)}, {clean_url(turn.page.url)})" if turn.page else ""
    return f"{turn.role.title()}{place}: {one_line(turn.marked_text, PART_CHARS // 4)}"
