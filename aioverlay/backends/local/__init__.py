"""Ears, language model and voice on this machine."""

from aioverlay.backends.local.backend import LocalBackend

__all__ = ["LocalBackend"]
