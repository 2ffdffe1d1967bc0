"""A language model behind an OpenAI-compatible server."""

from aioverlay.engines.chat import NoVisionError
from aioverlay.engines.served.errors import EmptyReplyError, ServerError
from aioverlay.engines.served.model import ServedModel

__all__ = ["EmptyReplyError", "NoVisionError", "ServedModel", "ServerError"]
