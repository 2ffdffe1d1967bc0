"""One converted file gives right products on any CPU."""

import platform
import subprocess
import sys

import numpy as np
import pytest

from aioverlay.models.convert.graph import _HADAMARD, FLOAT, Graph
from tests.support.system import require

RUN = """
import sys, numpy, onnxruntime
graph, given, result = sys.argv[1:]
numpy.save(result, onnxruntime.InferenceSession(graph).run(None, {"x": numpy.load(given)})[0])
"""


@pytest.mark.parametrize("emulated", [False, True], ids=["this CPU", "without VNNI"])
def test_the_largest_products_do_not_overflow(tmp_path, emulated):
    if emulated and (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("only x86 CPUs lack VNNI, and the emulator runs Linux programs")
    # Mixing turns these values into ones, so every code is the largest that there is.
    row = (np.ones((2, 32), np.float32) @ _HADAMARD).ravel()
    x, weight = np.tile(row, (1, 3, 1)), np.tile(row, (16, 1))
    with Graph(tmp_path / "graph.onnx") as graph:
        graph.output("y", graph.linear(graph.input("x", FLOAT, 1, "new", len(row)), weight))
    np.save(tmp_path / "x.npy", x)
    emulator = [require("qemu-x86_64"), "-cpu", "Haswell"] if emulated else []
    subprocess.run([*emulator, sys.executable, "-c", RUN, "graph.onnx", "x.npy", "y.npy"], cwd=tmp_path, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), x @ weight.T, rtol=1e-3)
