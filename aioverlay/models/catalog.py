"""The models that we know, and how a name that the user gives becomes one."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from aioverlay.core.errors import InputError
from aioverlay.core.text import user_path

MB = 10**6
_WEIGHTS = ("config.json", "tokenizer.json", "model.safetensors")
_CHAT = (*_WEIGHTS, "tokenizer_config.json")


@dataclass(frozen=True)
class Model:
    name: str  # also its folder in the store
    role: str
    converter: str  # a module of `engines.convert`
    source: str | Path  # a Hugging Face repository, or a folder
    revision: str = "main"
    files: tuple[str, ...] = ()  # none: ask the hub
    download_bytes: int = 0
    memory_bytes: int = 0


def voice(name: str | None = None) -> Model:
    """A Piper voice, by its full name, or by the speaker's alone for American English at medium quality."""
    name = name or "ljspeech"
    name = name if "-" in name else f"en_US-{name.lower()}-medium"
    if not (parts := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", name)):
        raise InputError(f"{name!r} is not a Piper voice. Try one such as en_US-john-medium.")
    path = "/".join((*parts.group(2, 1, 3, 4), f"{name}.onnx"))
    revision = "787e2bde51f316fdd6727dbe37b765f37c766413"
    return Model(name, "voice", "piper", "rhasspy/piper-voices", revision, (path, f"{path}.json"), 64 * MB)


DEFAULT = Model(
    *("smollm2-1.7b", "language model", "llama", "HuggingFaceTB/SmolLM2-1.7B-Instruct"),
    *("31b70e2e869a7173562077fd711b654946d38674", _CHAT, 3425 * MB, 2800 * MB),
)
SMALL = Model(
    *("smollm2-360m", "language model (-m small)", "llama", "HuggingFaceTB/SmolLM2-360M-Instruct"),
    *("a10cc1512eabd3dde888204e902eca88bddb4951", _CHAT, 726 * MB),
)
WHISPER = Model(
    *("whisper-base", "speech to text", "whisper", "openai/whisper-base"),
    *("e37978b90ca9030d5170a5c07aadb050351a65bb", (*_WEIGHTS, "generation_config.json"), 293 * MB),
)
RANKER = Model(
    *("minilm-ranker", "ranks passages", "bert", "cross-encoder/ms-marco-MiniLM-L6-v2"),
    *("233902d25c440f23af6f7d6e94d2946bac0bee0a", _WEIGHTS, 92 * MB),
)
SKIMMER = Model(
    *("tinyroberta-reader", "skims passages", "bert", "deepset/tinyroberta-squad2"),
    *("12b287c9df677e28b07f0a023850dba68c997dbf", _WEIGHTS, 328 * MB),
)
EMBEDDER = Model(
    *("minilm-embedder", "finds passages", "bert", "sentence-transformers/all-MiniLM-L6-v2"),
    *("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", _WEIGHTS, 91 * MB),
)
CHECKER = Model(
    *("electra-checker", "checks passages", "bert", "cross-encoder/qnli-electra-base"),
    *("c7dea87c98b2269a935686c31336e97e837cbbeb", _WEIGHTS, 439 * MB),
)
READER = Model(
    *("flan-t5-large", "reads passages", "t5", "google/flan-t5-large"),
    *("0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a", _WEIGHTS, 3135 * MB),
)
SMALL_READER = Model(
    *("flan-t5-base", "reads passages (-m small)", "t5", "google/flan-t5-base"),
    *("7bcac572ce56db69c1ea7c8af255c5d7c9672fc2", _WEIGHTS, 993 * MB),
)


def judges(model: Model) -> tuple[Model, ...]:
    """The models that search and read a page for this language model."""
    return EMBEDDER, RANKER, SKIMMER, SMALL_READER if model == SMALL else READER, CHECKER


DEFAULTS = (DEFAULT, WHISPER, voice(), *judges(DEFAULT))
KNOWN = {model.name: model for model in (*DEFAULTS, SMALL, SMALL_READER)}


def language_model(name: str | None = None) -> Model:
    for model, alias in ((DEFAULT, "default"), (SMALL, "small")):
        if (name or "default").lower() in (alias, model.name, str(model.source).lower()):
            return model
    assert name
    if (folder := user_path(name).resolve()).is_dir():
        weights, settings = list(folder.glob("*.safetensors")), [folder / file for file in _CHAT if ".json" in file]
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
