"""Builds an onnxruntime graph from safetensors, one tensor at a time, so that memory stays small."""

import json
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any, Self

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from aioverlay.core.errors import InputError

Floats = NDArray[np.float32]
FLOAT, INT32, INT64 = TensorProto.FLOAT, TensorProto.INT32, TensorProto.INT64
BLOCK = 32
_HADAMARD = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * int(np.log2(BLOCK))) / BLOCK**0.5).astype(np.float32)
PAGE = 65_536  # large tensors start on a boundary at which every system can map them
_MICROSOFT = {"MatMulIntegerToFloat", "GroupQueryAttention", "MultiHeadAttention", "QuickGelu", "Gelu"}


class Weights:
    """A model folder as its makers publish it."""

    def __init__(self, folder: Path) -> None:
        self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
        self._files = {name: path for path in folder.glob("*.safetensors") for name in safe_open(path, "np").keys()}  # noqa: SIM118

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __getitem__(self, name: str) -> Floats:
        if name not in self._files:
            raise InputError(f"The model has no safetensors weight named {name}.")
        return np.asarray(safe_open(self._files[name], "np").get_tensor(name), np.float32)

    def layers(self, *names: str) -> tuple[Floats, Floats | None]:
        """The weight and the bias of the named linear layers, side by side."""
        parts = {f"{name}.bias": self[f"{name}.weight"] for name in names}
        biases = [self[bias] if bias in self else np.zeros(len(weight), np.float32) for bias, weight in parts.items()]
        return np.concatenate(list(parts.values())), np.concatenate(biases) if any(
            bias in self for bias in parts
        ) else None


class Graph:
    """Writes `path`, and its weights beside it, on leaving the `with` block. Values are passed by name."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._data = path.with_suffix(".bin").open("wb")
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self._mixer = self.constant(_HADAMARD)
        self._byte_scale = self._widest_codes()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._data.close()
        graph = helper.make_graph(self._nodes, self._path.stem, self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        self._path.write_bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())

    def input(self, name: str, kind: int, *shape: int | str) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str | None = None) -> str:
        if value:
            self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, FLOAT, None))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = f"w{len(self._constants)}"
        if array.nbytes < 1024:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        self._data.write(bytes(-self._data.tell() % (PAGE if array.nbytes > 2**20 else 64)))
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        place = {"location": self._path.with_suffix(".bin").name, "offset": self._data.tell(), "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._data.write(array.tobytes())
        self._constants.append(tensor)
        return name

    def op(self, kind: str, *inputs: str | NDArray[Any], also: tuple[str, ...] = (), **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        result, domain = f"t{len(self._nodes)}", "com.microsoft" if kind in _MICROSOFT else ""
        self._nodes.append(helper.make_node(kind, names, [result, *also], domain=domain, **attributes))
        return result

    def lookup(self, table: Floats, ids: str) -> str:
        return self.op("Cast", self.op("Gather", table.astype(np.float16), ids), to=FLOAT)

    def last(self, x: str, count: str) -> str:
        """The last `count` positions."""
        return self.op("Slice", x, self.op("Neg", count), np.array([2**30]), np.array([1]))

    def layer_norm(self, x: str, weights: Weights, name: str, epsilon: float) -> str:
        return self.op("LayerNormalization", x, weights[f"{name}.weight"], weights[f"{name}.bias"], epsilon=epsilon)

    def quantised(self, x: str, width: int) -> tuple[str, str]:
        """Each position's values, mixed to flatten outliers, as bytes and the scale that restores them."""
        blocks = self.op("Reshape", x, np.array([-1, BLOCK]))
        mixed = self.op("Reshape", self.op("MatMul", blocks, self._mixer), np.array([1, -1, width]))
        peak = self.op("ReduceMax", self.op("Abs", mixed), axes=[-1])
        return self.op("QuantizeLinear", self.op("Div", mixed, peak), *self._byte_scale), peak

    def linear(self, x: str | tuple[str, str], weight: Floats, bias: Floats | None = None) -> str:
        """An 8-bit matrix product. The weights are mixed as the activations are, which leaves the product as it was."""
        codes, peak = self.quantised(x, weight.shape[1]) if isinstance(x, str) else x
        mixed = (weight.reshape(-1, BLOCK) @ _HADAMARD).reshape(weight.shape)
        scales = np.abs(mixed).max(1) / 127 + np.float32(1e-12)
        mixed /= scales[:, None]
        matrix, (step, zero) = np.rint(mixed, out=mixed).astype(np.int8).T, self._byte_scale
        product = self.op("Mul", self.op("MatMulIntegerToFloat", codes, matrix, step, scales, zero), peak)
        return product if bias is None else self.op("Add", product, bias)

    def _widest_codes(self) -> tuple[str, str]:
        """The step and the zero of the activations' codes: 8 bits, or 7 on a CPU where 8 would overflow.

        Without VNNI, an x86 CPU adds pairs of products in 16 bits. The graph tries the largest product each time that
        it runs, so one file suits every CPU.
        """
        largest = self.op("MatMulInteger", np.full((4, 16), 255, np.uint8), np.full((16, 16), 127, np.int8))
        exact = self.op("Equal", self.op("ReduceMin", largest, keepdims=0), np.array(16 * 255 * 127, np.int32))
        step = self.op("Where", exact, np.array(1 / 127, np.float32), np.array(1 / 63, np.float32))
        return step, self.op("Where", exact, np.array(128, np.uint8), np.array(64, np.uint8))

    def dense(self, x: str | tuple[str, str], weights: Weights, *names: str) -> str:
        return self.linear(x, *weights.layers(*names))

    def decoder_inputs(self) -> tuple[str, tuple[str, str], str]:
        """The new ids, the cache's lengths with them in it, and how many positions' logits are wanted."""
        lengths = self.input("last", INT32, 1), self.input("total", INT32)
        return self.input("ids", INT64, 1, "new"), lengths, self.input("keep", INT64, 1)

    def cached_attention(
        self,
        qkv: str,
        layer: int,
        lengths: tuple[str, str],
        *rotation: str,
        heads: int,
        kv_heads: int,
        head: int,
        scale: float | None = None,
    ) -> str:
        """Causal attention over a cache that is updated in place. `scale` replaces the usual 1 / sqrt(head)."""
        past = [self.input(f"cache_{kind}{layer}", FLOAT, 1, kv_heads, "room", head) for kind in "kv"]
        return self.op(
            "GroupQueryAttention",
            *(qkv, "", "", *past, *lengths, *rotation),
            also=tuple(self.output(f"{name}_out") for name in past),
            num_heads=heads,
            kv_num_heads=kv_heads,
            do_rotary=int(bool(rotation)),
            scale=scale,
        )
