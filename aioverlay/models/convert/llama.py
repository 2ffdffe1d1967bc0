"""Language models of the Llama architecture, and Granite, which is Llama with four multipliers."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from jinja2.sandbox import SandboxedEnvironment

from aioverlay.core.errors import InputError
from aioverlay.models.convert.graph import FLOAT, Graph, Weights

EMBEDDINGS = "model.embed_tokens.weight"
FAMILIES = ("llama", "granite")
MAX_WINDOW = 8192  # a CPU would take many minutes to read more, and the rotary tables grow with it
PART_BYTES = 450 * 2**20  # onnxruntime holds a graph's weights twice while it loads, so a large model is several


def convert(source: Path, target: Path) -> None:
    frames, weights = framing(source), Weights(source)
    config = weights.config
    config["max_position_embeddings"] = min(config["max_position_embeddings"], MAX_WINDOW)
    layer_bytes = 4 * weights["model.layers.0.mlp.gate_proj.weight"].size  # three such matrices, and attention
    layers, step = range(config["num_hidden_layers"]), max(1, PART_BYTES // layer_bytes)
    for number, start in enumerate(layers[::step]):
        with Graph(target / f"decoder{number:02}.onnx") as graph:
            _part(graph, weights, layers[start : start + step])
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    (target / "config.json").write_text(json.dumps(config), "utf-8")
    (target / "framing.json").write_text(json.dumps(frames), "utf-8")


def _part(graph: Graph, weights: Weights, layers: range) -> None:
    """From `ids`, or the `hidden` values of the part before, to `result`: more of those, or at the end, logits."""
    config = weights.config
    width, heads, last = config["hidden_size"], config["num_attention_heads"], config["num_hidden_layers"] - 1
    kv_heads, head = config.get("num_key_value_heads", heads), config.get("head_dim") or width // heads
    theta = (config | (config.get("rope_parameters") or {})).get("rope_theta", 10_000)
    angles = np.outer(np.arange(config["max_position_embeddings"]), theta ** (-np.arange(0, head, 2) / head))
    rotation = [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def norm(x: str, name: str) -> str:
        scale = weights[f"{name}.weight"]
        return graph.op("SimplifiedLayerNormalization", x, scale, epsilon=config["rms_norm_eps"], stash_type=1)

    def residual(x: str, value: str, name: str) -> str:
        weight, bias = weights.layers(name)
        factor = config.get("residual_multiplier", 1)
        return graph.op("Add", x, graph.linear(value, weight * factor, None if bias is None else bias * factor))

    ids, lengths, keep = graph.decoder_inputs()
    if 0 in layers:
        x = graph.lookup(weights[EMBEDDINGS] * config.get("embedding_multiplier", 1), ids)
    else:
        x = graph.input("hidden", FLOAT, 1, "new", width)
    scale = float(config.get("attention_multiplier", 1)) if config["model_type"] == "granite" else None
    shape = {"heads": heads, "kv_heads": kv_heads, "head": head, "scale": scale}
    for index in layers:
        layer = f"model.layers.{index}"
        normed = norm(x, f"{layer}.input_layernorm")
        qkv = graph.dense(normed, weights, *(f"{layer}.self_attn.{kind}_proj" for kind in "qkv"))
        attended = graph.cached_attention(qkv, index, lengths, *rotation, **shape)
        if index == last:
            x, attended = graph.last(x, keep), graph.last(attended, keep)
        x = residual(x, attended, f"{layer}.self_attn.o_proj")
        hidden = graph.quantised(norm(x, f"{layer}.post_attention_layernorm"), width)
        gate = graph.op("QuickGelu", graph.dense(hidden, weights, f"{layer}.mlp.gate_proj"), alpha=1.0)  # SiLU
        gated = graph.op("Mul", gate, graph.dense(hidden, weights, f"{layer}.mlp.up_proj"))
        x = residual(x, gated, f"{layer}.mlp.down_proj")
    if last in layers:
        table = weights["lm_head.weight" if "lm_head.weight" in weights else EMBEDDINGS]
        x = graph.linear(norm(x, "model.norm"), table / config.get("logits_scaling", 1))
    graph.output("result", x)


def framing(source: Path) -> dict[str, Any]:
    """What the chat template puts around each role's text, so that the text itself never meets the template.

    It refuses a model that cannot be converted, and needs no weights to do so.
    """
    config = json.loads((source / "config.json").read_bytes())
    ropes = [config.get(key) or {} for key in ("rope_parameters", "rope_scaling")]
    scaled = any(rope.get("rope_type", rope.get("type", "default")) != "default" for rope in ropes)
    unusual = scaled or config.get("quantization_config") or config.get("hidden_act", "silu") != "silu"
    if config.get("model_type") not in FAMILIES or unusual:
        raise InputError("Only plain Llama and Granite models run on-device. Serve it with --backend openai.")
    settings = json.loads((source / "tokenizer_config.json").read_bytes())
    own_file = source / "chat_template.jinja"
    text = own_file.read_text("utf-8") if own_file.exists() else settings.get("chat_template")
    if not isinstance(text, str):
        raise InputError("The model has no chat template. Choose an instruction-tuned one.")
    template = SandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(text)
    tokens = {name: settings.get(name) or "" for name in ("bos_token", "eos_token")}
    tokens = {name: token["content"] if isinstance(token, dict) else token for name, token in tokens.items()}
    frames: dict[str, Any] = {"stop": tokens["eos_token"]}
    messages, before = [], ""
    for role in ("system", "user", "assistant"):
        messages.append({"role": role, "content": "\0"})
        rendered = template.render(messages=messages, **tokens)
        frames[role] = rendered.removeprefix(before).split("\0")
        if len(frames[role]) != 2:
            raise InputError("The model's chat template cannot be used on-device. Serve it with --backend openai.")
        before = rendered
    return frames
