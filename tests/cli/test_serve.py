"""`aioverlay serve` as a process of its own, with the commands and the Prompt API as its clients."""

import asyncio
import stat
import sys
from contextlib import contextmanager
from dataclasses import replace

import psutil
import pytest

from aioverlay import language_model as lm
from aioverlay.cli import serve
from aioverlay.core.errors import AioverlayError
from aioverlay.engines import decoder, runtime
from aioverlay.engines.warm import wire
from aioverlay.engines.warm.address import socket_path
from aioverlay.engines.warm.connection import Connection, UnavailableError, status
from aioverlay.models import catalog, loading, store
from tests.support.command import finish, run, start, until

COUNTING = "Count from one to five in words."


@contextmanager
def serving(*flags):
    with start("serve", *flags) as process:
        try:
            assert b"Serving at" in process.stderr.readline()
            yield process
        finally:
            process.kill()


@pytest.fixture
def opened(monkeypatch):
    """The graphs that this process loads. It starts with no engine, as a new process does."""
    paths = []
    monkeypatch.setattr(loading, "_engines", {})
    monkeypatch.setattr(decoder, "open_graph", lambda path: paths.append(path) or runtime.open_graph(path))
    return paths


def greedy():
    return lm.create(model="small", temperature=0, top_k=1)


def test_a_command_gives_the_same_answer_and_the_page_stays_in_memory_alone(tmp_path):
    (page := tmp_path / "page.md").write_text("The harbour master of Port Ansel is called Odile Brandt.")
    chat = ("chat", "Who is the harbour master?", "-p", page, "-m", "small", "--no-save", "-v")
    alone = run(*chat).out
    folders = (store.folder(catalog.SMALL), socket_path().parents[3])  # the model, and the settings, data and cache

    def files():
        return {path: path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*") if path.is_file()}

    with serving() as process:
        before = files()
        for result in (run(*chat), run(*chat)):
            assert result.out == alone and "Odile" in alone and "runs in this process" not in result.err
        assert files() == before
        report = run("doctor").out
        assert f"running, as process {process.pid}" in report and f"{catalog.EMBEDDER.name} is in memory." in report
        assert f"{catalog.SMALL.name} is in memory, with" in report
        assert not psutil.Process(process.pid).net_connections("inet")
        process.terminate()
        assert "Odile" not in finish(process, status=143).err and not socket_path().exists()


async def test_the_prompt_api_loads_no_weights_until_the_server_dies_in_mid_reply(opened):
    with serving() as process:
        async with await greedy() as session:
            whole = await (await session.clone()).prompt(COUNTING)
            stream = session.prompt_streaming(COUNTING)
            first = await anext(stream)
            assert not opened and first != whole
            process.kill()
            process.wait()
            assert first + "".join([piece async for piece in stream]) == whole and opened
    with pytest.raises(UnavailableError, match="No server is running"):
        status()
    with serving() as process:  # The dead one's socket is not in the way.
        assert status()["pid"] == process.pid


async def test_cancelling_leaves_the_server_usable_and_its_weights_need_no_room_here(opened, monkeypatch):
    with serving():
        model = await loading.load_language_model(catalog.SMALL)
        reading = asyncio.create_task(model.hidden_states([{"role": "user", "content": "word " * 6000}]))
        await asyncio.to_thread(until, lambda: status()["models"][catalog.SMALL.name])
        reading.cancel()
        await model.prefill([{"role": "user", "content": "Hi"}])
        assert status()["models"][catalog.SMALL.name] < 3000

        large = replace(catalog.SMALL, memory_bytes=1)
        monkeypatch.setattr(loading, "_engines", {})
        monkeypatch.setattr(loading, "memory_limit", lambda: 0)
        model = await loading.load_language_model(large)
        assert not opened and not loading.fits(catalog.DEFAULT)
    with pytest.raises(AioverlayError, match="too little free memory"):
        await model.prefill([{"role": "user", "content": "Hello"}])


async def test_a_server_of_another_version_is_not_used(opened, monkeypatch):
    with serving():
        with monkeypatch.context() as patch:
            patch.setattr(wire, "version", lambda: "0.0.1")
            await loading.load_language_model(catalog.SMALL)
            with pytest.raises(UnavailableError, match="another version"):
                status()
        assert opened and not status()["models"]


async def test_an_idle_server_frees_its_memory_and_loads_again_when_asked(opened):
    with serving("--idle", "0.01") as process:
        memory = psutil.Process(process.pid).memory_info
        empty, messages = memory().rss, [{"role": "user", "content": "Hi"}]
        model = await loading.load_language_model(catalog.SMALL)
        await model.prefill(messages)
        until(lambda: not status()["models"])
        assert memory().rss < empty + 100 * catalog.MB
        await model.prefill(messages * 2)
        assert not opened


def test_only_this_user_can_connect_and_only_one_server_runs():
    path = socket_path()
    with serving():
        assert [stat.S_IMODE(each.stat().st_mode) for each in (path.parent, path)] == [0o700, 0o600]
        assert "already running" in run("serve", status=1).err and status()
        path.parent.chmod(0o755)
        with pytest.raises(UnavailableError, match="only you"):
            Connection().ask({"do": "status"})
    assert "only you" in run("serve", status=1).err


def test_what_cannot_work_is_said_plainly(tmp_path, monkeypatch):
    assert "number of minutes" in run("serve", "--idle", "soon", status=2).err
    assert "XDG_CACHE_HOME" in run("serve", env={"XDG_CACHE_HOME": str(tmp_path / ("x" * 110))}, status=1).err
    with monkeypatch.context() as patch, pytest.raises(AioverlayError, match="not available on Windows"):
        patch.setattr(sys, "platform", "win32")
        serve.command()
