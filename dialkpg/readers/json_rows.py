"""JSON and JSON Lines as rows."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from dialkpg.errors import InputError
from dialkpg.readers.rows import Row

_SPACE = re.compile(r"\s*")


@contextmanager
def _json_errors(place: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        at = f"line {error.lineno}, " * ("\n" in error.doc) + f"column {error.colno}"
        raise InputError(
            f"{place}: not valid JSON ({error.msg.removesuffix(' at')} at {at})"
        ) from None
    except RecursionError, ValueError:
        raise InputError(f"{place}: JSON nested too deeply, or with too long a number") from None


def json_record(line: str, place: str) -> Row:
    """The one object on a line."""
    with _json_errors(place):
        value = json.loads(line)
    return Row(value, place)


def json_rows(text: str, name: str) -> Iterator[Row]:
    """Objects one after another, on a line each or indented, or lists of objects."""
    decoder = json.JSONDecoder()
    line, counted, end = 1, 0, 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        with _json_errors(f"{name}, line {line}"):
            value, end = decoder.raw_decode(text, start)
        if isinstance(value, list):
            yield from (Row(item, f"{name}, record {n}") for n, item in enumerate(value, 1))
        else:
            yield Row(value, f"{name}, line {line}")
