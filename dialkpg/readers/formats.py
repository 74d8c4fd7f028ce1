"""Files and folders as rows, whichever format they are in."""

from __future__ import annotations

import logging
import re
import sys
from collections.abc import Collection
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO

import ftfy

from dialkpg.errors import InputError
from dialkpg.readers import limits
from dialkpg.readers.columns import Columns, conversation_rows, is_known
from dialkpg.readers.csv_rows import csv_rows, find_header
from dialkpg.readers.json_rows import json_rows
from dialkpg.readers.rows import Row
from dialkpg.readers.transcripts import transcript_start, transcript_turns, webvtt_turns

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".vtt")
_STANDARD_INPUT = "standard input"
_BLOCK_BYTES = 1 << 24


def _bytes(file: BinaryIO, name: str) -> bytes:
    """In blocks: a stream does not tell its size, and may never end."""
    data = bytearray()
    while block := file.read(_BLOCK_BYTES):
        data += block
        if len(data) > limits.FILE_BYTES:
            raise InputError(f"{name}: over {limits.FILE_BYTES:,} bytes; split it into a folder")
    return bytes(data)


def read_text(path: str | Path) -> tuple[str, str]:
    """A file's text, and its name for messages. `-` is standard input."""
    name = _STANDARD_INPUT if path == "-" else str(path)
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        data = _bytes(file, name)
    try:
        text = ftfy.guess_bytes(data)[0]
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: damaged text ({error})") from None
    if "\0" in text:
        raise InputError(f"{name}: not a text file; save it as CSV or text, in UTF-8")
    return text.removeprefix("\ufeff"), name


def _some(rows: list[Row], name: str) -> list[Row]:
    if not rows:
        raise InputError(f"{name}: no records")
    return rows


def parse_rows(text: str, name: str, columns: Columns | None = None) -> list[Row]:
    """A row for each conversation, topic or output."""
    named, suffix = columns or {}, Path(name).suffix.lower()
    if re.match(r"\s*(\{|\[\s*[\[\]{]|$)", text) or suffix in (".json", ".jsonl"):
        return conversation_rows(_some(list(json_rows(text, name)), name), named)
    start = None if suffix in (".csv", ".tsv") else transcript_start(text)
    is_webvtt, least = re.match(r"\s*WEBVTT", text), 1 if start is None else 2
    if not is_webvtt and (header := find_header(text, partial(is_known, named=named), least)):
        return conversation_rows(_some(list(csv_rows(text, name, header)), name), named)
    if not is_webvtt and start is None:
        raise InputError(
            f"{name}, line 1: not JSON, a 'Name: text' transcript, or a table with known columns; "
            "name those with --column text=NAME and --column speaker=NAME"
        )
    limits.check_conversation(name, characters=len(text))
    turns = webvtt_turns(text) if is_webvtt else transcript_turns(text[start:])
    return [Row({"id": None if name == _STANDARD_INPUT else Path(name).stem, "turns": turns}, name)]


def read_rows(path: str | Path, columns: Columns | None = None) -> list[Row]:
    """Of a file, or of every file in a folder and its subfolders."""
    if path == "-" or not Path(path).is_dir():
        return parse_rows(*read_text(path), columns)
    found = (file for file in sorted(Path(path).rglob("*")) if file.is_file())
    files = [f for f in found if not any(p.startswith(".") for p in f.relative_to(path).parts)]
    if others := [file for file in files if file.suffix.lower() not in _SUFFIXES]:
        logging.getLogger(__name__).warning(
            "%s: skipped %d files of other kinds, such as %s", path, len(others), others[0].name
        )
    wanted = (file for file in files if file.suffix.lower() in _SUFFIXES)
    return _some([row for file in wanted for row in read_rows(file, columns)], str(path))


def read_sheet(path: str | Path, header: Collection[str]) -> list[Row]:
    """A table that we wrote and a person edited. Its header has these columns."""
    text, name = read_text(path)
    if not (header_at := find_header(text, lambda column: column.strip().lower() in header)):
        raise InputError(f"{name}: no header with the columns {', '.join(header)}")
    return list(csv_rows(text, name, header_at))
