"""The JSON of Whisper, and of WhisperX, which adds speakers."""

from collections.abc import Iterator
from datetime import timedelta

from dialkpg.readers.exports.subtitles import joined
from dialkpg.readers.rows import Message, Row, conversation
from dialkpg.readers.sources import Source
from dialkpg.readers.tables import is_record


def matches(source: Source) -> bool:
    first = source.first
    return first.is_list("segments") and not is_record(first) and "dialogue" not in first


def _start(segment: Row) -> str | None:
    start = segment.fields.get("start")
    is_time = isinstance(start, int | float) and 0 <= start < 1e9
    return str(timedelta(seconds=int(start or 0))).zfill(8) if is_time else None


def read(source: Source) -> Iterator[Row]:
    for n, record in enumerate(source.records()):
        messages, speaker = [], ""
        for segment in record.rows("segments", "segment"):
            speaker = segment.text("speaker") or speaker
            messages.append(Message(speaker, segment.lines("text"), _start(segment)))
        id_ = record.text("id") or (f"{source.id}.{n + 1}" if n and source.id else source.id)
        yield conversation(id_, joined(messages) if speaker else messages, record.place)
