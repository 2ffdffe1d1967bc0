"""BERT, RoBERTa and ELECTRA encoders, with whichever head they were trained with."""

import shutil
from pathlib import Path

import numpy as np

from aioverlay.models.convert.graph import INT64, Graph, Weights


def convert(source: Path, target: Path) -> None:
    weights = Weights(source)
    config = weights.config
    family, epsilon = config["model_type"], config["layer_norm_eps"]
    first_position = config["pad_token_id"] + 1 if family == "roberta" else 0
    root = "" if "embeddings.word_embeddings.weight" in weights else f"{family}."
    with Graph(target / "model.onnx") as graph:
        ids, types = (graph.input(name, INT64, 1, "length") for name in ("ids", "types"))
        words, kinds, places = (
            weights[f"{root}embeddings.{table}_embeddings.weight"] for table in ("word", "token_type", "position")
        )
        placed = graph.op("Slice", places[first_position:], np.array([0]), graph.op("Shape", ids, start=1))
        x = graph.op("Sum", graph.lookup(words, ids), graph.op("Gather", kinds, types), placed)
        x = graph.layer_norm(x, weights, f"{root}embeddings.LayerNorm", epsilon)

        def add_and_norm(x: str, value: str, name: str) -> str:
            total = graph.op("Add", x, graph.dense(value, weights, f"{name}.dense"))
            return graph.layer_norm(total, weights, f"{name}.LayerNorm", epsilon)

        for index in range(config["num_hidden_layers"]):
            layer, shared = f"{root}encoder.layer.{index}", graph.quantised(x, config["hidden_size"])
            qkv = [graph.dense(shared, weights, f"{layer}.attention.self.{kind}") for kind in ("query", "key", "value")]
            attended = graph.op("MultiHeadAttention", *qkv, num_heads=config["num_attention_heads"])
            x = add_and_norm(x, attended, f"{layer}.attention.output")
            hidden = graph.op("Gelu", graph.dense(x, weights, f"{layer}.intermediate.dense"))
            x = add_and_norm(x, hidden, f"{layer}.output")
        graph.output("scores", _head(graph, weights, x))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _head(graph: Graph, weights: Weights, x: str) -> str:
    """A start and an end score for each token, one score for the whole, or the mean of the tokens' vectors."""
    if "qa_outputs.weight" in weights:
        return graph.dense(x, weights, "qa_outputs")
    for hidden, activation, last in (
        ("bert.pooler.dense", "Tanh", "classifier"),
        ("classifier.dense", "Gelu", "classifier.out_proj"),
    ):
        if f"{last}.weight" in weights:
            first = graph.op("Gather", x, np.array([0]), axis=1)
            return graph.dense(graph.op(activation, graph.dense(first, weights, hidden)), weights, last)
    return graph.op("ReduceMean", x, axes=[1])
