"""Gemini Live."""

from aioverlay.backends.gemini.backend import GeminiBackend

__all__ = ["GeminiBackend"]
