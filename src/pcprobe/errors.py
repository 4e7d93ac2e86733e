"""Errors that are the user's to fix."""


class InputError(ValueError):
    """Bad input. The message names the cause, and is shown without a traceback."""
