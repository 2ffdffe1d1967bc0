"""The Prompt API."""
