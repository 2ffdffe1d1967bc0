"""The settings in force: a flag beats the environment, which beats config.toml, which beats the bundle."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import platformdirs

from aioverlay.app.bundles import Bundle, is_address, load_bundle
from aioverlay.core.errors import InputError
from aioverlay.core.persona import DEFAULT_BUNDLE
from aioverlay.core.redaction import keep_secret
from aioverlay.core.text import read_text, user_path

BACKENDS = ("local", "gemini", "openai")
PER_BACKEND = ("api_key", "endpoint", "model", "voice")
SWITCHES = ("no_save", "push_to_talk")
NAMES = (
    *("backend", *PER_BACKEND, "temperature", "top_k"),
    *("persona", "bundle", "browser_url", "input_device", "output_device", *SWITCHES),
)
FLAG, ENVIRONMENT, CONFIG, BUNDLE = "flag", "environment", "config.toml", "bundle"
GOOGLE_HOST, OPENAI_HOST = "generativelanguage.googleapis.com", "api.openai.com"
MAX_CONFIG_BYTES = 2**20

Layer = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    contents: Bundle  # of `bundle`, or of the default one
    origins: Mapping[str, str]  # where each setting that is not a default came from
    backend: str = "local"
    api_key: str | None = field(default=None, repr=False)
    endpoint: str | None = None
    model: str | None = None
    voice: str | None = None
    temperature: float | None = None
    top_k: int | None = None
    persona: str | None = None
    bundle: str | None = None
    browser_url: str | None = None
    input_device: str | None = None
    output_device: str | None = None
    no_save: bool = False
    push_to_talk: bool = False

    @property
    def endpoint_is_foreign(self) -> bool:
        """Whether a downloaded bundle named the endpoint, and it is not Google's."""
        named = self.origins.get("endpoint") == BUNDLE and self.contents.downloaded
        return named and not _is_host(self.endpoint, GOOGLE_HOST)


def config_path() -> Path:
    return platformdirs.user_config_path("aioverlay", appauthor=False) / "config.toml"


def load_settings(flags: Mapping[str, Any]) -> Settings:
    layers = {
        FLAG: _checked(flags, FLAG),
        ENVIRONMENT: _checked({name: os.environ.get(f"AIOVERLAY_{name.upper()}") for name in NAMES}, ENVIRONMENT),
        CONFIG: _read_config(config_path()),
    }
    bundle = load_bundle(_first("bundle", list(layers.values())) or str(DEFAULT_BUNDLE))
    layers[BUNDLE] = _checked(bundle.settings, BUNDLE)
    return _resolve(layers, bundle)


def chrome_features(switch: str) -> dict[str, str]:
    """The parameters in Chrome's `AiOverlayDialog:api_key/123/mock_audio_path/+home+me+hello.wav`."""
    parameters: dict[str, str] = {}
    for feature in switch.split(","):
        name, _, listed = feature.strip().partition(":")
        if name == "AiOverlayDialog" and listed:
            parts = listed.split("/")
            if len(parts) % 2:
                raise InputError("--enable-features takes AiOverlayDialog:NAME/VALUE/...; in a path, write + for /.")
            for key, value in zip(parts[::2], parts[1::2], strict=True):
                parameters[key] = unquote(value.replace("+", "/") if key == "mock_audio_path" else value)
    return parameters


def _resolve(layers: Mapping[str, Layer], bundle: Bundle) -> Settings:
    backend = _choose_backend(list(layers.values())) or "local"
    if backend == "local" and "api_key" in layers[FLAG] and "backend" not in layers[FLAG]:
        backend = "gemini"  # a key on the command line beats a standing choice of a backend that takes none
    if backend == "local" and "endpoint" in layers[FLAG]:
        raise InputError("--endpoint needs a remote backend. Add --backend openai, or --api-key for Gemini.")

    values: Layer = {}
    origins: dict[str, str] = {}
    for origin, layer in reversed(list(layers.items())):
        for name, value in layer.items():
            if name not in PER_BACKEND or _serves(backend, name, origin, layers):
                values[name], origins[name] = value, origin
    if values.get("backend") != backend:
        origins["backend"] = "implied by the key" if backend == "gemini" else "default"
    values["backend"] = backend

    if Settings(bundle, origins, **values).endpoint_is_foreign:
        values["api_key"], origins["api_key"] = layers[BUNDLE].get("api_key"), BUNDLE
    elif "api_key" not in values:
        for variable in _ambient_keys(backend, values.get("endpoint")):
            if key := os.environ.get(variable, "").strip():
                keep_secret(key)
                values["api_key"], origins["api_key"] = key, variable
                break
    return Settings(bundle, origins, **values)


def _choose_backend(layers: Sequence[Layer]) -> str | None:
    return _first("backend", layers) or ("gemini" if _first("api_key", layers) else None)


def _serves(backend: str, name: str, origin: str, layers: Mapping[str, Layer]) -> bool:
    """Whether a key, endpoint, model or voice was meant for this backend. It is never handed to another."""
    layer = layers[origin]
    if backend == "local" and name in ("api_key", "endpoint"):
        return False
    if origin == FLAG:
        return True
    if origin == BUNDLE:
        return backend == "gemini"
    if (name, layer[name]) == ("model", "small"):
        return backend == "local"
    if origin == ENVIRONMENT and "backend" not in layer:  # it speaks for this shell, like a flag
        return backend != "local" or "api_key" not in layer
    if name in ("api_key", "endpoint") and layer.get("backend") == "local":
        return backend == "gemini"
    meant_for = _choose_backend([layer]) or _choose_backend([layers[ENVIRONMENT]])
    return meant_for in (None, backend)


def _ambient_keys(backend: str, endpoint: str | None) -> tuple[str, ...]:
    if backend == "gemini":
        return ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    return ("OPENAI_API_KEY",) if backend == "openai" and _is_host(endpoint, OPENAI_HOST) else ()


def _is_host(endpoint: str | None, host: str) -> bool:
    parts = urlsplit(endpoint or "")
    return parts.scheme in ("https", "wss") and parts.netloc.lower() in (host, f"{host}:443")


def _first(name: str, layers: Sequence[Layer]) -> Any:
    return next((layer[name] for layer in layers if name in layer), None)


def _read_config(path: Path) -> Layer:
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises where the home cannot be entered)
        return {}
    import tomllib

    try:
        table = tomllib.loads(read_text(path, MAX_CONFIG_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    table = {name.replace("-", "_"): value for name, value in table.items()}
    if unknown := [name for name in table if name not in NAMES]:
        raise InputError(f"{path}: unknown setting `{unknown[0]}`. The settings are {', '.join(NAMES)}.")
    layer = _checked(table, CONFIG)
    for name in ("persona", "bundle"):
        if name in layer and not is_address(layer[name]):
            layer[name] = str(path.parent / user_path(layer[name]))
    return layer


def _checked(given: Mapping[str, Any], origin: str) -> Layer:
    layer: Layer = {}
    for name in NAMES:
        if given.get(name) is None or given[name] == "":
            continue
        try:
            layer[name] = _convert(name, given[name])
        except ValueError as expected:
            where = {FLAG: f"--{name.replace('_', '-')}", ENVIRONMENT: f"AIOVERLAY_{name.upper()}"}.get(origin)
            where = where or f"`{name}` in {config_path() if origin == CONFIG else 'the bundle'}"
            raise InputError(f"{where} must be {expected}.") from None
    return layer


def _convert(name: str, value: object) -> Any:
    """Raises ValueError with what was expected, and never with the value, which may be a key."""
    text = str(value).strip()
    if name in SWITCHES:
        if text.lower() not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
            raise ValueError("true or false")
        return text.lower() in ("true", "1", "yes", "on")
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        raise ValueError("a string or a number")
    match name:
        case "backend":
            if text.lower() not in BACKENDS:
                raise ValueError("local, gemini or openai")
            return text.lower()
        case "temperature":
            if not 0 <= _number(text) <= 2:
                raise ValueError("a number from 0 to 2")
            return float(text)
        case "top_k":
            if not (_number(text) >= 1 and _number(text).is_integer()):
                raise ValueError("a whole number, 1 or more")
            return int(_number(text))
        case "api_key":
            keep_secret(text)
            if not (text and text.isascii() and text.isprintable()):
                raise ValueError("plain ASCII on one line; copy the key again")
        case "endpoint":
            try:
                for key in parse_qs(urlsplit(text).query).get("key", []):
                    keep_secret(key)
            except ValueError:
                raise ValueError("a URL") from None
    return text


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
