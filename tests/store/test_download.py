"""Downloads on a bad network, and the store as a cache."""

import json
import os
import signal
import time

import pytest

from tests.support.command import PATIENCE, finish, run, start
from tests.support.proxy import Proxy

NAME, FOLDER = "test/tiny", "test--tiny"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and links")


def pull(**more):
    return run("models", "pull", NAME, **more)


def states():
    return {line.split()[0]: line.partition(" MB ")[2] for line in run("models", "list").out.splitlines()}


@pytest.fixture
def half(hub):
    return (hub.folder / "model.safetensors").stat().st_size // 2


def test_a_download_goes_on_from_its_last_byte_after_an_outage(hub, half):
    hub.faults += ["busy", "cut", "down", *["busy"] * 6]
    assert "Waiting for Hugging Face" in pull().err and hub.starts == [0, half]


def test_a_download_that_gives_up_is_resumed_by_the_next_run(hub, half):
    hub.faults += ["cut", *["busy"] * 8]
    assert "Try again later" in pull(status=1).err and states()[FOLDER] == "partly downloaded"
    pull()
    assert hub.starts == [0, half]


@posix
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_stopped_download_is_resumed_by_the_next_run(hub, store, half, how):
    hub.flowing.clear()
    first = start("models", "pull", NAME)
    assert hub.stalled.wait(PATIENCE)
    while next(store.rglob("model.safetensors")).stat().st_size < half:
        time.sleep(0.02)
    first.send_signal(getattr(signal, how))
    finish(first, status=-9 if how == "SIGKILL" else 130)
    assert not (store / FOLDER).exists()
    hub.flowing.set()
    pull()
    assert hub.starts == [0, half] and not list(store.glob(".*.partial"))


def test_a_server_that_ignores_ranges_starts_the_file_over(hub):
    hub.faults += ["cut", "no ranges"]
    pull()
    assert hub.starts == [0, 0]


def test_bytes_that_fail_the_hash_are_fetched_once_more_and_never_used(hub, store):
    hub.faults += ["garbled"] * 3
    assert "does not match its hash" in pull(status=1).err and not list(store.rglob("*.safetensors"))
    pull()
    assert hub.starts == [0] * 4


def test_the_token_stays_with_the_hub(hub):
    pull(env={"HF_TOKEN": "mine"})
    assert hub.tokens == {"127.0.0.1": "Bearer mine", "localhost": None}


def test_a_gated_model_says_so(hub):
    hub.status, hub.error_headers = 401, {"X-Error-Code": "GatedRepo"}
    assert "test/tiny is gated" in (message := pull(status=2).err) and "HF_TOKEN" in message


def test_a_socks_proxy_is_used_for_the_hub(hub, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Proxy() as proxy:
        endpoint = os.environ["HF_ENDPOINT"].replace("127.0.0.1", "hub.test")
        pull(env={"HF_ENDPOINT": endpoint, "ALL_PROXY": f"socks://{proxy.address}"})
    assert set(proxy.hosts) == {"hub.test"}


@posix
def test_offline_mode_uses_the_hubs_cache_and_leaves_it_whole(hub, cached):
    assert "from Hugging Face" not in pull(env={"HF_HUB_OFFLINE": "1"}).err
    assert not hub.asked and cached.read_bytes() == (hub.folder / cached.name).read_bytes()
    assert "HF_HUB_OFFLINE is set" in run("models", "pull", "test/other", env={"HF_HUB_OFFLINE": "1"}, status=1).err


@posix
def test_the_hubs_cache_saves_a_download_but_is_checked(hub, cached):
    cached.write_bytes(cached.read_bytes()[::-1])
    assert f"Delete {cached.resolve()}" in pull(status=1).err and not hub.starts


def test_a_model_from_another_converter_says_so_and_is_converted_again(store):
    pull()
    manifest = json.loads((file := store / FOLDER / "manifest.json").read_text())
    file.write_text(json.dumps(manifest | {"conversion": 0}))
    assert states()[FOLDER] == "to convert again" and "must be converted again" in pull().err
    assert json.loads(file.read_text())["conversion"] == manifest["conversion"]


def test_models_that_are_no_longer_used_are_listed_and_removed(store):
    ours = json.dumps({"format": 1, "revision": "main", "files": {}})
    kept = {"en_US-john-medium": ours, "someone--model": ours, "folder-0123": ours, "extension": '{"version": 3}'}
    for name, manifest in {"flan-t5-large": ours, ".flan-t5-base.partial": "", **kept}.items():
        (store / name).mkdir(parents=True)
        (store / name / "manifest.json").write_text(manifest or "Half a file.")
    assert [name for name, state in states().items() if state == "no longer used"] == ["flan-t5-base", "flan-t5-large"]
    assert run("models", "remove", "--unused").out == "Removed flan-t5-base.\nRemoved flan-t5-large.\n"
    assert {path.name for path in store.iterdir()} == set(kept)
