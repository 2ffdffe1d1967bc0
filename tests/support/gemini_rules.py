"""What Gemini Live accepts from a client: Google's own types, and the rules that those do not express."""

import json
import re
import warnings

from google.genai import types

OPAQUE = ("args", "response")  # their keys are the client's own
SCHEMA_KEYS = {"type", "format", "description", "nullable", "enum", "properties", "required", "items", "anyOf"}


class Violation(Exception):
    pass


def check(raw):
    """The frame, parsed, with its keys in camel case."""
    if not isinstance(raw, str):
        raise Violation("a client sends text frames")
    frame = _camel(json.loads(raw))
    if len(frame) != 1:
        raise Violation("a message has exactly one key")
    typed = json.loads(json.dumps(frame))
    realtime = typed.get("setup", {}).pop("realtimeInputConfig", {})  # the setup's type lacks this field
    try:
        with warnings.catch_warnings(action="error"):  # a wrong enum value only warns
            types.LiveClientMessage.model_validate_json(json.dumps(typed))
            types.RealtimeInputConfig.model_validate(realtime)
    except (ValueError, Warning) as error:
        raise Violation(f"Invalid JSON payload received. Unknown name or value: {error}") from None
    if "mediaChunks" in frame.get("realtimeInput", {}):
        raise Violation("realtime_input.media_chunks is deprecated")
    for turn in frame.get("clientContent", {}).get("turns", []):
        if turn.get("role") not in ("user", "model") or not all(map(_is_part, turn["parts"])):
            raise Violation("Request contains an invalid argument.")
    return frame


def _is_part(part):
    return part.get("text") or part.get("inlineData", {}).get("mimeType", "").startswith("image/")


def check_setup(setup):
    generation, thinks = setup.get("generationConfig", {}), "extended-thinking" in setup["model"]
    if not setup["model"].startswith("models/") or isinstance(setup.get("systemInstruction"), str):
        raise Violation("Request contains an invalid argument.")
    if "TEXT" in generation.get("responseModalities", []):
        raise Violation("The requested combination of response modalities (TEXT) is not supported by the model")
    if thinks != ("thinkingConfig" in generation):
        raise Violation(f"Thinking level {'must be specified' if thinks else 'is not supported'} for this model")
    for tool in setup.get("tools", []):
        for function in tool["functionDeclarations"]:
            if thinks and function.get("behavior") == "BLOCKING":
                raise Violation("BLOCKING function calls are not supported for this model")
            if "parametersJsonSchema" in function:
                raise Violation("parametersJsonSchema is ignored")
            if "parameters" in function:
                check_schema(function["parameters"])


def check_schema(schema):
    kind = schema.get("type")
    if unknown := schema.keys() - SCHEMA_KEYS:
        raise Violation(f"Invalid JSON payload received. Unknown name {unknown}")
    if not (isinstance(kind, str) or "anyOf" in schema):
        raise Violation("a schema needs one type")
    if (kind == "OBJECT" and not schema.get("properties")) or (kind == "ARRAY" and "items" not in schema):
        raise Violation(f"an {kind} must say what it holds")
    items = [schema["items"]] if "items" in schema else []
    for child in [*schema.get("properties", {}).values(), *schema.get("anyOf", []), *items]:
        check_schema(child)


def _camel(value, named=False):
    if isinstance(value, list):
        return [_camel(item) for item in value]
    if not isinstance(value, dict):
        return value
    if named:
        return {key: _camel(item) for key, item in value.items()}
    return {
        re.sub(r"_(\w)", lambda match: match[1].upper(), key): item
        if key in OPAQUE
        else _camel(item, key == "properties")
        for key, item in value.items()
    }
