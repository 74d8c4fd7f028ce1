"""What the commands print on standard error: the library's log, and errors in one line."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from dialkpg.errors import InputError

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_CELL_CONTROLS = re.compile(rf"(?!\t|\r\n){_CONTROLS.pattern}")


def printable(text: str) -> str:
    """Without the control characters that a terminal would act on."""
    return _CONTROLS.sub("\ufffd", text)


def printable_cells(row: Iterable[object]) -> list[object]:
    """As `printable`, but a cell keeps its tabs and line breaks."""
    return [_CELL_CONTROLS.sub("\ufffd", c) if isinstance(c, str) else c for c in row]


def _print(message: str) -> None:
    print(f"dialkpg: {printable(message).replace('\n', ' ')}", file=sys.stderr)


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _print(record.getMessage())


@contextmanager
def printed_log() -> Iterator[None]:
    """Print what the library logs during the block, and pass none of it on to the root logger."""
    logger, printer = logging.getLogger("dialkpg"), _Printer()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(printer)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(printer)
        logger.setLevel(level)
        logger.propagate = propagate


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
        _print(f"error: {message}")
        raise SystemExit(2) from None
