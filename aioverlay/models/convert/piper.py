"""Piper voices, which are published ready to run."""

from pathlib import Path

from aioverlay.engines import runtime


def convert(source: Path, target: Path) -> None:
    (graph,) = source.rglob("*.onnx")
    runtime.simplify(graph, target / "voice.onnx")
    graph.with_suffix(".onnx.json").rename(target / "voice.json")
