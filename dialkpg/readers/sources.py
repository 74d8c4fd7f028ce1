"""Files, folders and archives as bytes and text, with the views by which a format is told."""

import io
import logging
import os
import re
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import IO
lazy import gzip
lazy import zipfile

lazy from bs4.dammit import UnicodeDammit

from dialkpg.errors import InputError
from dialkpg.readers import limits
from dialkpg.readers.columns import Columns, is_known
from dialkpg.readers.csv_rows import Header, find_header, lines_of
from dialkpg.readers.json_rows import json_values, value_rows
from dialkpg.readers.rows import Row

logger = logging.getLogger(__name__)

STANDARD_INPUT = "standard input"
_BLOCK_BYTES = 1 << 22
_OPENING_LINES, _LONGEST_OPENING = 30, 1000
_ENCODINGS = ("utf-8", "windows-1252", "latin-1")  # the last fills the five gaps of Windows-1252
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


class UnknownFormatError(InputError):
    """A file in which no conversation was recognized."""


@dataclass(frozen=True)
class Reading:
    """What the files of one input share: the user's options, and a count of what is left out."""

    columns: Columns = frozendict()
    encoding: str | None = None
    left_out: Counter[str] = field(default_factory=Counter)


def decode(data: bytes, name: str, encoding: str | None, declared: str | None = None) -> str:
    """`encoding` is the user's word, and `declared` a mail's own, which may be wrong."""
    if encoding is None:
        found = UnicodeDammit(data, [declared] if declared else [], user_encodings=_ENCODINGS)
        text = found.unicode_markup or ""
        if found.original_encoding in set(_ENCODINGS[1:]) - {declared} and "\0" not in text:
            logger.warning("%s: read as Windows-1252; --encoding names another encoding", name)
        return text
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding}: no text encoding has that name") from None
    except UnicodeError as error:
        raise InputError(
            f"{name}: not {encoding} text ({error}); name another --encoding"
        ) from None


def inner_path(name: str) -> PurePath:
    """`chats.csv` for `chats.csv.gz`."""
    return PurePath(name[:-3] if name.lower().endswith(".gz") else name)


class Source:
    """One file's content."""

    def __init__(self, content: bytes | str, name: str, reading: Reading) -> None:
        self.content, self.name, self.path = content, name, inner_path(name)
        self.data = content if isinstance(content, bytes) else b""
        self.reading, self.left_out = reading, reading.left_out
        self.suffix = self.path.suffix.lower()
        self.id = None if name == STANDARD_INPUT else self.path.stem

    @cached_property
    def text(self) -> str:
        text = self.content
        if isinstance(text, bytes):
            text = decode(text, self.name, self.reading.encoding)
        if "\0" in text:
            raise UnknownFormatError(
                f"{self.name}: not a text file; save it as CSV or text in UTF-8, "
                "or name its --encoding"
            )
        return text.removeprefix("\ufeff")

    def transcript(self) -> str:
        """The text of a file that is one conversation, with `\\n` for every line break."""
        limits.check_conversation(self.name, characters=len(self.text))
        return re.sub(r"\r\n?", "\n", self.text).replace("\u00a0", " ")

    @cached_property
    def header(self) -> Header | None:
        """The line that names the columns, if it is a table."""
        return find_header(self.text, partial(is_known, named=self.reading.columns))

    @cached_property
    def opening(self) -> list[str]:
        """The beginnings of the first lines with any text, down to a table's header."""
        if self.is_json or self.suffix in (".csv", ".tsv"):
            return []
        end = self.header.line if self.header and self.header.known > 1 else None
        lines = (line[:_LONGEST_OPENING].rstrip() for line in islice(lines_of(self.text), end))
        return [line.replace("\u00a0", " ") for line in islice(filter(None, lines), _OPENING_LINES)]

    @cached_property
    def is_json(self) -> bool:
        return self.suffix in _JSON_SUFFIXES or bool(re.match(r"\s*(\{|\[\s*[\[\]{]|$)", self.text))

    @cached_property
    def _json(self) -> tuple[list[tuple[object, str]], Iterator[tuple[object, str]]]:
        values = json_values(self.text if self.is_json else "", self.name)
        return list(islice(values, 1)), values

    @cached_property
    def first(self) -> Row:
        """The first JSON object. It has no fields if there is none."""
        value, place = self._json[0][0] if self._json[0] else (None, self.name)
        while value and isinstance(value, list):
            value = value[0]
        return Row(value if isinstance(value, dict) else {}, place)

    def values(self) -> Iterator[tuple[object, str]]:
        """The JSON values and their places. They can be gone through once."""
        return chain(*self._json)

    def records(self) -> Iterator[Row]:
        return value_rows(self.values(), self.name)


def _blocks(file: IO[bytes] | io.BufferedIOBase, name: str, expanded: bool) -> Iterator[bytes]:
    """A stream does not tell its size, and may never end."""
    size = 0
    while block := file.read(_BLOCK_BYTES):
        limits.check_file(name, size := size + len(block), expanded=expanded)
        yield block


@contextmanager
def _archive_errors(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{name}: a damaged or locked archive ({error})") from None


def _unpacked(data: bytes, name: str) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    with _archive_errors(name), gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        size = sum(map(len, _blocks(file, name, expanded=True)))  # before any of it is kept
        file.seek(0)
        return file.read(size)


def open_source(path: str | Path, reading: Reading) -> Source:
    """`-` is standard input."""
    name = STANDARD_INPUT if path == "-" else str(path)
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        if path != "-":
            limits.check_file(name, os.fstat(file.fileno()).st_size)
        data = b"".join(_blocks(file, name, expanded=False))
    return Source(_unpacked(data, name), name, reading)


type Files = dict[PurePath, Callable[[], Source]]  # by their paths within a folder or a zip


def _is_shown(path: PurePath) -> bool:
    return not any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def folder_files(folder: Path, reading: Reading) -> Files:
    paths = (file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file())
    return {path: partial(open_source, folder / path, reading) for path in paths if _is_shown(path)}


def is_zip(source: Source) -> bool:
    return source.data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def open_zip(source: Source) -> zipfile.ZipFile:
    """Refused if it would expand past the limit on a file."""
    with _archive_errors(source.name):
        archive = zipfile.ZipFile(io.BytesIO(source.data))
    size = sum(member.file_size for member in archive.infolist())
    limits.check_file(source.name, size, expanded=True)
    return archive


def zip_files(source: Source) -> Files:
    archive, total = open_zip(source), 0

    def member(path: str) -> Source:
        nonlocal total
        with _archive_errors(name := f"{source.name}/{path}"):
            data = _unpacked(archive.read(path), name)
        limits.check_file(source.name, total := total + len(data), expanded=True)
        return Source(data, name, source.reading)

    paths = sorted(entry.filename for entry in archive.infolist() if not entry.is_dir())
    return {PurePath(path): partial(member, path) for path in paths if _is_shown(PurePath(path))}
