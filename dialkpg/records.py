"""Conversations and references, as every part of the library sees them."""

from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["seeker", "responder"]


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str
    role: Role
    knowledge: tuple[str, ...] = ()
    date: str | None = None  # as the input gave it

    def to_json(self) -> dict[str, Any]:
        optional = {"knowledge": list(self.knowledge), "date": self.date}
        record = {"speaker": self.speaker, "role": self.role, "text": self.text}
        return record | {name: value for name, value in optional.items() if value}


@dataclass(frozen=True)
class Session:
    """One conversation. `summaries` holds its reference summaries, if it has any."""

    id: str
    turns: tuple[Turn, ...]
    topic: str | None = None
    summaries: tuple[str, ...] = ()
    place: str = field(default="", compare=False)  # where it was read, for messages

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = {"id": self.id, "turns": [turn.to_json() for turn in self.turns]}
        if self.topic is not None:
            record["topic"] = self.topic
        if self.summaries:
            record["summary"] = list(self.summaries)
        return record


@dataclass(frozen=True)
class Topic:
    """Sessions on one subject. `points` is None without a reference, and empty for small talk."""

    id: str
    topic: str | None
    sessions: tuple[Session, ...]
    points: tuple[str, ...] | None = None
    place: str = field(default="", compare=False)

    @property
    def turns(self) -> list[Turn]:
        return [turn for session in self.sessions for turn in session.turns]

    def to_json(self) -> dict[str, Any]:
        sessions = [session.to_json() for session in self.sessions]
        record: dict[str, Any] = {"id": self.id, "topic": self.topic, "sessions": sessions}
        return record if self.points is None else {**record, "points": list(self.points)}


@dataclass(frozen=True)
class Evidence:
    """An utterance that supports a point."""

    session: str  # its id
    turn: int  # counted from 0
    quote: str
    role: Role
    date: str | None = None
    index: int = 0  # the session's place in its topic, since ids may repeat
    start: int = 0  # of the supporting characters, in the turn's text before masking
    end: int = 0

    def to_json(self) -> dict[str, Any]:
        record = {"session": self.session, "turn": self.turn, "quote": self.quote}
        record |= {"start": self.start, "end": self.end, "role": self.role}
        return record | ({"date": self.date} if self.date else {})


@dataclass(frozen=True)
class Points:
    """A system's knowledge points for one topic. Checked ones have an entry each in the rest."""

    id: str
    topic: str | None
    points: tuple[str, ...]
    evidence: tuple[tuple[Evidence, ...], ...] | None = None
    conflicts: tuple[tuple[int, ...], ...] = ()  # the points that each contradicts, by index
    questions: tuple[str, ...] = ()  # that each point answers; empty where none is known

    @property
    def support(self) -> list[int]:
        """How many sessions support each point."""
        return [len({item.index for item in found}) for found in self.evidence or ()]

    @property
    def seeker_only(self) -> list[bool]:
        """Whether no responder said it."""
        return [all(item.role == "seeker" for item in found) for found in self.evidence or ()]

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = {"id": self.id, "topic": self.topic, "points": list(self.points)}
        record["questions"] = list(self.questions or [""] * len(self.points))
        if self.evidence is None:
            return record
        return record | {
            "evidence": [[item.to_json() for item in found] for found in self.evidence],
            "support": self.support,
            "conflicts": list(map(list, self.conflicts)),
            "seeker_only": self.seeker_only,
        }


@dataclass(frozen=True)
class Summary:
    """A system's summary of one conversation."""

    id: str
    summary: str

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "summary": self.summary}
