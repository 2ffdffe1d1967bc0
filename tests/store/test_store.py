"""Each runs a process of its own, since the hub's client reads its address once."""

import json
import os
import socket
import subprocess
import sys
import textwrap

import pytest

from tests.support.command import AIOVERLAY, PATIENCE, finish, run, start

NAME, FOLDER, WEIGHTS = "test/tiny", "test--tiny", "GET model.safetensors"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def ask(model=NAME):
    """Prints the reply or the error. The Prompt API needs no other model, and a schema ends what random weights say."""
    return python(f"""
        from aioverlay import AioverlayError
        try:
            print(await (await lm.create(model={str(model)!r})).prompt("Hello.", schema={{"const": 7}}))
        except AioverlayError as error:
            print(error)
    """)


def pull(model=NAME, **more):
    return run("models", "pull", model, **more)


def python(body):
    head = "import asyncio, json\nfrom aioverlay import language_model as lm\nasync def main():\n"
    script = f"{head}{textwrap.indent(textwrap.dedent(body), '    ')}\nasyncio.run(main())"
    return finish(subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE))


def limited(limit, *args, status):
    command = ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh", *AIOVERLAY, *args]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return finish(subprocess.Popen(command, **pipes), status=status)


def size(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


def test_the_first_use_says_what_it_fetches_and_later_ones_ask_nothing(hub, store, tmp_path):
    first = ask()
    assert first.out == "7\n" and f"{size(hub.folder) / 1000:.1f} kB" in first.err and FOLDER in first.err
    assert [path.parent for path in tmp_path.rglob("*.safetensors")] == [hub.folder]
    assert [path.name for path in store.iterdir() if path.is_dir()] == [FOLDER]
    assert not any("agent/" in agent or "torch" in agent for agent in hub.agents)
    hub.asked.clear()
    assert (ask().out, pull().err, hub.asked) == ("7\n", "", [])


def test_a_folder_is_converted_with_no_hub_and_left_as_it_was(hub):
    before = size(hub.folder)
    assert ask(hub.folder).out == "7\n" and not hub.asked and size(hub.folder) == before
    assert "not a model folder" in pull(hub.folder.parent, status=2).err


def test_capabilities_download_nothing_and_the_monitor_counts_bytes(hub):
    result = python(f"""
        seen, before = [], await lm.capabilities("{NAME}")
        await lm.create(model="{NAME}", monitor=lambda *bytes: seen.append(bytes))
        await lm.create(model="{NAME}", monitor=lambda *bytes: seen.append("again"))
        print(json.dumps([before.available, (await lm.capabilities("{NAME}")).available, seen]))
    """)
    before, after, seen = json.loads(result.out)
    loaded, total = [each[0] for each in seen], size(hub.folder)
    assert (before, after, result.err) == ("after-download", "readily", "")
    assert loaded == sorted(set(loaded)) and seen[0] == [0, total] and seen[-1] == [total, total] and len(seen) > 2


@pytest.mark.parametrize(("action", "error"), [("signal.set()", "AbortError"), ("open('')", "FileNotFoundError")])
def test_the_monitor_can_stop_a_download(hub, store, action, error):
    result = python(f"""
        signal = asyncio.Event()
        try:
            await lm.create(model="{NAME}", signal=signal, monitor=lambda loaded, total: loaded and {action})
        except Exception as error:
            print(type(error).__name__)
    """)
    assert (result.out.strip(), result.err) == (error, "") and not (store / FOLDER).exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a process's own limit read")
def test_too_little_memory_is_known_before_any_download(hub):
    assert "-m small" in limited("-d 2000000", "chat", "Hello.", status=1).err
    result = python("""
        import resource
        print((await lm.capabilities()).available)
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
        print((await lm.capabilities()).available, (await lm.capabilities("small")).available)
        print(type(*await asyncio.gather(lm.create(), return_exceptions=True)).__name__)
    """)
    assert result.out.split() == ["after-download", "no", "after-download", "NotSupportedError"] and not hub.asked


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("config.json", {"model_type": "mamba"}, "--backend openai"),
        ("config.json", {"rope_scaling": {"type": "linear", "factor": 8}}, "--backend openai"),
        ("config.json", {"rope_parameters": {"rope_type": "llama3", "factor": 8}}, "--backend openai"),
        ("tokenizer_config.json", {"chat_template": None}, "no chat template"),
    ],
)
def test_a_model_that_cannot_run_is_refused_before_its_weights_are_fetched(hub, file, change, message):
    (hub.folder / file).write_text(json.dumps(json.loads((hub.folder / file).read_text()) | change))
    assert message in pull(status=2).err and WEIGHTS not in hub.asked


def test_weights_that_cannot_be_converted_are_not_kept(hub, store):
    (hub.folder / "model.safetensors").write_text("Not weights.")
    assert "Cannot convert" in pull(status=2).err and not any(path.is_dir() for path in store.iterdir())


def test_too_little_disk_is_known_before_the_download(hub):
    hub.claimed_size = 10**15
    assert "GB free" in pull(status=1).err and WEIGHTS not in hub.asked


@posix
def test_a_disk_that_takes_no_more_leaves_no_model(store):
    assert "Cannot save" in limited("-f 64", "models", "pull", NAME, status=1).err and not (store / FOLDER).exists()
    pull()


def test_a_store_that_cannot_be_written_names_the_setting(store):
    store.write_text("A file, which stops root too.")
    assert "AIOVERLAY_MODELS_DIR" in pull(status=1).err


def test_no_network_a_failing_hub_and_a_wrong_name_are_told_apart(hub):
    with socket.socket() as shut:
        shut.bind(("127.0.0.1", 0))
        offline = {"HF_ENDPOINT": f"http://127.0.0.1:{shut.getsockname()[1]}"}
        assert "needs a network" in pull("small", env=offline, status=1).err
    assert "Check the name" in pull("test/other", status=2).err
    assert "neither a folder" in pull("test/a--b", status=2).err
    hub.status = 503
    assert "Try again later" in pull(status=1).err


def test_two_first_runs_at_once_fetch_once(hub):
    hub.flowing.clear()
    first = start("models", "pull", NAME)
    assert hub.stalled.wait(PATIENCE)
    second = start("models", "pull", NAME)
    assert any(b"Waiting for another" in line for line in second.stderr)
    hub.flowing.set()
    assert finish(first).out == finish(second).out == f"{FOLDER} is ready.\n" and hub.asked.count(WEIGHTS) == 1


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: data[::-1]], ids=["cut", "changed"])
def test_a_damaged_model_names_its_repair(store, damage):
    pull()
    (file := store / FOLDER / "decoder00.bin").write_bytes(damage(file.read_bytes()))
    assert f"aioverlay models pull {NAME}" in ask().out
    pull()
    assert ask().out == "7\n"


def test_models_are_listed_and_removed(store):
    pull()
    states = {line.split()[0]: line.split()[-1] for line in run("models", "list").out.splitlines()}
    assert (states[FOLDER], states["smollm2-360m"]) == ("installed", "download")
    run("models", "remove", NAME)
    assert not any(path.is_dir() for path in store.iterdir())
    assert "not installed" in run("models", "remove", NAME, status=2).err


@posix
def test_nothing_but_our_own_models_is_ever_deleted(store, tmp_path):
    kept = [store / FOLDER / "notes.txt", store / "mine/notes.txt", tmp_path / "outside/manifest.json"]
    for file in kept:
        file.parent.mkdir(parents=True)
        file.write_text("{}")
    (store / "link").symlink_to(tmp_path / "outside")
    for name in ("..", "../outside", tmp_path / "outside", "*", "mine", NAME):
        run("models", "remove", name, status=2)
    run("models", "remove", "link")
    assert "is in the way" in pull(status=1).err and all(file.exists() for file in kept)


@pytest.mark.parametrize("module", ["aioverlay.engines.runtime", "aioverlay.language_model", "aioverlay.cli"])
def test_telemetry_is_off_however_we_are_imported(module):
    script = f"import os, {module}, huggingface_hub.constants as hub\n"
    script += "print(os.environ['ORT_DISABLE_TELEMETRY'], hub.HF_HUB_DISABLE_TELEMETRY)"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"1", b"True"]
