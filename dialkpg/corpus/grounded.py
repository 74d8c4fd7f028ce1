"""A session with the knowledge that it refers to, whichever corpus it is from."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dialkpg.readers import Row, parse_sessions
from dialkpg.records import Session


@dataclass(frozen=True)
class Fact:
    """A sentence. One from a knowledge graph relates two entities, which stand in its text."""

    text: str
    entities: tuple[str, str] | None = None
    relation: str = ""


@dataclass(frozen=True)
class GroundedSession:
    session: Session
    facts: tuple[Fact, ...]
    earlier_replies: tuple[str, ...] = ()  # as they stood before editing, for alignment
    split: str | None = None  # where the corpus has a rule of its own

    @classmethod
    def of(cls, session: Session, earlier_replies: Sequence[str] = ()) -> GroundedSession:
        """With its turns' knowledge as the facts."""
        facts = tuple(Fact(text) for turn in session.turns for text in turn.knowledge)
        return cls(session, facts, tuple(earlier_replies))

    @cached_property
    def digest(self) -> str:
        """The same for the same words, in a larger or reordered release too."""
        return _digest([turn.text for turn in self.session.turns])

    def on_topic(self, topic: str) -> GroundedSession:
        return replace(self, session=replace(self.session, topic=topic))


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]


def unnamed_session(
    turns: Sequence[Mapping[str, object]], topic: str | None, place: str
) -> Session:
    """A session of a corpus that has no ids. Its digest serves as one."""
    [session] = parse_sessions([Row({"topic": topic, "turns": turns}, place)])
    return replace(session, id=_digest([turn.text for turn in session.turns]))
