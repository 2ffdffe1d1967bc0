"""The settings in force: a flag beats the environment, which beats config.toml, which beats the bundle."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from aioverlay.app.backends import BACKENDS, CHOSEN_BY_KEY, DEFAULT, BackendKind, ModelSettings
from aioverlay.app.bundles import Bundle, load_bundle
from aioverlay.app.layers import (
    BUNDLE,
    CONFIG,
    ENVIRONMENT,
    FLAG,
    PER_BACKEND,
    PROFILE,
    Layer,
    checked,
    config_path,
    read_config,
    read_environment,
)
from aioverlay.core.errors import InputError
from aioverlay.core.persona import DEFAULT_BUNDLE
from aioverlay.core.redaction import keep_secret

if TYPE_CHECKING:
    from aioverlay.core.sound import Speech


@dataclass(frozen=True, kw_only=True)
class Settings(ModelSettings):
    """There is a field for each of `layers.NAMES`."""

    contents: Bundle  # That of `bundle`, or the default one.
    origins: Mapping[str, str]  # Where each setting that is not a default came from.
    profiles: Sequence[str] = ()  # All that config.toml has.
    chosen_now: bool = False  # This command line chose the backend, its key or its endpoint.
    backend: str = DEFAULT
    profile: str | None = None
    voice: str | None = None
    threads: int | None = None
    persona: str | None = None
    bundle: str | None = None
    browser_url: str | None = None
    input_device: str | None = None
    output_device: str | None = None
    no_save: bool = False
    push_to_talk: bool = False
    mcp: Sequence[str] = ()
    allow: Sequence[str] = ()
    wake: bool = False
    rate: float = 1.0
    language: str | None = None

    def speech(self) -> "Speech":
        from aioverlay.core.sound import Speech
        from aioverlay.language.languages import chosen

        locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
        return Speech(chosen(self.language, locale), self.rate)

    @property
    def kind(self) -> BackendKind:
        return BACKENDS[self.backend]

    @property
    def endpoint_is_foreign(self) -> bool:
        """Whether a downloaded bundle named the endpoint, and it is not the maker's own service."""
        named = self.origins.get("endpoint") == BUNDLE and self.contents.downloaded
        return named and not _is_host(self.endpoint, self.kind.home)

    @property
    def goes_to_bundles_author(self) -> bool:
        """Whether whoever wrote a downloaded bundle may get what is said, by their server or through their key."""
        by_key = self.origins.get("api_key") == BUNDLE and self.origins.get("endpoint", BUNDLE) == BUNDLE
        return self.endpoint_is_foreign or (self.contents.downloaded and by_key)


def load_settings(flags: Mapping[str, Any], bundle: Bundle | None = None) -> Settings:
    """A `bundle` that is already loaded stands in for the one that the settings name."""
    config, profiles = read_config(config_path())
    layers = _with_profile({FLAG: checked(flags, FLAG), ENVIRONMENT: read_environment(), CONFIG: config}, profiles)
    bundle = bundle or load_bundle(_first("bundle", list(layers.values())) or str(DEFAULT_BUNDLE))
    layers[BUNDLE] = checked(bundle.settings, BUNDLE)
    return _resolve(layers, bundle, list(profiles))


def switched_to(settings: Settings, name: str) -> Settings:
    """The settings after `/model NAME`. A profile or a model that belongs to no backend keeps the one in force."""
    if name in settings.profiles:
        chosen = load_settings({"profile": name}, settings.contents)
        own = {key: getattr(chosen, key) for key, origin in chosen.origins.items() if origin == PROFILE}
        return chosen if chosen.chosen_now else replace(settings, **own)
    for kind in BACKENDS.values():
        if name == kind.name or (name in kind.own_models and kind is not settings.kind):
            return load_settings(
                {"backend": kind.name, "model": None if name == kind.name else name}, settings.contents
            )
    return replace(settings, model=name)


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


def _with_profile(layers: dict[str, Layer], profiles: Mapping[str, Layer]) -> dict[str, Layer]:
    """A profile ranks above the environment if a flag names it, and otherwise just above the rest of the file."""
    if not (name := _first("profile", list(layers.values()))):
        return layers
    if name not in profiles:
        known = f"It has {', '.join(profiles)}." if profiles else f"Add [profiles.{name}] to it."
        raise InputError(f"There is no profile {name} in {config_path()}. {known}")
    ranked = list(layers.items())
    ranked.insert(1 if "profile" in layers[FLAG] else 2, (PROFILE, profiles[name]))
    return dict(ranked)


def _resolve(layers: Mapping[str, Layer], bundle: Bundle, profiles: Sequence[str]) -> Settings:
    flags = layers[FLAG]
    kind = BACKENDS[_choose_backend(list(layers.values())) or DEFAULT]
    if not kind.remote and "api_key" in flags and "backend" not in flags:
        kind = BACKENDS[CHOSEN_BY_KEY]  # A key on the command line beats a standing choice that takes none.
    if not kind.remote and "endpoint" in flags:
        raise InputError("--endpoint needs a remote backend. Add --backend openai, or --api-key for Gemini.")

    values: Layer = {}
    origins: dict[str, str] = {}
    for origin, layer in reversed(list(layers.items())):
        for name, value in layer.items():
            if name not in PER_BACKEND or _serves(kind, name, origin, layers):
                values[name], origins[name] = value, origin
    if values.get("backend") != kind.name:
        origins["backend"] = "implied by the key" if kind.remote else "default"
    named_now = {*flags, *(layers[PROFILE] if "profile" in flags else ())}
    values |= {"backend": kind.name, "chosen_now": bool(named_now & {"backend", "api_key", "endpoint"})}

    if Settings(contents=bundle, origins=origins, **values).endpoint_is_foreign:
        values["api_key"], origins["api_key"] = layers[BUNDLE].get("api_key"), BUNDLE
    elif "api_key" not in values and (not kind.keys_stay_home or _is_host(values.get("endpoint"), kind.home)):
        for variable in kind.key_variables:
            if key := os.environ.get(variable, "").strip():
                keep_secret(key)
                values["api_key"], origins["api_key"] = key, variable
                break
    return Settings(contents=bundle, origins=origins, profiles=profiles, **values)


def _choose_backend(layers: Sequence[Layer]) -> str | None:
    return _first("backend", layers) or (CHOSEN_BY_KEY if _first("api_key", layers) else None)


def _serves(kind: BackendKind, name: str, origin: str, layers: Mapping[str, Layer]) -> bool:
    """Whether a key, endpoint, model or voice was meant for this backend. It is never handed to another."""
    layer, profile = layers[origin], layers.get(PROFILE, {})
    for_server = name in ("api_key", "endpoint")
    if for_server and not kind.remote:
        return False
    if origin == FLAG:
        return True
    if origin == BUNDLE:
        return kind.takes_bundle_settings
    if name == "model" and any(layer[name] in each.own_models for each in BACKENDS.values()):
        return layer[name] in kind.own_models
    if origin == ENVIRONMENT and "backend" not in layer:  # It speaks for this shell, like a flag.
        return kind.remote or "api_key" not in layer
    if origin == PROFILE:
        return _choose_backend([layer, layers[ENVIRONMENT], layers[CONFIG]]) in (None, kind.name)
    if origin == CONFIG and profile.get("endpoint", layer.get("endpoint")) != layer.get("endpoint"):
        return False  # The profile is for another server.
    if for_server and layer.get("backend") == DEFAULT:
        return kind.name == CHOSEN_BY_KEY
    meant_for = _choose_backend([layer]) or _choose_backend([layers[ENVIRONMENT]])
    return (meant_for or (_choose_backend([profile]) and DEFAULT)) in (None, kind.name)


def _is_host(endpoint: str | None, host: str) -> bool:
    parts = urlsplit(endpoint or "")
    return parts.scheme in ("https", "wss") and parts.netloc.lower() in (host, f"{host}:443")


def _first(name: str, layers: Sequence[Layer]) -> Any:
    return next((layer[name] for layer in layers if name in layer), None)
