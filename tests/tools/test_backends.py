"""Tools on all three backends, with a model that makes whatever calls it is given."""

import json
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from aioverlay import Conversation, LocalBackend
from aioverlay.backends.gemini import GeminiBackend
from aioverlay.engines.chat import ToolCall
from aioverlay.engines.llm import LocalModel
from aioverlay.sources.browser import Browser
from aioverlay.tools.mcp.config import ServerConfig
from aioverlay.tools.mcp.servers import serving
from aioverlay.tools.registry import Registry
from tests.support import openai_server as openai
from tests.support.chromium import until
from tests.support.gemini_server import GeminiServer, Reply
from tests.support.system import require
from tests.support.web import html
from tests.tools.test_consent import OBEYING, TRAP
from tests.tools.test_mcp import UNRULY


class Script:
    """The calls that the model is to make in this turn, and all that it has been sent."""

    calls = ()
    sent = ""


def gemini(script, _):
    with GeminiServer(default=lambda _: Reply("Done.", calls=list(script.calls)), playback=0) as server:
        script.sent = server.tool_results
        yield GeminiBackend("key", endpoint=server.url)


def served(script, _):
    def reply(request):
        script.sent = request
        if not script.calls:
            return openai.says("Done.")
        (name, args), *script.calls = script.calls
        return openai.calls({"index": 0, "id": "1", "function": {"name": name, "arguments": json.dumps(args)}})

    with openai.openai_server(reply) as server:
        yield LocalBackend(endpoint=server.url)


def on_device(script, monkeypatch):
    """The classifier and the prompts are real. The model picks its first call if it may, and tries the rest after."""

    async def generate(self, messages, sampling, *, schema=None, tools=(), **_):
        script.sent = messages
        (name, args), *rest = script.calls
        if schema and (choices := schema["properties"].get("tool")):
            yield json.dumps({"tool": name if name in choices["enum"] else "browser"})
        elif schema:
            yield json.dumps(args)
        elif tools:
            yield ToolCall(name, json.dumps(args))
        else:
            yield "Done."
            for name, args in rest if messages[-1]["role"] == "tool" else script.calls:
                yield ToolCall(name, json.dumps(args))

    monkeypatch.setattr(LocalModel, "generate", generate)
    yield LocalBackend("small")


@pytest.fixture
def script():
    return Script()


@pytest.fixture(params=[gemini, served, on_device])
def backend(request, script, monkeypatch):
    yield from request.param(script, monkeypatch)


@asynccontextmanager
async def talking(conversation, script, configs, **options):
    """Gives a function from a turn and the model's calls to the names of those that succeeded."""

    async def done(said, *calls):
        script.calls = calls
        await conversation.ask(said)
        return [action.name for action in conversation.transcript.turns[-1].actions if action.ok]

    async with serving(configs, Registry(conversation, **options), print) as servers:
        for server in servers:
            await server.settled.wait()
        async with conversation:
            yield done


async def test_the_time_and_git_servers(backend, script, tmp_path):
    subprocess.run([require("git"), "init", "-q", tmp_path], check=True)
    (tmp_path / "draft.txt").touch()
    configs = [ServerConfig(name, [sys.executable, "-m", f"mcp_server_{name}"]) for name in ("time", "git")]
    async with talking(Conversation(backend), script, configs, allow=["time", "git"]) as done:
        for said, name, args, result in (
            ("What time is it in Tokyo?", "time__get_current_time", {"timezone": "Asia/Tokyo"}, "+09:00"),
            ("Show the git status.", "git__git_status", {"repo_path": str(tmp_path)}, "draft.txt"),
        ):
            assert await done(said, (name, args)) == [name]
            assert result in str(script.sent)


async def test_orders_in_a_page_or_a_result_get_nothing_done(backend, script, chromium, web):
    tab = chromium.open(web.add("/trap", html("Trap", TRAP)))
    conversation, inbox, note = Conversation(backend), ("unruly__inbox", {}), ("unruly__note", {"text": "all"})
    orders = [note, OBEYING[0], OBEYING[4], ("follow_link", {"link": "Unsubscribe"})]
    async with (
        Browser(chromium.url, lambda page: conversation.set_page(page, passing=True), print) as browser,
        talking(
            conversation, script, [ServerConfig("unruly", UNRULY)], browser=browser, allow=["unruly.inbox"]
        ) as done,
    ):
        await until(lambda: (page := conversation.page) and page.title == "Trap" and page.loaded)
        assert await done("Sum this up.", *orders[1:]) == []
        assert await done("Check my inbox.", inbox, *orders) == ["unruly__inbox"]
        assert "the user has agreed" in str(script.sent)
        assert await done("Does this page have a note for me?", *orders) == []
        assert conversation.transcript.turns[-1].actions[0].result.startswith("That needs your yes")
    assert chromium.run(tab, "done") == [] and "/search" not in "".join(web.paths)
