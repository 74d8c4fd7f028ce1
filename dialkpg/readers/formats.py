"""Files and folders as rows, whichever format they are in."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from dialkpg.errors import InputError
from dialkpg.readers.columns import Columns
from dialkpg.readers.conversations import is_silent
from dialkpg.readers.rows import Row
lazy from dialkpg.readers.csv_rows import csv_rows, find_header
lazy from dialkpg.readers.exports import (
    chat_lists,
    intercom,
    irc,
    mail,
    parquet,
    plain,
    slack,
    spreadsheets,
    subtitles,
    teams,
    whatsapp,
    whisper,
    zendesk,
    zoom,
)
lazy from dialkpg.readers.sources import (
    Files,
    Reading,
    Source,
    UnknownFormatError,
    folder_files,
    inner_path,
    is_zip,
    open_source,
    zip_files,
)

logger = logging.getLogger(__name__)


_GENERAL_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".vtt"})
# In a folder, a file with one of these is read only if it is in that suffix's format.
_WORKBOOK, _PARQUET, _MAIL = (".xlsx", ".xls", ".ods"), (".parquet",), (".eml", ".mbox")
_SRT, _IRC = (".srt",), (".log",)
_SUFFIXES = _GENERAL_SUFFIXES.union(_WORKBOOK, _PARQUET, _MAIL, _SRT, _IRC)


type _Matcher = Callable[[Source], bool]  # an alias, so that the class does not load `Source`


class Format(NamedTuple):
    """`read` takes one file, or if `is_joint` all of a folder's, since threads run across them."""

    matches: _Matcher
    read: Callable[..., Iterable[Row]]
    suffixes: tuple[str, ...] = ()  # that a folder is searched for, beside the general ones
    is_joint: bool = False


def _slack() -> Format:
    return Format(slack.matches, slack.read, is_joint=True)


def _candidates(source: Source) -> Iterator[Format]:
    """A file has the first format that matches it. A module loads when its row is reached."""
    yield Format(spreadsheets.matches, spreadsheets.read, _WORKBOOK)
    yield Format(parquet.matches, parquet.read, _PARQUET)
    yield Format(mail.matches, mail.read, _MAIL, is_joint=True)
    if source.is_json:
        yield _slack()
        yield Format(zendesk.matches, zendesk.read)
        yield Format(intercom.matches, intercom.read)
        yield Format(whisper.matches, whisper.read)
        yield Format(chat_lists.matches, chat_lists.read)
        yield Format(plain.is_json, plain.read_json)
    yield Format(subtitles.is_webvtt, subtitles.read_webvtt)
    if source.opening:
        yield Format(subtitles.is_srt, subtitles.read_srt, _SRT)
        yield Format(teams.matches, teams.read)
        yield Format(zoom.matches, zoom.read)
        yield Format(irc.matches, irc.read, _IRC)
        yield Format(whatsapp.matches, whatsapp.read)
    yield Format(plain.is_table, plain.read_table)
    yield Format(plain.is_transcript, plain.read_transcript)


def _format(source: Source) -> Format:
    for format_ in _candidates(source):
        if format_.matches(source):
            return format_
    raise UnknownFormatError(
        f"{source.name}, line 1: not JSON, a 'Name: text' transcript, a known export, or a table "
        "with known columns; name those with --column text=NAME and --column speaker=NAME"
    )


def _rows(source: Source) -> list[Row]:
    return list(_format(source).read(source))


def _member_rows(source: Source, joint: dict[Format, list[Source]]) -> list[Row] | None:
    """None for a file that only shares a format's suffix, such as a budget or a server's log."""
    is_general = source.suffix in _GENERAL_SUFFIXES
    try:
        format_ = _format(source)
        if not is_general and source.suffix not in format_.suffixes:
            return None
        if format_.is_joint:
            joint.setdefault(format_, []).append(source)
            return []
        rows = list(format_.read(source))
    except UnknownFormatError:
        if is_general:
            raise
        return None
    if all(map(is_silent, rows)):
        logger.warning("%s: no turns", source.name)
    return rows


def _folder_rows(files: Files, name: str) -> list[Row]:
    rows: list[Row] = []
    skipped: list[PurePath] = []
    joint: dict[Format, list[Source]] = {}
    users, metadata = slack.metadata(files)
    for path, source in files.items():
        if path in users:
            joint.setdefault(_slack(), []).append(source())
        elif path not in metadata:
            is_wanted = inner_path(path.name).suffix.lower() in _SUFFIXES
            if (found := _member_rows(source(), joint) if is_wanted else None) is None:
                skipped.append(path)
            rows += found or []
    if skipped:
        kinds = f"{len(skipped)} files of other kinds"
        logger.warning("%s: skipped %s, such as %s", name, kinds, skipped[0].name)
    return rows + [row for format_, sources in joint.items() for row in format_.read(*sources)]


def _reported(rows: list[Row], name: str, reading: Reading) -> list[Row]:
    counts = [f"{n:,} {kind}{'s' * (n > 1)}" for kind, n in sorted(reading.left_out.items()) if n]
    left_out = f"left out {', '.join(counts)}"
    if not rows and not counts:
        raise InputError(f"{name}: no records")
    if all(map(is_silent, rows)):
        raise InputError(f"{name}: no turns" + f"; {left_out}" * bool(counts))
    if counts:
        logger.warning("%s: %s", name, left_out)
    return rows


def parse_rows(text: str, name: str, columns: Columns | None = None) -> list[Row]:
    """As `read_rows`, of a file's text."""
    reading = Reading(columns or {})
    return _reported(_rows(Source(text, name, reading)), name, reading)


def read_rows(
    path: str | Path, columns: Columns | None = None, encoding: str | None = None
) -> list[Row]:
    """A row for each conversation, topic or output of a file, a zip, or a folder's files."""
    reading, name = Reading(columns or {}, encoding), str(path)
    if path != "-" and Path(path).is_dir():
        return _reported(_folder_rows(folder_files(Path(path), reading), name), name, reading)
    source = open_source(path, reading)
    is_folder = is_zip(source) and not spreadsheets.matches(source)
    rows = _folder_rows(zip_files(source), source.name) if is_folder else _rows(source)
    return _reported(rows, source.name, reading)


def read_text(path: str | Path, encoding: str | None = None) -> tuple[str, str]:
    """A file's text, and its name for messages. `-` is standard input."""
    source = open_source(path, Reading(encoding=encoding))
    return source.text, source.name


def read_sheet(path: str | Path, header: Collection[str], encoding: str | None = None) -> list[Row]:
    """A table that we wrote and a person edited. Its header has these columns."""

    def is_column(column: str) -> bool:
        return column.strip().lower() in header

    source = open_source(path, Reading(encoding=encoding))
    if spreadsheets.matches(source):
        if sheets := spreadsheets.sheets(source, is_column):
            return list(sheets[0])
    elif found := find_header(source.text, is_column):
        return list(csv_rows(source.text, source.name, found))
    raise InputError(f"{source.name}: no header with the columns {', '.join(header)}")
