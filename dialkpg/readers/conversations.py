"""Rows as sessions and topics: fields, `Name: text` dialogues and speakers' roles."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from dialkpg.errors import InputError
from dialkpg.readers.rows import Row, collapse
from dialkpg.records import Role, Session, Topic, Turn

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("seeker", "user", "apprentice", "customer"), "seeker"),
    **dict.fromkeys(("responder", "assistant", "wizard", "agent"), "responder"),
}
# The colon of a time (10:30) or a link (https://) does not end a speaker's name.
_TIME = r"[\[(]\d{1,2}:\d\d(?::\d\d)?(?: ?[APap][Mm])?[\])]"  # [10:30], before or after the name
_SPEAKER_LINE = re.compile(
    rf"(?:{_TIME} ?)?([^:]{{1,60}}?) ?(?:{_TIME})?(?<!\d(?=:\d)):(?!//) ?(.*)"
)


def split_dialogue(dialogue: str) -> list[tuple[str, str]]:
    """`Name: text` lines as pairs. A line with no name continues the turn above it."""
    turns: list[tuple[str, list[str]]] = []
    for line in filter(None, map(collapse, dialogue.splitlines())):
        if match := _SPEAKER_LINE.fullmatch(line):
            turns.append((match[1], [match[2]]))
        elif turns:
            turns[-1][1].append(line)
        else:
            turns.append(("", [line]))
    return [(speaker, " ".join(lines).strip()) for speaker, lines in turns]


def _roles(
    speakers: Sequence[str], stated: Sequence[Role | None], responders: Collection[str]
) -> list[Role]:
    """Each turn's role: by `responders`, its own field, its speaker's name, or else by order."""
    names = [speaker.casefold() for speaker in speakers]
    if any(name in responders for name in names):
        return ["responder" if name in responders else "seeker" for name in names]
    known = _ROLES | {name: role for name, role in zip(names, stated, strict=True) if name and role}
    found = [role or known.get(name) for name, role in zip(names, stated, strict=True)]
    if not any(names):  # nobody is named, so the two sides take turns
        return [role or ("responder" if n % 2 else "seeker") for n, role in enumerate(found)]
    if len(sides := set(filter(None, found))) == 1:
        other: Role = "seeker" if sides == {"responder"} else "responder"
        return [role or other for role in found]
    return [
        role or ("seeker" if name == names[0] else "responder")
        for name, role in zip(names, found, strict=True)
    ]


def _stated_role(turn: Row) -> Role | None:
    role = turn.text("role")
    if role and role.lower() not in _ROLES:
        raise turn.error(f"role '{role}' is not one of {', '.join(_ROLES)}")
    return _ROLES[role.lower()] if role else None


def _turns(row: Row, responders: Collection[str]) -> tuple[Turn, ...]:
    if "turns" in row:
        turns = row.rows("turns", "turn")
    elif "dialogue" in row:
        pairs = split_dialogue(row.raw_text("dialogue"))
        turns = [Row({"speaker": speaker, "text": text}, row.place) for speaker, text in pairs]
    else:
        found = ", ".join(row.fields) or "no fields"
        raise row.error(f"a conversation needs 'turns' or 'dialogue' (found: {collapse(found)})")
    speakers = [turn.text("speaker" if "speaker" in turn else "role") or "" for turn in turns]
    roles = _roles(speakers, [_stated_role(turn) for turn in turns], responders)
    return tuple(
        Turn(speaker, collapse(turn.raw_text("text")), role, turn.texts("knowledge"))
        for turn, speaker, role in zip(turns, speakers, roles, strict=True)
    )


def has_conversation(row: Row) -> bool:
    return any(field in row for field in ("sessions", "turns", "dialogue"))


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


def topic_key(name: str) -> str:
    """The same for a name however it was typed: letter case, accents' form, a full stop."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def parse_topics(rows: Iterable[Row], responders: Iterable[str] = ()) -> list[Topic]:
    """Topic records as they are, and session records gathered by `topic`, in input order.

    A session with no topic stands alone. `responders` names speakers who give the knowledge.
    """
    names = {collapse(name).casefold() for name in responders}
    groups: dict[str | int, tuple[list[Row], list[Session]]] = {}
    for n, row in enumerate(rows, 1):
        name = None if "sessions" in row else row.text("topic")
        members, sessions = groups.setdefault(topic_key(name) if name else n, ([], []))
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
    speakers = {turn.speaker.casefold() for topic in topics for turn in topic.turns}
    for name in responders:
        if collapse(name).casefold() not in speakers:
            raise InputError(f"--responder {name}: no speaker has that name")
