"""Errors that the user can mend."""


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the place and the cause."""
