"""Which corpus a file is, told by its fields."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from dialkpg.corpus.doc2dial import doc2dial_rows, read_doc2dial
from dialkpg.corpus.grounded import Fact, GroundedSession
from dialkpg.corpus.opendialkg import read_session
from dialkpg.corpus.wizard import read_faithdial, read_wizard
from dialkpg.readers import Row, conversations, parse_sessions, read_rows


def _own_records(rows: list[Row]) -> Iterator[GroundedSession]:
    """Knowledge is the turns', and a record's own `points`."""
    sessions = iter(parse_sessions(rows))
    for row in rows:
        stated = tuple(map(Fact, conversations.points(row) or ()))
        for _ in conversations.session_rows([row]):
            item = GroundedSession.of(next(sessions))
            yield GroundedSession(item.session, stated or item.facts)


def _read(rows: list[Row]) -> Iterable[GroundedSession]:
    if isinstance(rows[0].fields.get("messages"), str):
        return map(read_session, rows)
    if "dialog" in rows[0] and "chosen_topic" in rows[0]:
        return map(read_wizard, rows)
    if "utterances" in rows[0] or "history" in rows[0]:
        return read_faithdial(rows)
    return _own_records(rows)


def read_grounded(
    files: Iterable[str | Path], encoding: str | None = None
) -> list[GroundedSession]:
    """OpenDialKG, Wizard of Wikipedia, FaithDial, doc2dial or session records, in any mix."""
    sessions, doc2dial = list[GroundedSession](), list[Row]()
    for file in files:
        if rows := doc2dial_rows(file, encoding):
            doc2dial += rows
        else:
            sessions += _read(read_rows(file, encoding=encoding))
    return [*sessions, *read_doc2dial(doc2dial)]
