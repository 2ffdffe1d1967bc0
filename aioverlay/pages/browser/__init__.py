"""Follows a running Chrome over the DevTools protocol."""

from aioverlay.pages.browser.discovery import find_endpoint
from aioverlay.pages.browser.follower import Browser

__all__ = ["Browser", "find_endpoint"]
