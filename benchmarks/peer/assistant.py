"""The peer: Pipecat and llama.cpp's server, on our models. It runs in an environment of its own.

usage: assistant.py GGUF WHISPER_FOLDER VOICE_FOLDER PAGE

Reading the page takes longest, so the server starts on it before Pipecat is even imported, and Pipecat listens
meanwhile. A question that comes early waits only for the rest of the page.
"""

import asyncio
import http.client
import json
import os
import secrets
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from llama_server import serving

PERSONA = (
    "You are a voice assistant. The user has the page below open. Answer in one short spoken sentence, with no lists "
    "and no markdown. If the page lacks the fact that is asked for, reply only: The page doesn't say. "
    "General knowledge you may answer by yourself."
)
# Mapped weights would count twice in the server's memory, since it also repacks them.
SERVER_OPTIONS = ("--load-mode", "none", "--ubatch-size", "128", "--cache-ram", "0", "--fit", "off", "--no-warmup")
# Without flash attention, the server answers sooner once it has read the page, but reads the page more slowly.
os.environ.setdefault("LLAMA_ARG_FLASH_ATTN", "off")


def start_reading(server: http.client.HTTPConnection, key: str, system: str) -> None:
    """Has the server put the page in its cache, and does not wait. Closing the connection would cancel that."""
    messages = [{"role": "system", "content": system}, {"role": "user", "content": "Hello"}]
    body = json.dumps({"messages": messages, "max_tokens": 1})
    server.request("POST", "/v1/chat/completions", body, {"Authorization": f"Bearer {key}"})


def main(model: str, whisper: str, voices: str, page: str) -> None:
    key, system = secrets.token_hex(), f"{PERSONA}\n\nPage:\n{Path(page).read_text('utf-8')}"
    with (
        serving(model, key, *SERVER_OPTIONS) as url,
        closing(http.client.HTTPConnection(urlsplit(url).netloc)) as server,
    ):
        start_reading(server, key, system)
        from pipeline import converse

        asyncio.run(converse(url, key, whisper, Path(voices), system))


if __name__ == "__main__":
    main(*sys.argv[1:])
