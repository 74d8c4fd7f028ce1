"""JSON, JSON Lines and CSV files as rows that know their place."""

from __future__ import annotations

import csv
import io
import json
import re
import sys
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dialkpg.errors import InputError

_HEADER_COLUMNS = frozenset({"dialogue", "messages", "summary"})
_HEADER_SEARCH_ROWS = 20
_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Row:
    """A record's raw fields. Names ignore letter case, and a null field counts as absent."""

    def __init__(self, fields: object, place: str) -> None:
        self.place = place
        if not isinstance(fields, Mapping):
            raise self.error(f"expected an object with named fields, got {_kind(fields)}")
        self.fields: dict[str, Any] = {}
        for key, value in fields.items():
            name = str(key).strip().lower()
            if name in self.fields:
                raise self.error(f"two fields are named '{name}'")
            if value is not None:
                self.fields[name] = value

    def __contains__(self, name: str) -> bool:
        return name in self.fields

    def completed(self, **texts: str | None) -> Row:
        """A copy with these texts in the fields that hold none."""
        lacking = {name: text for name, text in texts.items() if not self.text(name)}
        return Row(self.fields | lacking, self.place)

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def raw_text(self, name: str) -> str:
        """A required text field, line breaks included."""
        if name not in self:
            raise self.error(f"'{name}' is missing")
        return self._checked(name, self.fields[name])

    def text(self, *names: str) -> str | None:
        """The first of these fields that holds any text, with white space collapsed."""
        texts = (collapse(self.raw_text(name)) for name in names if name in self)
        return next(filter(None, texts), None)

    def texts(self, name: str) -> tuple[str, ...]:
        """A field that holds one text or a list of them; blank ones are left out."""
        value = self.fields.get(name, [])
        values = value if isinstance(value, list) else [value]
        return tuple(filter(None, (collapse(self._checked(name, item)) for item in values)))

    def rows(self, name: str, item: str) -> list[Row]:
        """A field that holds a list of objects, each called `item` in messages."""
        value = self.fields[name]
        if not isinstance(value, list):
            raise self.error(f"'{name}' must be a list, not {_kind(value)}")
        return [Row(fields, f"{self.place}, {item} {n}") for n, fields in enumerate(value, 1)]

    def _checked(self, name: str, value: object) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise self.error(f"'{name}' must be text, not {_kind(value)}")
        if _SURROGATE.search(text := str(value)):
            raise self.error(f"'{name}' holds half of a Unicode surrogate pair")
        return text


def collapse(text: str) -> str:
    """One line, with single spaces."""
    return " ".join(text.split())


def _kind(value: object) -> str:
    kinds = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
    return "null" if value is None else kinds.get(type(value), "a number")


def read_text(path: str | Path) -> tuple[str, str]:
    """A Unicode file's text, and its name for messages. `-` is standard input."""
    name = "standard input" if path == "-" else str(path)
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    try:
        return data.decode(json.detect_encoding(data)), name
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def read_rows(path: str | Path, header: Set[str] = _HEADER_COLUMNS) -> list[Row]:
    """Every record of a JSON, JSON Lines or CSV file. A CSV's header names one of `header`."""
    return parse_rows(*read_text(path), header)


def parse_rows(text: str, name: str, header: Set[str] = _HEADER_COLUMNS) -> list[Row]:
    is_json = re.match(r"\s*(\{|\[\s*[\[\]{])", text) or name.lower().endswith((".json", ".jsonl"))
    rows = list(
        json_rows(text, name) if is_json or not text.strip() else _csv_rows(text, name, header)
    )
    if not rows:
        raise InputError(f"{name}: no records")
    return rows


@contextmanager
def _json_errors(place: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        at = f"line {error.lineno}, " * ("\n" in error.doc) + f"column {error.colno}"
        raise InputError(
            f"{place}: not valid JSON ({error.msg.removesuffix(' at')} at {at})"
        ) from None
    except (RecursionError, ValueError):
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


def _find_header(lines: list[str], name: str, known: Set[str]) -> tuple[int, str]:
    """The header's line index, past any title, and the separator that it uses."""
    headers = [
        (sum(bool(cell.strip()) for cell in cells) > 1, -index, separator)
        for index, line in enumerate(lines[:_HEADER_SEARCH_ROWS])
        for separator in ",;\t|"
        for cells in csv.reader([line], delimiter=separator)
        if any(cell.strip().lower() in known for cell in cells)
    ]
    if not headers:
        raise InputError(f"{name}, line 1: neither JSON nor a CSV with a '{min(known)}' column")
    # A title can be the one word "Dialogue": a row that names several columns is the header.
    _, index, separator = max(headers, key=lambda found: found[:2])
    return -index, separator


def _csv_rows(text: str, name: str, known: Set[str]) -> Iterator[Row]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    lines = io.StringIO(text, newline="").readlines()
    line = 1
    try:
        skipped, separator = _find_header(lines, name, known)
        reader = csv.reader(lines[skipped:], delimiter=separator, strict=True)
        header = [cell.strip().lower() for cell in next(reader)]
        while not header[-1]:
            header.pop()
        if repeated := [column for column in header if column and header.count(column) > 1]:
            raise InputError(f"{name}, line {skipped + 1}: two columns are named '{repeated[0]}'")
        line = skipped + reader.line_num + 1
        for cells in reader:
            place, line = f"{name}, line {line}", skipped + reader.line_num + 1
            if not "".join(cells).strip():
                continue
            if len(cells) < len(header) or "".join(cells[len(header) :]).strip():
                raise InputError(
                    f"{place}: {len(cells)} cells under {len(header)} columns; "
                    f"put quotes around text that holds {separator!r} or a line break"
                )
            yield Row({k: v for k, v in zip(header, cells, strict=False) if k}, place)
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: not valid CSV ({error})") from None
