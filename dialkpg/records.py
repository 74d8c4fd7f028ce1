"""Conversations and references, as every part of the library sees them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["seeker", "responder"]


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str
    role: Role
    knowledge: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        record = {"speaker": self.speaker, "role": self.role, "text": self.text}
        return {**record, "knowledge": list(self.knowledge)} if self.knowledge else record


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
class Points:
    """A system's knowledge points for one topic."""

    id: str
    topic: str | None
    points: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join([f"# {self.topic or self.id}", *(f"- {p}" for p in self.points), ""])


@dataclass(frozen=True)
class Summary:
    """A system's summary of one conversation."""

    id: str
    summary: str

    def __str__(self) -> str:
        return f"# {self.id}\n{self.summary}\n"
