"""Tiny models of each family give the logits that Transformers gives, and what would not is refused."""

import json

import numpy as np
import onnx
import pytest

from aioverlay.core.errors import InputError
from aioverlay.engines.decoder import Decoder
from aioverlay.models.convert import llama
from tests.convert import cases

TOLERANCE = 0.12  # Rounding to 8 bits costs up to 0.07, and leaving out a setting at least 0.45.
PREFILL = 8


def converted(folder, config):
    llama.convert(cases.publish(folder / "source", config), folder)
    return folder


def error(folder, reference):
    """The largest relative error at any position, through a prefill in two runs and then single steps."""
    decoder, ids = Decoder(folder), cases.TINY_IDS
    decoder.prefill(ids[:3])
    runs = [decoder.feed(ids[:3]), decoder.feed(ids[:PREFILL], keep=PREFILL - 3)]
    runs += [decoder.feed(ids[: end + 1]) for end in range(PREFILL, len(ids))]
    expected = reference[2:].astype(np.float32)
    return (np.linalg.norm(np.concatenate(runs) - expected, axis=1) / np.linalg.norm(expected, axis=1)).max()


@pytest.mark.parametrize("name", cases.TINY)
def test_logits_match_the_reference(name, tmp_path, references):
    assert error(converted(tmp_path, cases.TINY[name]), references[name]) < TOLERANCE


@pytest.mark.parametrize(("layers_in_a_part", "parts"), [(1, 3), (2, 2)])
def test_logits_match_when_the_graph_is_in_parts(layers_in_a_part, parts, tmp_path, references, monkeypatch):
    config = cases.TINY["granite-tied"]
    monkeypatch.setattr(llama, "PART_BYTES", layers_in_a_part * 4 * config["hidden_size"] * config["intermediate_size"])
    assert len(list(converted(tmp_path, config).glob("decoder*.onnx"))) == parts
    assert error(tmp_path, references["granite-tied"]) < TOLERANCE


@pytest.mark.parametrize(
    ("name", "setting"),
    [*(("granite-tied", key) for key in (*cases.MULTIPLIERS, "rope_theta")), ("llama-tied", "rope_parameters")],
)
def test_the_tolerance_catches_a_setting_that_is_left_out(name, setting, tmp_path, references):
    config = {key: value for key, value in cases.TINY[name].items() if key != setting}
    assert error(converted(tmp_path, config), references[name]) > 2 * TOLERANCE


@pytest.mark.parametrize(
    "settings",
    [
        {"rope_scaling": {"rope_type": "llama3", "factor": 32.0}},
        {"rope_scaling": {"type": "linear", "factor": 2.0}},
        {"rope_parameters": {"rope_type": "yarn", "factor": 4.0, "rope_theta": 1e6}},
        {"rope_parameters": {"rope_type": "llama3", "factor": 32.0, "rope_theta": 5e5}, "rope_scaling": None},
        {"rope_parameters": {"rope_type": "default"}, "rope_scaling": {"type": "linear", "factor": 2.0}},
        {"hidden_act": "relu"},
        {"model_type": "granitemoe"},
        {"quantization_config": {"quant_method": "awq"}},
    ],
)
def test_a_model_that_would_give_other_logits_is_refused(settings, tmp_path):
    with pytest.raises(InputError, match="Only plain Llama and Granite"):
        converted(tmp_path, cases.TINY["llama"] | settings)
    assert not list(tmp_path.glob("decoder*"))


@pytest.mark.parametrize(("published", "window"), [(64, 64), (131_072, llama.MAX_WINDOW)])
def test_the_window_is_capped_and_so_are_the_rotary_tables(published, window, tmp_path, references):
    converted(tmp_path, cases.TINY["granite"] | {"max_position_embeddings": published})
    assert json.loads((tmp_path / "config.json").read_bytes())["max_position_embeddings"] == window
    graph = onnx.load(tmp_path / "decoder00.onnx", load_external_data=False).graph
    attention = next(node for node in graph.node if node.op_type == "GroupQueryAttention")
    assert [table.dims[0] for table in graph.initializer if table.name in attention.input] == [window, window]
    assert error(tmp_path, references["granite"]) < TOLERANCE
