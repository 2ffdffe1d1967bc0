"""Ears, language model and voice on this machine."""

from aioverlay.backends.cascade.backend import LocalBackend

__all__ = ["LocalBackend"]
