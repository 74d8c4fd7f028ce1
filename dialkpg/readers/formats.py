"""Files and folders as rows, whichever format they are in."""

import logging
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath

from dialkpg.errors import InputError
from dialkpg.readers.columns import Columns
from dialkpg.readers.conversations import is_silent
from dialkpg.readers.csv_rows import csv_rows, find_header
from dialkpg.readers.exports import (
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
from dialkpg.readers.rows import Row
from dialkpg.readers.sources import (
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


@dataclass(frozen=True)
class Format:
    """`read` takes one file, or if `is_joint` all of a folder's, since threads run across them."""

    matches: Callable[[Source], bool]
    read: Callable[..., Iterable[Row]]
    suffixes: tuple[str, ...] = ()  # that a folder is searched for, beside the general ones
    is_joint: bool = False


# A file has the first format that matches it.
FORMATS = frozendict(
    spreadsheet=Format(spreadsheets.matches, spreadsheets.read, (".xlsx", ".xls", ".ods")),
    parquet=Format(parquet.matches, parquet.read, (".parquet",)),
    mail=Format(mail.matches, mail.read, (".eml", ".mbox"), is_joint=True),
    slack=Format(slack.matches, slack.read, is_joint=True),
    zendesk=Format(zendesk.matches, zendesk.read),
    intercom=Format(intercom.matches, intercom.read),
    whisper=Format(whisper.matches, whisper.read),
    chat_list=Format(chat_lists.matches, chat_lists.read),
    json=Format(plain.is_json, plain.read_json),
    webvtt=Format(subtitles.is_webvtt, subtitles.read_webvtt),
    srt=Format(subtitles.is_srt, subtitles.read_srt, (".srt",)),
    teams=Format(teams.matches, teams.read),
    zoom=Format(zoom.matches, zoom.read),
    irc=Format(irc.matches, irc.read, (".log",)),
    whatsapp=Format(whatsapp.matches, whatsapp.read),
    table=Format(plain.is_table, plain.read_table),
    transcript=Format(plain.is_transcript, plain.read_transcript),
)
_GENERAL_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".vtt"})
_SUFFIXES = _GENERAL_SUFFIXES.union(*(format_.suffixes for format_ in FORMATS.values()))


def _format(source: Source) -> Format:
    for format_ in FORMATS.values():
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
            joint.setdefault(FORMATS["slack"], []).append(source())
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
