"""Writes references.npz: what the published models give in 32-bit floats, with none of our conversion.

Run it when cases.py or a model's revision changes. It downloads 1.6 GB, and needs an environment of its own:

    pip install torch transformers ml-dtypes onnxruntime soundfile soxr webencodings
    python -m tests.convert.make_references
"""

import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import transformers
from huggingface_hub import hf_hub_download

from aioverlay.models import catalog
from tests.convert import cases

BEST = 16  # Of a real vocabulary, only this many logits are kept at each position.


def published(kind, model, **options):
    return kind.from_pretrained(model.source, revision=model.revision, **options)


def best(name, ids, logits):
    values, tokens = logits[0].topk(BEST)
    return {f"{name}.ids": ids[0].int(), f"{name}.tokens": tokens.int(), f"{name}.logits": values.half()}


def tiny(name):
    with tempfile.TemporaryDirectory() as scratch:
        folder = cases.publish(Path(scratch) / name, cases.TINY[name])
        model, report = transformers.AutoModelForCausalLM.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True
        )
        assert not any(report.values()), report
        return {name: model(torch.tensor([cases.TINY_IDS])).logits[0].half()}


def framing(model):
    tokenizer = published(transformers.AutoTokenizer, model)
    text = tokenizer.apply_chat_template(cases.CONVERSATION, tokenize=False, add_generation_prompt=True)
    ids = tokenizer(text, add_special_tokens=False).input_ids
    return {f"{model.name}.chat": text, f"{model.name}.chat_ids": ids, f"{model.name}.stop": tokenizer.eos_token_id}


def language_model():
    ids = published(transformers.AutoTokenizer, catalog.SMALL)(cases.PROMPT, return_tensors="pt").input_ids
    model = published(transformers.AutoModelForCausalLM, catalog.SMALL, dtype=torch.float32)
    return best(catalog.SMALL.name, ids, model(ids).logits)


def whisper():
    processor = published(transformers.WhisperProcessor, catalog.WHISPER)
    model = published(transformers.WhisperForConditionalGeneration, catalog.WHISPER, dtype=torch.float32)
    # Transformers insists on 30 seconds, so its table of positions is cut to our shorter window.
    encoder, positions = model.model.encoder, 50 * cases.WINDOW_SECONDS
    encoder.config.max_source_positions = positions
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(encoder.embed_positions.weight[:positions])
    mel = processor.feature_extractor(
        cases.speech(), sampling_rate=16_000, max_length=16_000 * cases.WINDOW_SECONDS, return_tensors="pt"
    ).input_features
    start = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    ids, heard = torch.tensor([processor.tokenizer.convert_tokens_to_ids(start)]), encoder(mel)
    while True:
        logits = model(encoder_outputs=heard, decoder_input_ids=ids).logits
        if (token := logits[:, -1:].argmax(-1)) == processor.tokenizer.eos_token_id:
            return best(catalog.WHISPER.name, ids, logits)
        ids = torch.cat([ids, token], 1)


def embedder():
    tokenizer = published(transformers.AutoTokenizer, catalog.EMBEDDER)
    model = published(transformers.AutoModel, catalog.EMBEDDER, dtype=torch.float32)
    means = [model(**tokenizer(text, return_tensors="pt")).last_hidden_state.mean(1) for text in cases.SENTENCES]
    return {catalog.EMBEDDER.name: torch.nn.functional.normalize(torch.cat(means)).half()}


def voice():
    model = catalog.voice()
    graph = onnxruntime.InferenceSession(hf_hub_download(model.source, model.files[0], revision=model.revision))
    samples = graph.run(None, cases.VOICE_INPUTS)[0].ravel()
    return {model.name: samples[:: cases.SAMPLE_STRIDE].astype(np.float16)}


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    parts = [*map(tiny, cases.TINY), framing(catalog.SMALL), framing(catalog.DEFAULT)]
    parts += [language_model(), whisper(), embedder(), voice()]
    made_by = f"transformers {transformers.__version__}, torch {torch.__version__}"
    arrays = {name: np.asarray(value) for part in parts for name, value in part.items()}
    np.savez_compressed(cases.REFERENCES, made_by=made_by, **arrays)
