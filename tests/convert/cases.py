"""The models and inputs that the tests share with make_references.py."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import soundfile
import soxr
from safetensors.numpy import save_file

REFERENCES = Path(__file__).with_name("references.npz")

CONVERSATION = [
    {"role": "system", "content": "Answer briefly."},
    {"role": "user", "content": "Is {{ 1 + 1 }} a sum?\nSay so."},
    {"role": "assistant", "content": "Sí."},
    {"role": "user", "content": "Why?"},
]
PROMPT = "The ferry leaves at nine, and the bus at ten. So the first to leave is the"
SENTENCES = ["Scroll down.", "¿A qué hora abre la biblioteca los sábados?", "次の電車は何時に出ますか。"]
WINDOW_SECONDS = 8
VOICE_INPUTS = {
    "input": np.array([[1, 0, 20, 0, 59, 0, 24, 0, 120, 0, 27, 0, 100, 0, 2]]),  # The phonemes of "hello".
    "input_lengths": np.array([15]),
    "scales": np.array([0, 1, 0], np.float32),  # The usual speed, and no random noise.
}
SAMPLE_STRIDE = 37

TINY_IDS = [3, 17, 8, 30, 8, 21, 0, 12, 25, 5, 17, 9]
MULTIPLIERS = {
    "embedding_multiplier": 4.0,
    "attention_multiplier": 0.0625,
    "residual_multiplier": 0.4,
    "logits_scaling": 2.0,
}
_LLAMA = {
    "model_type": "llama",
    "vocab_size": 32,
    "hidden_size": 128,
    "intermediate_size": 192,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "max_position_embeddings": 64,
    "rms_norm_eps": 1e-5,
    "tie_word_embeddings": False,
}
_GRANITE = _LLAMA | MULTIPLIERS | {"model_type": "granite", "num_key_value_heads": 2, "rope_theta": 50.0}
TINY = {
    "llama": _LLAMA,
    "llama-tied": _LLAMA
    | {
        "tie_word_embeddings": True,
        "num_key_value_heads": 1,
        "head_dim": 16,
        "rope_parameters": {"rope_type": "default", "rope_theta": 20.0},
    },
    "granite": _GRANITE | {"attention_bias": True, "mlp_bias": True},
    "granite-tied": _GRANITE | {"tie_word_embeddings": True, "rope_scaling": None},
}


def speech():
    samples, rate = soundfile.read(Path(__file__).parents[2] / "examples" / "hello.wav", dtype="float32")
    return soxr.resample(samples, rate, 16_000)


def publish(folder, config):
    """Writes a model as its makers would: its settings, and bfloat16 weights in two shards."""
    folder.mkdir()
    weights = {name: values.astype(ml_dtypes.bfloat16) for name, values in _weights(config).items()}
    shards = {name: f"model-0000{1 + index % 2}-of-00002.safetensors" for index, name in enumerate(weights)}
    for shard in set(shards.values()):
        save_file({name: weights[name] for name in weights if shards[name] == shard}, folder / shard)
    template = "{% for message in messages %}<{{ message.role }}>{{ message.content }}{{ eos_token }}{% endfor %}"
    settings = {
        "config.json": config,
        "model.safetensors.index.json": {"metadata": {}, "weight_map": shards},
        "tokenizer.json": {},
        "tokenizer_config.json": {"chat_template": template, "eos_token": "<end>"},
    }
    for name, value in settings.items():
        (folder / name).write_text(json.dumps(value), "utf-8")
    return folder


def _weights(config):
    """Sized so that every layer has a say in the logits. With the usual small weights, a fault in one would hide."""
    random = np.random.RandomState(0)  # Unlike the newer generators, it gives the same numbers in every numpy.

    def matrix(rows, columns, spread):
        return random.normal(0, spread, (rows, columns // 2)).repeat(2, axis=1)

    width, inner, heads = config["hidden_size"], config["intermediate_size"], config["num_attention_heads"]
    head = config.get("head_dim", width // heads)
    query, key = heads * head, config.get("num_key_value_heads", heads) * head
    linears = {
        "self_attn.q_proj": (query, width),
        "self_attn.k_proj": (key, width),
        "self_attn.v_proj": (key, width),
        "self_attn.o_proj": (width, query),
        "mlp.gate_proj": (inner, width),
        "mlp.up_proj": (inner, width),
        "mlp.down_proj": (width, inner),
    }
    tables = ["model.embed_tokens"] + ["lm_head"] * (not config["tie_word_embeddings"])
    weights = {f"{name}.weight": matrix(config["vocab_size"], width, 0.1) for name in tables}
    weights["model.norm.weight"] = random.normal(0, 1, width)
    for index in range(config["num_hidden_layers"]):
        layer = f"model.layers.{index}"
        for name in ("input_layernorm", "post_attention_layernorm"):
            weights[f"{layer}.{name}.weight"] = random.uniform(0.5, 1.5, width)
        for name, (rows, columns) in linears.items():
            weights[f"{layer}.{name}.weight"] = matrix(rows, columns, columns**-0.5)
            if config.get("mlp_bias" if name.startswith("mlp") else "attention_bias"):
                weights[f"{layer}.{name}.bias"] = random.normal(0, 0.3, rows)
    return weights
