"""Corrected output, with the input that it came from, as records to fine-tune on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dialkpg.files.spreadsheets import from_text
from dialkpg.knowledge.parts import topic_parts
from dialkpg.knowledge.sentences import terms
from dialkpg.readers import Row
from dialkpg.readers.rows import name_key
from dialkpg.records import Session, Topic


def _corrected(rows: Sequence[Row], ids: Sequence[str], column: str) -> dict[str, list[str]]:
    """Each id's texts. A row with a blank id belongs to the one above."""
    known, found, id_ = Counter(map(name_key, ids)), dict[str, list[str]](), ""
    for row in rows:
        id_ = from_text(row.text("id") or id_)
        if (count := known[name_key(id_)]) != 1:
            cause = "several have" if count else "none has"
            raise row.error(f"of the input's records, {cause} the id '{id_}'")
        found.setdefault(name_key(id_), []).extend(map(from_text, row.texts(column)))
    return found


def corrected_topics(topics: Sequence[Topic], rows: Sequence[Row]) -> Iterator[Topic]:
    """A large topic goes in parts. A point goes to those that share the most words with it."""
    corrected = _corrected(rows, [topic.id for topic in topics], "point")
    for topic in (topic for topic in topics if name_key(topic.id) in corrected):
        parts = [part for part, _ in topic_parts(topic)]
        said = [terms(" ".join(turn.text for turn in part.turns)) for part in parts]
        points: list[list[str]] = [[] for _ in parts]
        for point in corrected[name_key(topic.id)] if parts else ():
            shared = [len(terms(point) & words) for words in said]
            for own, count in zip(points, shared, strict=True):
                own.extend([point] * (count == max(shared)))
        yield from (replace(p, points=tuple(own)) for p, own in zip(parts, points, strict=True))


def corrected_sessions(sessions: Sequence[Session], rows: Sequence[Row]) -> Iterator[Session]:
    corrected = _corrected(rows, [session.id for session in sessions], "summary")
    for session in sessions:
        if texts := corrected.get(name_key(session.id)):
            yield replace(session, summaries=(" ".join(texts),))
