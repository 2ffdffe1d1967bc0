"""Follows a running Chrome over the DevTools protocol."""

from aioverlay.sources.browser.discovery import find_endpoint
from aioverlay.sources.browser.follower import Browser

__all__ = ["Browser", "find_endpoint"]
