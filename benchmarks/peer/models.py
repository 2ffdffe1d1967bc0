"""Our models in the formats that llama.cpp and faster-whisper read."""

import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download

from aioverlay.models import catalog, store
from aioverlay.models.catalog import Model
from aioverlay.models.convert.graph import Weights

FOLDER = store.root().parent / "peer"
# By architecture: llama.cpp's name for the tokenizer's way of splitting text.
SPLITTERS = {"llama": "smollm", "granite": "refact"}
# Granite is Llama with four multipliers. These are llama.cpp's names for them, and config.json's.
MULTIPLIERS = {
    "attention_scale": "attention_multiplier",
    "embedding_scale": "embedding_multiplier",
    "residual_scale": "residual_multiplier",
    "logit_scale": "logits_scaling",
}


def language_model(model: Model) -> Path:
    kind = gguf.GGMLQuantizationType.Q8_0 if model == catalog.SMALL else gguf.GGMLQuantizationType.Q4_0
    return _converted(model, f"{model.name}.gguf", lambda source, target: _to_gguf(source, target, kind))


def whisper() -> Path:
    return _converted(catalog.WHISPER, "whisper-base", _to_ctranslate2)


def voice() -> Path:
    """The folder that holds it."""
    return _converted(
        catalog.voice(), "voice", lambda source, target: shutil.move(next(source.rglob("*.onnx")).parent, target)
    )


def _converted(model: Model, name: str, convert: Callable[[Path, Path], object]) -> Path:
    if not (FOLDER / name).exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as work:
            source = Path(work, "source")
            snapshot_download(
                str(model.source), revision=model.revision, allow_patterns=[*model.files], local_dir=source
            )
            convert(source, Path(work, name))
            Path(work, name).rename(FOLDER / name)
    return FOLDER / name


def _vocabulary(source: Path) -> tuple[list[str], dict[str, Any]]:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    return sorted(ids, key=ids.get), tokenizer


def _to_gguf(source: Path, target: Path, kind: gguf.GGMLQuantizationType) -> None:
    weights = Weights(source)
    config, (vocabulary, tokenizer) = weights.config, _vocabulary(source)
    writer = gguf.GGUFWriter(target, config["model_type"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    facts = {
        "block_count": config["num_hidden_layers"],
        "context_length": config["max_position_embeddings"],
        "embedding_length": config["hidden_size"],
        "feed_forward_length": config["intermediate_size"],
        "head_count": heads["q_proj"],
        "head_count_kv": heads["k_proj"],
        "rope_freq_base": float(config["rope_theta"]),
        "rope_dimension_count": config["hidden_size"] // heads["q_proj"],
        "layer_norm_rms_eps": config["rms_norm_eps"],
        "tokenizer_model": "gpt2",
        "tokenizer_pre": SPLITTERS[config["model_type"]],
        "token_list": vocabulary,
        "token_types": [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in vocabulary],
        "token_merges": [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]],
        "bos_token_id": config["bos_token_id"],
        "eos_token_id": config["eos_token_id"],
        "add_bos_token": False,
        "chat_template": json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"],
        **{name: float(config[key]) for name, key in MULTIPLIERS.items() if key in config},
    }
    for name, value in facts.items():
        getattr(writer, f"add_{name}")(value)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name in weights:
        tensor = weights[name]
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not halves
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kinds = gguf.GGMLQuantizationType
        own = kinds.F32 if tensor.ndim == 1 else kinds.Q8_0 if "embed_tokens" in name else kind
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quants.quantize(tensor, own), raw_dtype=own)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _to_ctranslate2(source: Path, target: Path) -> None:
    from ctranslate2.specs import WhisperSpec

    weights = Weights(source)
    config, generation = weights.config, json.loads((source / "generation_config.json").read_bytes())
    spec = WhisperSpec(
        *(config[f"{side}_{size}"] for side in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    )

    def linear(layer: Any, *names: str) -> None:
        layer.weight, layer.bias = weights.layers(*names)

    def norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(layer: Any, name: str, *groups: str) -> None:
        for part, group in zip(layer.linear, (*groups, ["out"]), strict=True):
            linear(part, *(f"{name}.{kind}_proj" for kind in group))
        norm(layer.layer_norm, f"{name}_layer_norm")

    for side, prefix in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        side.position_encodings.encodings = weights[f"{prefix}.embed_positions.weight"]
        norm(side.layer_norm, f"{prefix}.layer_norm")
        for index, layer in enumerate(side.layer):
            name = f"{prefix}.layers.{index}"
            attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if side is spec.decoder:
                attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]
    vocabulary, _ = _vocabulary(source)
    spec.register_vocabulary(
        vocabulary + [f"<|{time:.2f}|>" for time in 0.02 * np.arange(config["vocab_size"] - len(vocabulary))]
    )
    spec.config.suppress_ids, spec.config.suppress_ids_begin = (
        generation["suppress_tokens"],
        generation["begin_suppress_tokens"],
    )
    spec.config.alignment_heads, spec.config.lang_ids = (
        generation["alignment_heads"],
        sorted(generation["lang_to_id"].values()),
    )
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)
