"""Whisper, with an encoder that takes a window of any length."""

import shutil
from pathlib import Path

import numpy as np

from aioverlay.models.convert.graph import FLOAT, INT64, Graph, Weights

EPSILON = 1e-5


def convert(source: Path, target: Path) -> None:
    weights = Weights(source)
    with Graph(target / "encoder.onnx") as graph:
        _encoder(graph, weights)
    with Graph(target / "decoder.onnx") as graph:
        _decoder(graph, weights)
    for name in ("config.json", "generation_config.json", "tokenizer.json"):
        shutil.copyfile(source / name, target / name)


def _encoder(graph: Graph, weights: Weights) -> None:
    """From `mel` to the keys and values that each decoder layer attends to."""
    config = weights.config
    width, heads = config["d_model"], config["encoder_attention_heads"]
    x = graph.input("mel", FLOAT, 1, config["num_mel_bins"], "frames")
    for stride in (1, 2):
        name = f"model.encoder.conv{stride}"
        x = graph.op("Conv", x, weights[f"{name}.weight"], weights[f"{name}.bias"], pads=[1, 1], strides=[stride])
        x = graph.op("Gelu", x)
    x = _placed(graph, weights, "model.encoder", graph.op("Transpose", x, perm=[0, 2, 1]))
    for index in range(config["encoder_layers"]):
        name = f"model.encoder.layers.{index}.self_attn"
        normed = graph.quantised(graph.layer_norm(x, weights, f"{name}_layer_norm", EPSILON), width)
        qkv = [graph.dense(normed, weights, f"{name}.{kind}_proj") for kind in "qkv"]
        attended = graph.op("MultiHeadAttention", *qkv, num_heads=heads)
        x = graph.op("Add", x, graph.dense(attended, weights, f"{name}.out_proj"))
        x = _feed_forward(graph, weights, f"model.encoder.layers.{index}", x)
    heard = graph.quantised(graph.layer_norm(x, weights, "model.encoder.layer_norm", EPSILON), width)
    for index in range(config["decoder_layers"]):
        for kind in "kv":
            values = graph.dense(heard, weights, f"model.decoder.layers.{index}.encoder_attn.{kind}_proj")
            by_head = graph.op("Reshape", values, np.array([1, -1, heads, width // heads]))
            graph.output(f"heard_{kind}{index}", graph.op("Transpose", by_head, perm=[0, 2, 1, 3]))


def _decoder(graph: Graph, weights: Weights) -> None:
    config = weights.config
    heads, table = config["decoder_attention_heads"], weights["model.decoder.embed_tokens.weight"]
    head = config["d_model"] // heads
    ids, lengths, keep = graph.decoder_inputs()
    x = _placed(graph, weights, "model.decoder", graph.lookup(table, ids), total=lengths[1])
    for index in range(config["decoder_layers"]):
        layer = f"model.decoder.layers.{index}"
        normed = graph.layer_norm(x, weights, f"{layer}.self_attn_layer_norm", EPSILON)
        qkv = graph.dense(normed, weights, *(f"{layer}.self_attn.{kind}_proj" for kind in "qkv"))
        attended = graph.cached_attention(qkv, index, lengths, heads=heads, kv_heads=heads, head=head)
        x = graph.op("Add", x, graph.dense(attended, weights, f"{layer}.self_attn.out_proj"))
        normed = graph.layer_norm(x, weights, f"{layer}.encoder_attn_layer_norm", EPSILON)
        query = graph.dense(normed, weights, f"{layer}.encoder_attn.q_proj")
        heard = [graph.input(f"heard_{kind}{index}", FLOAT, 1, heads, "window", head) for kind in "kv"]
        attended = graph.op("MultiHeadAttention", query, *heard, num_heads=heads)
        x = graph.op("Add", x, graph.dense(attended, weights, f"{layer}.encoder_attn.out_proj"))
        x = _feed_forward(graph, weights, layer, x)
    x = graph.layer_norm(graph.last(x, keep), weights, "model.decoder.layer_norm", EPSILON)
    graph.output("result", graph.linear(x, table))


def _placed(graph: Graph, weights: Weights, side: str, x: str, total: str | None = None) -> str:
    """`x` plus the embeddings of its positions, which end at `total` or else start at zero."""
    length = graph.op("Shape", x, start=1, end=2)
    end = graph.op("Reshape", graph.op("Cast", total, to=INT64), np.array([1])) if total else length
    return graph.op(
        "Add", x, graph.op("Slice", weights[f"{side}.embed_positions.weight"], graph.op("Sub", end, length), end)
    )


def _feed_forward(graph: Graph, weights: Weights, layer: str, x: str) -> str:
    hidden = graph.dense(graph.layer_norm(x, weights, f"{layer}.final_layer_norm", EPSILON), weights, f"{layer}.fc1")
    return graph.op("Add", x, graph.dense(graph.op("Gelu", hidden), weights, f"{layer}.fc2"))
