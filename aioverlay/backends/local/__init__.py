"""Ears, language model and voice on this machine."""
