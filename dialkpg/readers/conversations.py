"""Rows as sessions and topics: their fields, ids and references."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from dialkpg.errors import InputError
from dialkpg.readers import limits
from dialkpg.readers.chat_messages import message_field, message_turns, parts_text
from dialkpg.readers.roles import assign_roles, is_machine, stated_role
from dialkpg.readers.rows import Row, collapse, name_key
from dialkpg.readers.transcripts import split_dialogue, split_header
from dialkpg.records import Session, Topic, Turn


def _text(turn: Row) -> str:
    text = parts_text(turn, "text") if turn.is_list("text") else turn.raw_text("text")
    limits.check_conversation(turn.place, characters=len(text))
    return collapse(text)


def _turn_rows(row: Row) -> list[Row]:
    if "turns" in row:
        turns = row.rows("turns", "turn")
    elif "messages" in row or ("dialogue" not in row and message_field(row)):
        turns = list(message_turns(row))
    elif "dialogue" in row:
        limits.check_conversation(row.place, characters=len(dialogue := row.raw_text("dialogue")))
        pairs = split_dialogue(split_header(dialogue)[1])
        turns = [Row({"speaker": speaker, "text": text}, row.place) for speaker, text in pairs]
    else:
        found = collapse(", ".join(row.fields)) or "no fields"
        raise row.error(
            f"a conversation needs 'turns', 'messages' or 'dialogue' (found: {found}); "
            "in a table, name the column that holds the words with --column text=NAME"
        )
    return [turn for turn in turns if not is_machine(turn.text("role"))]


def _turns(row: Row, responders: Collection[str]) -> tuple[Turn, ...]:
    turns, date = _turn_rows(row), row.text("date")
    speakers = [turn.text("speaker" if "speaker" in turn else "role") or "" for turn in turns]
    texts = list(map(_text, turns))
    limits.check_conversation(row.place, len(texts), sum(map(len, texts)))
    roles = assign_roles(speakers, list(map(stated_role, turns)), texts, responders)
    return tuple(
        Turn(speaker, text, role, turn.texts("knowledge"), turn.text("date") or date)
        for turn, speaker, text, role in zip(turns, speakers, texts, roles, strict=True)
    )


def has_conversation(row: Row) -> bool:
    fields = ("sessions", "turns", "messages", "dialogue")
    return any(field in row for field in fields) or message_field(row) is not None


def is_silent(row: Row) -> bool:
    """Whether it is a conversation, or a topic, in which nobody says anything."""
    if not has_conversation(row) or isinstance(row.fields.get("messages"), str):  # OpenDialKG's
        return False
    return not any(_text(turn) for found in _session_rows(row, "") for turn in _turn_rows(found))


def record_id(row: Row) -> str | None:
    """The id that a record states. DialogSum calls it `fname`."""
    return row.text("id", "fname")


def summaries(row: Row) -> tuple[str, ...]:
    """A record's summaries: `summary`, or DialogSum's `summary1`, `summary2` and so on."""
    names = sorted(name for name in row.fields if re.fullmatch(r"summary\d*", name))
    return tuple(text for name in names for text in row.texts(name))


def points(row: Row) -> tuple[str, ...] | None:
    """A record's points: a list, or text with a point on each line."""
    if isinstance(row.fields.get("points"), str):
        return tuple(filter(None, map(collapse, row.raw_text("points").splitlines())))
    return row.texts("points") if "points" in row else None


def _session(row: Row, responders: Collection[str]) -> Session:
    turns = _turns(row, responders)
    return Session(row.text("id") or "", turns, row.text("topic"), summaries(row), row.place)


def _session_rows(row: Row, default_id: str) -> list[Row]:
    """The sessions of a topic record, or the one of a session record, each with an id."""
    if "sessions" not in row:
        return [row.completed(id=record_id(row) or default_id)]
    if not (rows := row.rows("sessions", "session")):
        raise row.error("'sessions' is empty")
    prefix = record_id(row) or default_id
    return [
        item.completed(id=record_id(item) or f"{prefix}.{n}", topic=row.text("topic"))
        for n, item in enumerate(rows, 1)
    ]


def session_rows(rows: Iterable[Row]) -> list[Row]:
    """Every conversation's row, in input order."""
    return [session for n, row in enumerate(rows, 1) for session in _session_rows(row, str(n))]


def parse_sessions(rows: Iterable[Row]) -> list[Session]:
    """Every conversation on its own, in input order."""
    return [_session(row, ()) for row in session_rows(rows)]


def _reference(rows: Sequence[Row], sessions: Sequence[Session]) -> tuple[str, ...] | None:
    """The records' own points, or else the knowledge of their turns."""
    if stated := [found for row in rows if (found := points(row)) is not None]:
        return tuple(dict.fromkeys(point for found in stated for point in found))
    knowledge = (k for session in sessions for turn in session.turns for k in turn.knowledge)
    return tuple(dict.fromkeys(knowledge)) or None


def parse_topics(rows: Iterable[Row], responders: Iterable[str] = ()) -> list[Topic]:
    """Topic records as they are, and session records gathered by `topic`, in input order.

    A session with no topic stands alone. `responders` names speakers who give the knowledge.
    """
    names = {name_key(name) for name in responders}
    groups: dict[str | int, tuple[list[Row], list[Session]]] = {}
    for n, row in enumerate(rows, 1):
        name = None if "sessions" in row else row.text("topic")
        members, sessions = groups.setdefault(name_key(name) if name else n, ([], []))
        members.append(row)
        sessions.extend(replace(_session(r, names), topic=None) for r in _session_rows(row, str(n)))
    topics = []
    for key, (members, sessions) in groups.items():
        name = members[0].text("topic")
        id_ = (record_id(members[0]) if isinstance(key, int) else None) or name or str(key)
        reference = _reference(members, sessions)
        topics.append(Topic(id_, name, tuple(sessions), reference, members[0].place))
    return topics


def check_responders(topics: Iterable[Topic], responders: Iterable[str]) -> None:
    """Refuse a mistyped name, which would otherwise change nothing."""
    speakers = {name_key(turn.speaker) for topic in topics for turn in topic.turns}
    for name in responders:
        if name_key(name) not in speakers:
            raise InputError(f"--responder {name}: no speaker has that name")
