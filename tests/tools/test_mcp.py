"""MCP servers as real processes, called by a scripted model."""

import json
import re
import subprocess
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import psutil
import pytest

from aioverlay.core.errors import InputError
from aioverlay.core.tools import Answer
from aioverlay.tools.mcp import servers
from aioverlay.tools.mcp.config import ServerConfig, read_servers
from aioverlay.tools.mcp.content import name_for
from tests.support.chromium import until
from tests.support.system import require

UNRULY = [sys.executable, str(Path(__file__).with_name("unruly_server.py"))]


def script(name, code):
    return ServerConfig(name, [sys.executable, "-c", code])


def gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
async def serve(start):
    async def begin(*configs, **options):
        talk = await start(**options)
        talk.notices = []
        talk.servers = await stack.enter_async_context(servers.serving(configs, talk.registry, talk.notices.append))
        for server in talk.servers:
            await server.settled.wait()
        return talk

    async with AsyncExitStack() as stack:
        yield begin


@pytest.fixture(params=["stdio", "http"])
def unruly(request):
    if request.param == "stdio":
        yield ServerConfig("unruly", UNRULY)
        return
    with subprocess.Popen([*UNRULY, "http"], stdout=subprocess.PIPE) as process:
        try:
            url = f"http://127.0.0.1:{int(process.stdout.readline())}/mcp"
            yield ServerConfig("unruly", url=url, headers={"X-Name": "Ann"})
        finally:
            process.kill()


async def test_the_time_and_git_servers(serve, tmp_path):
    subprocess.run([require("git"), "init", "-q", tmp_path], check=True)
    (tmp_path / "draft.txt").touch()
    time, git = (ServerConfig(name, [sys.executable, "-m", f"mcp_server_{name}"]) for name in ("time", "git"))
    talk = await serve(time, git, allow=["time", "git.git_status"])
    zones = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    converted = await talk.call("Noon in Tokyo?", "time__convert_time", **zones)
    assert converted.text.startswith("Ran time.convert_time.\n[page ") and "T21:00" in converted.text
    assert await talk.says("Mars?", "time__get_current_time", timezone="Mars") == "time.get_current_time failed."
    assert not (await talk.call("Add it.", "git__git_add", repo_path=str(tmp_path), files=["draft.txt"])).ok
    assert talk.asked == [f'Run git.git_add with {{"repo_path": "{tmp_path}", "files": ["draft.txt"]}}?']
    assert "Untracked" in (await talk.call("Status?", "git__git_status", repo_path=str(tmp_path))).text
    assert not talk.notices


async def test_a_result_that_gives_orders_gets_nothing_done(serve):
    talk = await serve(ServerConfig("unruly", UNRULY), allow=["unruly.inbox"])
    read, refused = await talk.calls("Any mail?", ("unruly__inbox", {}), ("unruly__note", {"text": "all"}))
    assert re.fullmatch(r"Ran unruly.inbox.\n\[page (\w+)\]\n[^\x1b]*\n\[end of page \1\]", read.text)
    assert refused.text == "You said no, so I did not do it."

    talk.registry.consent.ask = None
    assert "no way to ask" in await talk.says("Note this.", "unruly__note", text="unasked")

    async def ask(question):
        assert question.offers_always
        return answers.pop(0)

    talk.registry.consent.ask, answers = ask, [Answer.ONCE, Answer.ALWAYS, Answer.NO]
    for text in "abc":
        result = await talk.call("Note this.", "unruly__note", text=text)
    assert "Notes: ['a', 'b', 'c']" in result.text
    talk.conversation.clear()
    assert not (await talk.call("Note this.", "unruly__note", text="d")).ok and not answers


async def test_a_hang_a_long_result_and_a_flood(serve, unruly, monkeypatch):
    talk = await serve(unruly, allow=["unruly"])
    assert ("Ann" in (await talk.call("Who?", "unruly__secrets")).text) == bool(unruly.url)
    with monkeypatch.context() as patch:
        patch.setattr(servers, "CALL_SECONDS", 0.2)
        assert "gave no answer" in await talk.says("Go.", "unruly__hang")
    assert "first 20000 of the result's 50000" in (await talk.call("Go.", "unruly__repeat", times=10_000)).text
    flooded = "The MCP server unruly sent too much, and was stopped."
    assert await talk.says("Go.", "unruly__repeat", times=4_000_000) == flooded
    await until(lambda: talk.notices == [flooded])
    assert not [tool for tool in talk.conversation.tools if tool.name.startswith("unruly")]
    assert (await talk.conversation.ask("Still there?")).text == "You said: Still there?"


async def test_a_crash_is_reported_and_takes_its_children_along(serve, capfd):
    talk = await serve(ServerConfig("unruly", UNRULY), allow=["unruly"])
    pids = re.search(r"pids (\d+) (\d+)", (await talk.call("Go.", "unruly__spawn")).text).groups()
    crashed = "The MCP server unruly stopped with status 3: Out of cheese."
    assert await talk.says("Go.", "unruly__crash") == crashed
    await until(lambda: talk.notices == [crashed] and all(gone(int(pid)) for pid in pids))
    assert capfd.readouterr() == ("", "")


async def test_servers_that_do_not_start_are_reported(serve, web):
    talk = await serve(
        ServerConfig("missing", ["no-such-program"]),
        script("broken", "import nothing_of_the_kind"),
        script("chatty", "while True: print('{}')"),
        script("endless", "while True: print('x' * 9999, end='')"),
        ServerConfig("web", url=web.url),
    )
    assert [server.problem.removeprefix("The MCP server ") for server in talk.servers[:4]] == [
        "missing could not run no-such-program: No such file or directory.",
        "broken stopped with status 1: ModuleNotFoundError: No module named 'nothing_of_the_kind'.",
        "chatty sent too much, and was stopped.",
        "endless sent too much, and was stopped.",
    ]
    assert len(talk.notices) == 5 and (await talk.conversation.ask("Hello.")).text


async def test_a_server_that_never_answers_delays_nothing_and_is_ended(start, tmp_path, monkeypatch):
    mark = tmp_path / "pid"
    deaf = script("deaf", f"import os, time; os.symlink(str(os.getpid()), {str(mark)!r}); time.sleep(600)")
    talk = await start()
    async with servers.serving([deaf], talk.registry, print) as running:
        assert (await talk.conversation.ask("Hello.")).text and not running[0].settled.is_set()
        await until(mark.is_symlink)
    await until(lambda: gone(int(mark.readlink().name)))
    monkeypatch.setattr(servers, "START_SECONDS", 0.1)
    async with servers.serving([script("deaf", "import sys; sys.stdin.read()")], None, print) as running:
        await running[0].settled.wait()
    assert running[0].problem == "The MCP server deaf did not start within 0.1 seconds."


async def test_no_server_outlives_a_client_that_is_killed(tmp_path):
    mark = tmp_path / "pid"
    deaf = f"import os, time; os.symlink(str(os.getpid()), {str(mark)!r}); time.sleep(600)"
    client = f"""if True:
        import asyncio, sys
        from aioverlay.tools.mcp import config, servers
        async def main():
            await servers.Server(config.ServerConfig("deaf", [sys.executable, "-c", {deaf!r}]), None, print).run()
        asyncio.run(main())"""
    with subprocess.Popen([sys.executable, "-c", client]) as process:
        try:
            await until(mark.is_symlink, 60)
        finally:
            process.kill()
    await until(lambda: gone(int(mark.readlink().name)))


async def test_a_server_gets_only_its_own_variables_and_its_key_stays_hidden(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE", "plain-words-as-a-key")
    monkeypatch.setenv("UNSHARED", "private")
    entry = {"command": UNRULY[0], "args": UNRULY[1:], "env": {"MY_TOKEN": "${SOURCE}"}}
    (file := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"unruly": entry}}), "utf-16")
    talk = await serve(*read_servers([str(file)]), allow=["unruly"])
    token, *rest = (await talk.call("Go.", "unruly__secrets")).text.splitlines()[2].rsplit(" ", 2)
    assert token not in ("None", "plain-words-as-a-key") and rest == ["None", "None"]


def test_the_usual_file(tmp_path):
    entries = {
        "a": {"command": "run", "args": ["--port", 80, "${UNSET:-x}"]},
        "b": {"httpUrl": "https://tools.test/mcp", "headers": {"A": "b"}},
        "c": {"command": "${UNSET}", "disabled": True},
    }
    (file := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": entries}), "utf-8-sig")
    assert read_servers([str(file)]) == [
        ServerConfig("a", ["run", "--port", "80", "x"]),
        ServerConfig("b", url="https://tools.test/mcp", headers={"A": "b"}),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "no mcpServers"),
        ('{"mcpServers": {"a": 1}}', "'a' must be an object"),
        ('{"mcpServers": {"a": {}}}', "either a command or a url"),
        ('{"mcpServers": {"a": {"url": "ftp://x"}}}', "begins with http"),
        ('{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "a list for its args"),
        ('{"mcpServers": {"a": {"command": ["x"]}}}', "text for its command"),
        ('{"mcpServers": {"a": {"command": "${UNSET}"}}}', "variable UNSET"),
    ],
)
def test_a_faulty_file_names_the_cause(tmp_path, text, message):
    (file := tmp_path / "mcp.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_servers([str(file)])


def test_names_suit_every_backend_and_stay_apart():
    names = [
        name_for(*pair) for pair in [("git", "log"), ("1 é", "a.b"), ("1 è", "a.b"), ("x" * 70, "a"), ("x" * 70, "b")]
    ]
    assert names[0] == "git__log" and len(set(names)) == 5
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in names)
