"""The Overlay."""
