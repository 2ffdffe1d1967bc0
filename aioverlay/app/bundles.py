"""A bundle: a persona, and perhaps the Gemini settings that go with it, in a folder or at a URL."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aioverlay.core.errors import AioverlayError, InputError
from aioverlay.core.persona import Persona
from aioverlay.core.text import decode, read_bytes, user_path

TEMPLATE, PERSONAS, API_CONFIG = FILES = ("instruction.tmpl", "persona.json", "api_config.json")
MAX_FILE_BYTES = 16 * 2**20
DEADLINE_SECONDS = 10


@dataclass(frozen=True)
class Bundle:
    """A persona with its settings."""

    persona: Persona
    settings: Mapping[str, str] = field(repr=False)  # Gemini's: voice, endpoint, model, api_key
    downloaded: bool


def is_address(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def load_bundle(source: str) -> Bundle:
    downloaded = is_address(source)
    files = _download(source) if downloaded else _read_folder(user_path(source))
    where = {name: f"{source.partition('?')[0].rstrip('/')}/{name}" for name in FILES}
    for name in (TEMPLATE, PERSONAS):
        if name not in files:
            raise InputError(f"{where[name]} is missing. A bundle needs {TEMPLATE} and {PERSONAS}.")

    personas = parse_object(files[PERSONAS], where[PERSONAS]).get("personas")
    if not (isinstance(personas, list) and personas and isinstance(first := personas[0], dict)):
        raise InputError(f"{where[PERSONAS]}: `personas` must be a list of at least one object.")
    nicknames = [] if first.get("nicknames") is None else first["nicknames"]
    if not (isinstance(nicknames, list) and all(isinstance(nickname, str) for nickname in nicknames)):
        raise InputError(f"{where[PERSONAS]}: `nicknames` must be a list of strings.")
    who = _strings(first, where[PERSONAS], "id", "name", "persona", "voice")
    config = parse_object(files.get(API_CONFIG, b"{}"), where[API_CONFIG])
    api = _strings(config, where[API_CONFIG], "endpointUrl", "endpoint_url", "model", "apiKey")

    template = decode(files[TEMPLATE], where[TEMPLATE])
    persona = Persona(template, where[TEMPLATE], who["id"], who["name"], tuple(nicknames), who["persona"])
    endpoint = api["endpointUrl"] or api["endpoint_url"]
    settings = {"voice": who["voice"], "endpoint": endpoint, "model": api["model"], "api_key": api["apiKey"]}
    return Bundle(persona, settings, downloaded)


def parse_object(data: bytes, name: str) -> dict[str, Any]:
    """The JSON object in a file's bytes."""
    try:
        value = json.loads(decode(data, name))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise InputError(f"{name} must hold a JSON object.")
    return value


def _strings(fields: Mapping[str, Any], file: str, *names: str) -> dict[str, str]:
    for name in names:
        if not isinstance(fields.get(name), str | None):
            raise InputError(f"{file}: `{name}` must be a string.")
    return {name: fields.get(name) or "" for name in names}


def _read_folder(folder: Path) -> dict[str, bytes]:
    try:
        present = {path.name.lower(): path for path in folder.iterdir()}
    except OSError as error:
        raise InputError(f"Cannot read the bundle {folder}: {error.strerror}. Give a folder or a URL.") from None
    return {name: read_bytes(present[name], MAX_FILE_BYTES) for name in FILES if name in present}


def _download(address: str) -> dict[str, bytes]:
    import asyncio

    import httpx2
    from socksio import SOCKSError

    from aioverlay.network import failure, http_options

    base, mark, query = address.partition("#")[0].partition("?")
    files: dict[str, bytes] = {}

    async def fetch(client: httpx2.AsyncClient, name: str) -> None:
        url = f"{base.rstrip('/')}/{name}"
        async with client.stream("GET", url + mark + query) as response:
            status = response.status_code
            if status == 404 or (status == 403 and name == API_CONFIG):  # storage buckets say 403 for a missing file
                return
            if not response.is_success:
                raise AioverlayError(f"Cannot fetch {url}: HTTP {status} {response.reason_phrase}.")
            data = bytearray()
            async for piece in response.aiter_bytes():
                data += piece
                if len(data) > MAX_FILE_BYTES:
                    raise InputError(f"{url} is larger than the limit of {MAX_FILE_BYTES // 2**20} MB.")
            files[name] = bytes(data)

    async def fetch_all() -> None:
        client = httpx2.AsyncClient(follow_redirects=True, timeout=None, **http_options(address))
        async with asyncio.timeout(DEADLINE_SECONDS), client:
            await asyncio.gather(*(fetch(client, name) for name in FILES))

    try:
        asyncio.run(fetch_all())
    except TimeoutError:
        raise AioverlayError(f"The bundle at {base} did not arrive within {DEADLINE_SECONDS} s.") from None
    except (httpx2.InvalidURL, ValueError) as error:
        raise InputError(f"{base} is not a valid address: {error}.") from None
    except (httpx2.HTTPError, SOCKSError) as error:
        raise AioverlayError(f"Cannot fetch the bundle at {base}: {failure(address, error)}") from None
    return files
