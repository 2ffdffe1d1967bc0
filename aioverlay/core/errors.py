"""Errors whose message names the cause and the cure, fit to show as it is."""


class AioverlayError(Exception):
    """Something failed while running."""

    exit_status = 1


class InputError(AioverlayError):
    """What the user gave us cannot be used."""

    exit_status = 2


class ToolError(AioverlayError):
    """A tool failed or was refused. The model is told, and the conversation goes on."""
