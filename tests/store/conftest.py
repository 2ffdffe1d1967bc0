"""A stand-in for Hugging Face on loopback, which holds a tiny Llama with random weights."""

import hashlib
import json
import threading
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import save_file

from tests.support.folder_server import Files, serve

WIDTH, VOCABULARY = 64, 258
COMMIT = "1" * 40
TEMPLATE = "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"


def write_llama(folder):
    shown = [byte for byte in range(256) if 32 < byte < 127 or (byte > 160 and byte != 173)]
    letters = map(chr, [*shown, *range(256, 512 - len(shown))])
    bytewise = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False) | {"special": True}
    vocabulary = {token: id for id, token in enumerate(["<|start|>", "<|end|>", *letters])}
    settings = {
        "tokenizer.json": {
            "version": "1.0",
            "added_tokens": [{"id": 0, "content": "<|start|>", **flags}, {"id": 1, "content": "<|end|>", **flags}],
            "pre_tokenizer": bytewise,
            "decoder": bytewise,
            "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
        },
        "tokenizer_config.json": {"chat_template": TEMPLATE, "eos_token": "<|end|>"},
        "config.json": {
            "model_type": "llama",
            "hidden_size": WIDTH,
            "num_attention_heads": 2,
            "num_hidden_layers": 1,
            "max_position_embeddings": 4096,
            "rms_norm_eps": 1e-5,
        },
    }
    folder.mkdir(parents=True)
    for name, content in settings.items():
        (folder / name).write_text(json.dumps(content))
    square = [*(f"self_attn.{kind}_proj" for kind in "qkvo"), *(f"mlp.{kind}_proj" for kind in ("gate", "up", "down"))]
    shapes = {f"layers.0.{name}": (WIDTH, WIDTH) for name in square} | {"embed_tokens": (VOCABULARY, WIDTH)}
    shapes |= dict.fromkeys(("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"), (WIDTH,))
    random = np.random.default_rng(0)
    weights = {f"model.{name}.weight": random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")


def etag(name, body):
    large = name.endswith(".safetensors")
    return (hashlib.sha256(body) if large else hashlib.sha1(b"blob %d\0%b" % (len(body), body))).hexdigest()


@pytest.fixture
def cached(hub, tmp_path):
    """The model in the cache of the hub's own client. Gives its weights there."""
    root = tmp_path / "hf/hub/models--test--tiny"
    for folder in ("blobs", "refs", f"snapshots/{COMMIT}"):
        (root / folder).mkdir(parents=True)
    (root / "refs/main").write_text(COMMIT)
    for file in hub.folder.iterdir():
        (blob := root / "blobs" / etag(file.name, file.read_bytes())).write_bytes(file.read_bytes())
        (root / "snapshots" / COMMIT / file.name).symlink_to(blob)
    return root / "snapshots" / COMMIT / "model.safetensors"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("AIOVERLAY_MODELS_DIR", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture(autouse=True)
def hub(store, tmp_path, monkeypatch):
    """Serves `.folder` as test/tiny, with the weights behind a redirect to another host, as Hugging Face does.

    While `.flowing` is clear, the weights stall half way and `.stalled` is set. `.faults` spoil one GET of them each.
    """
    hub = SimpleNamespace(folder=tmp_path / "tiny", asked=[], agents=set(), status=200, claimed_size=None)
    hub.flowing, hub.stalled = threading.Event(), threading.Event()
    hub.faults, hub.starts, hub.tokens, hub.error_headers = [], [], {}, {}
    hub.flowing.set()
    write_llama(hub.folder)

    class Handler(Files):
        def do_GET(self):
            name = self.path.rpartition("/")[2]
            hub.asked.append(f"{self.command} {name}")
            hub.agents.add(self.headers["User-Agent"])
            hub.tokens[self.headers["Host"].partition(":")[0]] = self.headers["Authorization"]
            if hub.status != 200:
                self.answer(hub.status, {"Retry-After": 0, **hub.error_headers})
            elif self.path == "/api/models/test/tiny":
                files = [{"rfilename": file.name} for file in hub.folder.iterdir()]
                self.answer(200, {}, json.dumps({"sha": COMMIT, "siblings": files}).encode())
            elif self.path == "/cdn/weights":
                self.send_weights(hub.faults.pop(0) if hub.faults else None)
            elif not self.path.startswith(f"/test/tiny/resolve/{COMMIT}/"):
                self.answer(404, {})
            elif (body := (hub.folder / name).read_bytes()) and name.endswith(".safetensors"):
                linked = {"X-Linked-ETag": f'"{etag(name, body)}"', "X-Linked-Size": hub.claimed_size or len(body)}
                self.answer(302, {"Location": f"http://localhost:{self.server.server_port}/cdn/weights", **linked})
            else:
                self.answer(200, {"ETag": f'"{etag(name, body)}"'}, body)

        do_HEAD = do_GET

        def answer(self, status, headers, body=b""):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        def send_weights(self, fault):
            if fault == "busy":
                return self.answer(503, {"Retry-After": 0})
            if fault == "down":
                return
            start = 0 if fault == "no ranges" else int(self.headers.get("Range", "").strip("bytes=-") or 0)
            body = (hub.folder / "model.safetensors").read_bytes()[start:]
            hub.starts.append(start)
            self.answer(206 if start else 200, {"Content-Length": len(body)}, body[: len(body) // 2])
            if not hub.flowing.is_set():
                hub.stalled.set()
                hub.flowing.wait()
            if fault != "cut":
                with suppress(ConnectionError):
                    self.wfile.write(body[len(body) // 2 :][:: -1 if fault == "garbled" else 1])

    with serve(tmp_path, Handler) as address:
        for name, value in {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hf"), "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        for name in ("HF_TOKEN", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"):
            monkeypatch.delenv(name, raising=False)
        yield hub
        hub.flowing.set()
