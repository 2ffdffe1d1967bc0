"""The one list of a conversation's tools."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from aioverlay.core.tools import Ask, Tool
from aioverlay.tools.consent import Consent
from aioverlay.tools.narration import Narration
from aioverlay.tools.page_tools import SEARCH_URL, page_tools
from aioverlay.tools.scope import Scope
from aioverlay.tools.translation import translating

if TYPE_CHECKING:
    from aioverlay.core.conversation import Conversation
    from aioverlay.sources.browser import Browser


class Registry:
    """Keeps `conversation.tools` up to date with groups of tools, which may come and go while it runs.

    It starts with the page tools and those that the conversation already had. `ask` puts a question to the user, and
    with None only a microphone can bring an answer. `allow` names the MCP servers and tools that need no question.
    """

    def __init__(
        self,
        conversation: "Conversation",
        *,
        browser: "Browser | None" = None,
        ask: Ask | None = None,
        allow: Iterable[str] = (),
        search_url: str = SEARCH_URL,
    ) -> None:
        self.conversation = conversation
        self.consent = Consent(conversation, ask, allow)
        self.scope = Scope(conversation, browser)
        self.groups: dict[str, list[Tool]] = {"own": list(map(self.consent.aloud.asking, conversation.tools))}
        self.register("page", page_tools(self.scope, self.consent, search_url))
        self.register("reading", Narration(self.scope).tools())

    def register(self, group: str, tools: Iterable[Tool]) -> None:
        """Add a group, or replace it. Of two tools with one name, the earlier group's is kept."""
        self.groups[group] = [self.consent.aloud.asking(translating(tool, self.conversation)) for tool in tools]
        by_name: dict[str, Tool] = {}
        for members in self.groups.values():
            for tool in members:
                by_name.setdefault(tool.name, tool)
        if list(by_name.values()) != self.conversation.tools:
            self.conversation.tools = list(by_name.values())
            self.conversation.refresh()
