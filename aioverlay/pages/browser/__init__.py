"""Follows a running Chrome over the DevTools protocol."""
