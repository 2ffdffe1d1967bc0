"""The models that we know, and how a name that the user gives becomes one."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from aioverlay.core.errors import InputError
from aioverlay.core.text import user_path

MB = 10**6
_CHAT_SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_CHAT = (*_CHAT_SETTINGS, "model.safetensors")


@dataclass(frozen=True)
class Model:
    name: str  # also its folder in the store
    role: str
    converter: str  # a module of `models.convert`
    source: str | Path  # a Hugging Face repository, or a folder
    revision: str = "main"
    files: tuple[str, ...] = ()  # none: ask the hub
    download_bytes: int = 0
    memory_bytes: int = 0
    declines: bool = True  # It can be told to say when a page lacks the answer, and will still answer when it has it.
    conversion: int = 3  # raised when its converter's output changes, so that it is converted again


def voice(name: str | None = None) -> Model:
    """A Piper voice, by its full name, or by the speaker's alone for American English at medium quality."""
    name = name or "ljspeech"
    name = name if "-" in name else f"en_US-{name.lower()}-medium"
    if not (parts := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", name)):
        raise InputError(f"{name!r} is not a Piper voice. Try one such as en_US-john-medium.")
    path = "/".join((*parts.group(2, 1, 3, 4), f"{name}.onnx"))
    revision = "787e2bde51f316fdd6727dbe37b765f37c766413"
    files = (path, f"{path}.json")
    return Model(name, "voice", "piper", "rhasspy/piper-voices", revision, files, 64 * MB, conversion=1)


DEFAULT = Model(
    name="granite-3.3-2b",
    role="language model",
    converter="llama",
    source="ibm-granite/granite-3.3-2b-instruct",
    revision="707f574c62054322f6b5b04b6d075f0a8f05e0f0",
    files=(*_CHAT_SETTINGS, "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
    download_bytes=5071 * MB,
    memory_bytes=3400 * MB,
)
MEDIUM = Model(
    name="smollm2-1.7b",
    role="language model (-m smollm2-1.7b)",
    converter="llama",
    source="HuggingFaceTB/SmolLM2-1.7B-Instruct",
    revision="31b70e2e869a7173562077fd711b654946d38674",
    files=_CHAT,
    download_bytes=3425 * MB,
    memory_bytes=2800 * MB,
)
SMALL = Model(
    name="smollm2-360m",
    role="language model (-m small)",
    converter="llama",
    source="HuggingFaceTB/SmolLM2-360M-Instruct",
    revision="a10cc1512eabd3dde888204e902eca88bddb4951",
    files=_CHAT,
    download_bytes=726 * MB,
    declines=False,
)
WHISPER = Model(
    name="whisper-base",
    role="speech to text",
    converter="whisper",
    source="openai/whisper-base",
    revision="e37978b90ca9030d5170a5c07aadb050351a65bb",
    files=("config.json", "generation_config.json", "tokenizer.json", "model.safetensors"),
    download_bytes=293 * MB,
)
EMBEDDER = Model(
    name="minilm-multilingual",
    role="embedder, for intents and search",
    converter="bert",
    source="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    files=("config.json", "sentencepiece.bpe.model", "model.safetensors"),
    download_bytes=476 * MB,
)

DEFAULTS = (DEFAULT, WHISPER, voice(), EMBEDDER)
KNOWN = {model.name: model for model in (*DEFAULTS, SMALL, MEDIUM)}


def language_model(name: str | None = None) -> Model:
    for model, alias in ((DEFAULT, "default"), (SMALL, "small"), (MEDIUM, MEDIUM.name)):
        if (name or "default").lower() in (alias, model.name, str(model.source).lower()):
            return model
    assert name
    if (folder := user_path(name).resolve()).is_dir():
        weights, settings = list(folder.glob("*.safetensors")), [folder / file for file in _CHAT_SETTINGS]
        if not (weights and all(file.exists() for file in (*weights, *settings))):
            raise InputError(f"{name} is not a model folder: it needs {', '.join(_CHAT)}.")
        files = (*weights, *settings, *folder.glob("*.jinja"))
        stamps = sorted((str(file), file.stat().st_mtime_ns) for file in files)
        return Model(
            f"folder-{hashlib.sha256(str(stamps).encode()).hexdigest()[:12]}", "language model", "llama", folder
        )
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        return Model(name.replace("/", "--"), "language model", "llama", name)
    raise InputError(f"Unknown model {name!r}. Use `default`, `small`, a Hugging Face name (OWNER/NAME) or a folder.")


def find(name: str) -> Model:
    """Any kind of model."""
    return KNOWN.get(name) or (voice(name) if re.match(r"[a-z]+_[A-Z]+-", name) else language_model(name))
