"""JSON and JSON Lines as rows."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from dialkpg.errors import InputError
from dialkpg.readers.rows import Row

_FILLED = re.compile(r"\S")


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


def json_values(text: str, name: str) -> Iterator[tuple[object, str]]:
    """Values one after another, on a line each or indented, each with its place."""
    decoder = json.JSONDecoder()
    line, counted, end = 1, 0, 0
    while found := _FILLED.search(text, end):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        with _json_errors(place := f"{name}, line {line}"):
            value, end = decoder.raw_decode(text, found.start())
        yield value, place


def value_rows(values: Iterable[tuple[object, str]], name: str) -> Iterator[Row]:
    """Each object, whether it stands alone or in a list."""
    for value, place in values:
        if isinstance(value, list):
            yield from (Row(item, f"{name}, record {n}") for n, item in enumerate(value, 1))
        else:
            yield Row(value, place)


def json_rows(text: str, name: str) -> Iterator[Row]:
    return value_rows(json_values(text, name), name)
