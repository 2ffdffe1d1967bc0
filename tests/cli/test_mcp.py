"""MCP servers and consent, through the installed command."""

import json
import sys

import pytest

from aioverlay.app.layers import config_path
from tests.support.command import EXAMPLES, objects, run
from tests.support.gemini_server import Reply
from tests.support.openai_server import calls, openai_server, says
from tests.support.terminal import CTRL_D, Terminal

SERVERS = json.dumps({"mcpServers": {"time": {"command": sys.executable, "args": ["-m", "mcp_server_time"]}}})
ASKS_THE_TIME = Reply("Done.", calls=[("time__get_current_time", {"timezone": "Asia/Tokyo"})])


@pytest.fixture
def servers(tmp_path):
    (tmp_path / "mcp.json").write_text(SERVERS)
    return tmp_path / "mcp.json"


@pytest.mark.parametrize("allowed", [True, False])
def test_a_script_runs_only_what_is_allowed(gemini, servers, allowed):
    gemini.replies.append(ASKS_THE_TIME)
    allow = "time" if allowed else "time.convert_time"
    result = run("chat", "What is the time?", "--json", "--mcp", servers, "--allow", allow)
    (call,) = (event for event in objects(result.out) if event["type"] == "tool")
    assert call["ok"] is allowed and ("+09:00" in str(gemini.tool_results)) is allowed
    assert allowed or "--allow time.get_current_time" in call["result"]


def test_the_repl_lists_the_tools_and_asks(gemini, servers):
    gemini.replies += [ASKS_THE_TIME, ASKS_THE_TIME]
    with Terminal("chat", "What is the time?", "-i", "--mcp", servers, columns=120) as repl:
        repl.expect('Run time.get_current_time with {"timezone": "Asia/Tokyo"}?')
        repl.expect("Allow?")
        repl.enter("always")
        repl.expect("Done.", status="ready")
        repl.enter("And now?")
        repl.until(lambda: repl.text.count("Done.") == 2)
        repl.enter("/tools")
        repl.expect("time.convert_time (asks first)")
        assert "time.get_current_time (allowed)" in repl.text and "follow_link" in repl.text
        repl.press(CTRL_D)
        assert repl.wait() == 0


def test_doctor_tries_the_servers_of_the_settings(configure):
    configure('mcp = ["mcp.json", "more.json"]\nallow = "time.convert_time"')
    config_path().with_name("mcp.json").write_text(SERVERS)
    config_path().with_name("more.json").write_text('{"mcpServers": {"lost": {"command": "no-such-program"}}}')
    out = run("doctor").out
    assert "time.convert_time (allowed)" in out and "Problem: The MCP server lost could not run no-such-program" in out


def test_nothing_is_taken_from_the_working_folder_and_mistakes_are_named(gemini, servers):
    (servers.parent / ".mcp.json").write_text(SERVERS)
    result = run("chat", "--lines", "--allow", "time", input="/tools\n", cwd=servers.parent)
    assert "No MCP server is set" in result.err and "--allow time names no MCP server" in result.err
    assert "Cannot read none.json" in run("chat", "Hello", "--mcp", "none.json", status=2).err


def test_a_spoken_yes_on_gemini(gemini, servers):
    heard = iter(["What is the time?", "Oui."])
    gemini.hears = lambda _: next(heard)
    gemini.replies += [ASKS_THE_TIME, ASKS_THE_TIME]
    result = run("talk", "--mcp", servers, *["--mock-audio", EXAMPLES / "hello.wav"] * 2)
    question = 'Run time.get_current_time with {"timezone": "Asia/Tokyo"}?'
    assert result.out.splitlines()[1:] == [f"Assistant: {question}", "You: Oui.", "Assistant: Done."]
    assert ["+09:00" in str(each) for each in gemini.tool_results] == [False, True]


def test_a_served_model_calls_the_tools(servers):
    function = {"name": "time__get_current_time", "arguments": '{"timezone": "Asia/Tokyo"}'}
    with openai_server(calls({"index": 0, "id": "1", "function": function}), says("Late.")) as server:
        flags = "--backend", "openai", "--endpoint", server.url, "--mcp", servers, "--allow", "time"
        assert run("chat", "What is the time?", *flags).out == "Late.\n"
    assert "+09:00" in server.asked[1]["messages"][-1]["content"]
