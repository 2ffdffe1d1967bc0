"""The real models, as the store holds them, agree with the published ones.

The store converts a model again only when its `conversion` in the catalogue is raised. Until then, a change to a
converter does not show here.

Each tolerance lies between the error of rounding and that of a fault. The faults tried were a product that saturates,
as 8-bit activations do without VNNI, and attention with the wrong scale or layout.

                    rounding   to 7 bits   saturation   attention
    smollm2-360m    0.13       0.19        0.35         0.98
    whisper-base    0.09       0.12        0.27         0.86
    the embedder    0.02       0.025       0.06         0.39
"""

import json

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from aioverlay.engines import runtime
from aioverlay.engines.chat_format import ChatFormat
from aioverlay.engines.decoder import Decoder
from aioverlay.engines.embedder import Embedder
from aioverlay.engines.stt import Whisper
from aioverlay.models import catalog, store
from aioverlay.models.convert import llama
from tests.convert import cases

SINGLE_STEPS = 3


def error(decoder, model, references):
    """The median error in the best tokens' logits, through a prefill and then single steps."""
    ids, tokens, expected = (references[f"{model.name}.{part}"] for part in ("ids", "tokens", "logits"))
    ids, prefill = ids.tolist(), len(ids) - SINGLE_STEPS
    runs = [decoder.feed(ids[:prefill], keep=prefill)]
    logits = np.concatenate(runs + [decoder.feed(ids[: end + 1]) for end in range(prefill, len(ids))])
    # Adding one number to all of a position's logits changes nothing, so only their spread counts.
    return np.median((np.take_along_axis(logits, tokens, axis=1) - expected).std(axis=1))


def test_the_small_language_model(references):
    assert error(Decoder(store.folder(catalog.SMALL)), catalog.SMALL, references) < 0.25


def test_whisper(references):
    whisper = Whisper(store.folder(catalog.WHISPER))
    heard = runtime.infer(whisper._encoder, mel=whisper._mel(cases.speech(), cases.WINDOW_SECONDS))
    whisper._decoder.condition({slot.name: x for slot, x in zip(whisper._encoder.get_outputs(), heard, strict=True)})
    assert error(whisper._decoder, catalog.WHISPER, references) < 0.18


def test_the_embedder(references):
    vectors = Embedder(store.folder(catalog.EMBEDDER)).embed(cases.SENTENCES)
    assert np.linalg.norm(vectors - references[catalog.EMBEDDER.name], axis=1).max() < 0.04


def test_the_voice(references):
    model = catalog.voice()
    graph = runtime.open_graph(store.folder(model) / "voice.onnx")
    samples = runtime.infer(graph, **cases.VOICE_INPUTS)[0].ravel()
    np.testing.assert_allclose(samples[:: cases.SAMPLE_STRIDE], references[model.name], atol=2e-3)


@pytest.mark.parametrize("model", [catalog.SMALL, catalog.DEFAULT], ids=lambda model: model.name)
def test_the_framing_gives_what_the_chat_template_gives(model, references, cache):
    """It fetches the model's settings and tokenizer once, into pytest's cache, and no weights."""
    folder = cache.mkdir(model.name)
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        hf_hub_download(model.source, name, revision=model.revision, local_dir=folder)
    frames = llama.framing(folder)
    text = "".join(message["content"].join(frames[message["role"]]) for message in cases.CONVERSATION)
    assert text + frames["assistant"][0] == references[f"{model.name}.chat"].item()
    (folder / "framing.json").write_text(json.dumps(frames), "utf-8")
    chat = ChatFormat(folder, json.loads((folder / "config.json").read_bytes())["model_type"])
    assert chat.prompt(cases.CONVERSATION) == references[f"{model.name}.chat_ids"].tolist()
    assert chat.stop == references[f"{model.name}.stop"]
