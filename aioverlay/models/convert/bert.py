"""BERT sentence embedders, whose vector for a text is the mean of its tokens' vectors."""

import shutil
from pathlib import Path

import numpy as np

from aioverlay.models.convert.graph import INT64, Graph, Weights


def convert(source: Path, target: Path) -> None:
    weights = Weights(source)
    config = weights.config
    epsilon = config["layer_norm_eps"]
    with Graph(target / "model.onnx") as graph:
        ids = graph.input("ids", INT64, 1, "length")
        words, kinds, places = (
            weights[f"embeddings.{table}_embeddings.weight"] for table in ("word", "token_type", "position")
        )
        placed = graph.op("Slice", places + kinds[0], np.array([0]), graph.op("Shape", ids, start=1))
        x = graph.op("Add", graph.lookup(words, ids), placed)
        x = graph.layer_norm(x, weights, "embeddings.LayerNorm", epsilon)

        def add_and_norm(x: str, value: str, name: str) -> str:
            total = graph.op("Add", x, graph.dense(value, weights, f"{name}.dense"))
            return graph.layer_norm(total, weights, f"{name}.LayerNorm", epsilon)

        for index in range(config["num_hidden_layers"]):
            layer, shared = f"encoder.layer.{index}", graph.quantised(x, config["hidden_size"])
            qkv = [graph.dense(shared, weights, f"{layer}.attention.self.{kind}") for kind in ("query", "key", "value")]
            attended = graph.op("MultiHeadAttention", *qkv, num_heads=config["num_attention_heads"])
            x = add_and_norm(x, attended, f"{layer}.attention.output")
            hidden = graph.op("Gelu", graph.dense(x, weights, f"{layer}.intermediate.dense"))
            x = add_and_norm(x, hidden, f"{layer}.output")
        graph.output("vector", graph.op("ReduceMean", x, axes=[1]))
    shutil.copyfile(source / "sentencepiece.bpe.model", target / "sentencepiece.bpe.model")
