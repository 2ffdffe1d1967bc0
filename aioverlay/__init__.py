"""Talk to the page you are on, from the terminal."""

import os

__version__ = "0.2.0"

# onnxruntime and huggingface_hub read these as they load, and every route into the package passes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

TYPE_CHECKING = False  # type checkers know the name, and `typing` is slow to import
if TYPE_CHECKING:
    from aioverlay.backends.cascade import LocalBackend as LocalBackend
    from aioverlay.backends.gemini import GeminiBackend as GeminiBackend
    from aioverlay.core import events as events
    from aioverlay.core.conversation import Conversation as Conversation
    from aioverlay.core.errors import AioverlayError as AioverlayError
    from aioverlay.core.page import Page as Page
    from aioverlay.core.persona import Persona as Persona
    from aioverlay.core.sound import Audio as Audio
    from aioverlay.core.tools import Tool as Tool
    from aioverlay.sources.load import load_page as load_page
else:
    _HOMES = {
        "AioverlayError": "core.errors",
        "Audio": "core.sound",
        "Conversation": "core.conversation",
        "GeminiBackend": "backends.gemini",
        "LocalBackend": "backends.cascade",
        "Page": "core.page",
        "Persona": "core.persona",
        "Tool": "core.tools",
        "events": "core",
        "load_page": "sources.load",
    }
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'aioverlay' has no attribute {name!r}")
        return getattr(__import__(f"aioverlay.{_HOMES[name]}", fromlist=[name]), name)
