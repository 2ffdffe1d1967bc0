"""A real OpenAI-compatible server, running the small model."""

from aioverlay.models import catalog
from benchmarks.peer.llama_server import serving
from benchmarks.peer.models import language_model


def llama_server(key=""):
    return serving(language_model(catalog.SMALL), key)
