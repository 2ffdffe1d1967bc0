"""T5 with gated feed-forward layers, as Flan-T5 is."""

import shutil
from pathlib import Path

import numpy as np

from aioverlay.models.convert.graph import FLOAT, INT64, Graph, Weights

FARTHEST = 1024  # tokens apart


def convert(source: Path, target: Path) -> None:
    weights = Weights(source)
    with Graph(target / "encoder.onnx") as graph:
        _encoder(graph, weights)
    with Graph(target / "decoder.onnx") as graph:
        _decoder(graph, weights)
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _encoder(graph: Graph, weights: Weights) -> None:
    """From `ids` to the keys and values that each decoder layer attends to."""
    config = weights.config
    heads, ids = config["num_heads"], graph.input("ids", INT64, 1, "length")
    x, bias = graph.lookup(weights["shared.weight"], ids), _distance_bias(graph, weights, "encoder", ids)
    for index in range(config["num_layers"]):
        layer = f"encoder.block.{index}.layer"
        normed = _norm(graph, weights, f"{layer}.0.", x)
        qkv = [graph.dense(normed, weights, f"{layer}.0.SelfAttention.{kind}") for kind in "qkv"]
        attended = graph.op("MultiHeadAttention", *qkv, "", "", bias, num_heads=heads, scale=1.0)
        x = graph.op("Add", x, graph.dense(attended, weights, f"{layer}.0.SelfAttention.o"))
        x = _feed_forward(graph, weights, f"{layer}.1.", x)
    read = _norm(graph, weights, "encoder.final_", x)
    for index in range(config["num_decoder_layers"]):
        for kind in "kv":
            values = graph.dense(read, weights, f"decoder.block.{index}.layer.1.EncDecAttention.{kind}")
            by_head = graph.op("Reshape", values, np.array([1, -1, heads, config["d_kv"]]))
            graph.output(f"read_{kind}{index}", graph.op("Transpose", by_head, perm=[0, 2, 1, 3]))


def _decoder(graph: Graph, weights: Weights) -> None:
    config = weights.config
    heads, head = config["num_heads"], config["d_kv"]
    ids, lengths, keep = graph.decoder_inputs()
    x, bias = graph.lookup(weights["shared.weight"], ids), _distance_bias(graph, weights, "decoder", ids, lengths[1])
    for index in range(config["num_decoder_layers"]):
        layer = f"decoder.block.{index}.layer"
        normed = _norm(graph, weights, f"{layer}.0.", x)
        qkv = graph.dense(normed, weights, *(f"{layer}.0.SelfAttention.{kind}" for kind in "qkv"))
        attended = graph.cached_attention(qkv, index, lengths, heads=heads, kv_heads=heads, head=head, bias=bias)
        x = graph.op("Add", x, graph.dense(attended, weights, f"{layer}.0.SelfAttention.o"))
        query = graph.dense(_norm(graph, weights, f"{layer}.1.", x), weights, f"{layer}.1.EncDecAttention.q")
        read = [graph.input(f"read_{kind}{index}", FLOAT, 1, heads, "length", head) for kind in "kv"]
        attended = graph.op("MultiHeadAttention", query, *read, num_heads=heads, scale=1.0)
        x = graph.op("Add", x, graph.dense(attended, weights, f"{layer}.1.EncDecAttention.o"))
        x = _feed_forward(graph, weights, f"{layer}.2.", x)
    graph.output(
        "result", graph.dense(_norm(graph, weights, "decoder.final_", graph.last(x, keep)), weights, "lm_head")
    )


def _distance_bias(graph: Graph, weights: Weights, side: str, ids: str, total: str | None = None) -> str:
    """What each head adds for how far a token is from each of `ids`, which end at `total` or else start at zero."""
    table = weights[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    ahead, both_ways = np.arange(-FARTHEST, FARTHEST), side == "encoder"
    count, far = len(table) // (1 + both_ways), np.abs(ahead)
    exact, limit = count // 2, weights.config["relative_attention_max_distance"]
    coarse = exact + (np.log(np.maximum(far, exact) / exact) / np.log(limit / exact) * (count - exact)).astype(int)
    buckets = np.where(far < exact, far, np.minimum(coarse, count - 1)) + count * (both_ways & (ahead > 0))
    new = graph.op("Squeeze", graph.op("Shape", ids, start=1))
    end, one = graph.op("Cast", total, to=INT64) if total else new, np.array(1)
    rows = graph.op("Unsqueeze", graph.op("Range", graph.op("Sub", end, new), end, one), np.array([1]))
    places = graph.op("Sub", graph.op("Range", np.array(FARTHEST), graph.op("Add", end, np.array(FARTHEST)), one), rows)
    return graph.op("Gather", np.ascontiguousarray(table[buckets].T[None]), places, axis=2)


def _norm(graph: Graph, weights: Weights, prefix: str, x: str) -> tuple[str, str]:
    scale, epsilon = weights[f"{prefix}layer_norm.weight"], weights.config["layer_norm_epsilon"]
    return graph.quantised(
        graph.op("SimplifiedLayerNormalization", x, scale, epsilon=epsilon, stash_type=1), len(scale)
    )


def _feed_forward(graph: Graph, weights: Weights, prefix: str, x: str) -> str:
    normed, name = _norm(graph, weights, prefix, x), f"{prefix}DenseReluDense"
    gate = graph.op("FastGelu", graph.dense(normed, weights, f"{name}.wi_0"))
    gated = graph.op("Mul", gate, graph.dense(normed, weights, f"{name}.wi_1"))
    return graph.op("Add", x, graph.dense(gated, weights, f"{name}.wo"))
