"""Reads and checks each layer of settings: the flags, the environment, config.toml and its profiles."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import platformdirs

from aioverlay.app.backends import BACKEND_NAMES, BACKENDS
from aioverlay.app.bundles import is_address
from aioverlay.core.errors import InputError
from aioverlay.core.redaction import keep_secret
from aioverlay.core.text import read_text, user_path

PER_BACKEND = ("api_key", "endpoint", "model", "voice", "context_window")
SWITCHES = ("no_save", "push_to_talk", "wake", "read_all")
LISTS = {"mcp": os.pathsep, "allow": ","}  # Each with what parts its items in the environment.
WHOLE_NUMBERS = {"top_k": (1, 10**6), "context_window": (512, 10**8), "threads": (1, 256)}  # The least and the most.
NAMES = (
    *("profile", "backend", *PER_BACKEND, "temperature", "top_k", "threads", "rate", "language"),
    *("persona", "bundle", "browser_url", "input_device", "output_device", *SWITCHES, *LISTS),
)
FLAG, PROFILE, ENVIRONMENT, CONFIG, BUNDLE = "flag", "profile", "environment", "config.toml", "bundle"
MAX_CONFIG_BYTES = 2**20

Layer = dict[str, Any]


def config_path() -> Path:
    return platformdirs.user_config_path("aioverlay", appauthor=False) / "config.toml"


def read_environment() -> Layer:
    return checked({name: os.environ.get(f"AIOVERLAY_{name.upper()}") for name in NAMES}, ENVIRONMENT)


def read_config(path: Path) -> tuple[Layer, dict[str, Layer]]:
    """The file's own settings, and its profiles by name."""
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises where the home cannot be entered)
        return {}, {}
    import tomllib

    try:
        table = tomllib.loads(read_text(path, MAX_CONFIG_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    profiles = table.pop("profiles", {})
    if not (isinstance(profiles, dict) and all(isinstance(each, dict) for each in profiles.values())):
        raise InputError(f"{path}: write each profile as a table, under a line such as [profiles.work].")
    if any("profile" in each for each in profiles.values()):
        raise InputError(f"{path}: a profile cannot name another. Put `profile` above the first [profiles] line.")
    return _from_table(table, path), {name: _from_table(each, path) for name, each in profiles.items()}


def checked(given: Mapping[str, Any], origin: str) -> Layer:
    """The settings among `given` that have a value, each as its own type."""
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


def _from_table(table: Mapping[str, Any], path: Path) -> Layer:
    table = {name.replace("-", "_"): value for name, value in table.items()}
    if unknown := [name for name in table if name not in NAMES]:
        raise InputError(f"{path}: unknown setting `{unknown[0]}`. The settings are {', '.join(NAMES)}.")
    layer = checked(table, CONFIG)
    for name in ("persona", "bundle"):
        if name in layer and not is_address(layer[name]):
            layer[name] = str(path.parent / user_path(layer[name]))
    if "mcp" in layer:
        layer["mcp"] = [str(path.parent / user_path(file)) for file in layer["mcp"]]
    return layer


def _convert(name: str, value: object) -> Any:
    """Raises ValueError with what was expected, and never with the value, which may be a key."""
    text = str(value).strip()
    if name in SWITCHES:
        if text.lower() not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
            raise ValueError("true or false")
        return text.lower() in ("true", "1", "yes", "on")
    if name in LISTS:
        items = value.split(LISTS[name]) if isinstance(value, str) else value
        if not (isinstance(items, list | tuple) and all(isinstance(item, str) for item in items)):
            raise ValueError("a list of strings")
        return [item.strip() for item in items if item.strip()]
    if not isinstance(value, str | int | float) or isinstance(value, bool):
        raise ValueError("a string or a number")
    match name:
        case "backend":
            if text.lower() not in BACKENDS:
                raise ValueError(BACKEND_NAMES)
            return text.lower()
        case "temperature":
            if not 0 <= _number(text) <= 2:
                raise ValueError("a number from 0 to 2")
            return float(text)
        case "rate":
            from aioverlay.core.sound import FASTEST_RATE, SLOWEST_RATE

            if not SLOWEST_RATE <= _number(text) <= FASTEST_RATE:
                raise ValueError(f"a number from {SLOWEST_RATE:g} to {FASTEST_RATE:g}")
            return float(text)
        case "language":
            from aioverlay.language.languages import AUTO, CODES

            if (code := text.lower().replace("_", "-").partition("-")[0]) not in (*CODES, AUTO):
                raise ValueError(f"one of {', '.join(CODES)}, or {AUTO}")
            return code
        case _ if name in WHOLE_NUMBERS:
            least, most = WHOLE_NUMBERS[name]
            if not (least <= _number(text) <= most and _number(text).is_integer()):
                raise ValueError(f"a whole number from {least} to {most:,}")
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
