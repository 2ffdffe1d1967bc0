"""A stand-in for Hugging Face on loopback, which holds a tiny Llama with random weights."""

import hashlib
import json
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import save_file

from tests.support.folder_server import Files, serve

WIDTH, VOCABULARY = 64, 258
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


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("AIOVERLAY_MODELS_DIR", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture(autouse=True)
def hub(store, tmp_path, monkeypatch):
    """Serves `.folder` as test/tiny. While `.flowing` is clear, the weights stall half way and `.stalled` is set."""
    hub = SimpleNamespace(folder=tmp_path / "tiny", asked=[], agents=set(), status=200, claimed_size=None)
    hub.flowing, hub.stalled = threading.Event(), threading.Event()
    hub.flowing.set()
    write_llama(hub.folder)

    class Handler(Files):
        def do_HEAD(self):
            hub.asked.append(f"{self.command} {self.path.rpartition('/')[2]}")
            hub.agents.add(self.headers["User-Agent"])
            path, body = self.path.partition("?")[0], b""
            if path == "/api/models/test/tiny":
                files = [{"rfilename": file.name} for file in hub.folder.iterdir()]
                body = json.dumps({"id": "test/tiny", "siblings": files}).encode()
            elif path.startswith("/test/tiny/resolve/"):
                body = (hub.folder / path.rpartition("/")[2]).read_bytes()
            self.send_response(hub.status if body else 404)
            self.send_header(
                "Content-Length", (self.command == "HEAD" and "safetensors" in path and hub.claimed_size) or len(body)
            )
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", "1" * 40)
            self.end_headers()
            return body

        def do_GET(self):
            body = self.do_HEAD()
            self.wfile.write(body[: len(body) // 2])
            if self.path.endswith(".safetensors") and not hub.flowing.is_set():
                hub.stalled.set()
                hub.flowing.wait()
            self.wfile.write(body[len(body) // 2 :])

    with serve(tmp_path, Handler) as address:
        for name, value in {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hf"), "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        for name in ("HF_TOKEN", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"):
            monkeypatch.delenv(name, raising=False)
        yield hub
        hub.flowing.set()
