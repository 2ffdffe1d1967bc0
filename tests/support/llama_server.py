"""A real OpenAI-compatible server, running the small model."""

from aioverlay.models import catalog
from benchmarks.peer.llama_server import PROGRAM, serving
from benchmarks.peer.models import language_model
from tests.support.system import require


def model_file():
    require(PROGRAM)
    return language_model(catalog.SMALL)


def llama_server(key="", *options):
    return serving(model_file(), key, *options)
