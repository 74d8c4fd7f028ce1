"""Errors that the user can mend, and how commands report them."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the place and the cause."""


def note(message: str) -> None:
    print(f"dialkpg: {message}", file=sys.stderr)


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Turn bad input and unusable files into one line on standard error and exit status 2."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (InputError, OSError) as error:
        file = getattr(error, "filename", None)
        message = f"{file}: {error.strerror}" if isinstance(error, OSError) and file else error
        note(f"error: {message}")
        raise SystemExit(2) from None
