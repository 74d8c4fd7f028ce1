"""The general formats: JSON, delimited tables and `Name: text` transcripts."""

from collections.abc import Iterator

from dialkpg.readers.csv_rows import csv_rows
from dialkpg.readers.rows import Message, Row, conversation
from dialkpg.readers.sources import Source
from dialkpg.readers.tables import conversation_rows, without_system
from dialkpg.readers.transcripts import NOTICE_LINE, split_dialogue, split_header, title_length


def is_json(source: Source) -> bool:
    return source.is_json


def read_json(source: Source) -> list[Row]:
    return conversation_rows(source.records(), source.reading.columns, source.left_out)


def is_table(source: Source) -> bool:
    return source.header is not None and (source.header.known > 1 or not is_transcript(source))


def read_table(source: Source) -> list[Row]:
    rows = csv_rows(source.text, source.name, source.header) if source.header else ()
    return conversation_rows(rows, source.reading.columns, source.left_out)


def is_transcript(source: Source) -> bool:
    return title_length(source.opening) is not None


def read_transcript(source: Source) -> Iterator[Row]:
    text = source.transcript()
    for _ in range(title_length(source.opening) or 0):
        text = text.lstrip().partition("\n")[2]
    text, notices = NOTICE_LINE.subn("", text)
    source.left_out["system notice"] += notices
    header, dialogue = split_header(text)
    source.left_out["header line"] += len(header)
    messages = without_system(
        [Message(*turn) for turn in split_dialogue(dialogue)], source.left_out
    )
    yield conversation(source.id, messages, source.name, date=header.get("date"))
