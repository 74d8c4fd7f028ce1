"""The labels of one conversation. Turns are counted from 0."""

from dataclasses import dataclass
from typing import NamedTuple

from dialkpg.records import Session

PRIVATE_KINDS = ("name", "handle", "contact", "address", "id", "credential", "card", "birth")
SUMMARY_TAGS = ("issue", "done", "outcome")
ERROR_KINDS = (
    *("speaker", "negation", "amount", "condition"),
    *("retracted", "subject", "splice", "invented"),
)


class Span(NamedTuple):
    turn: int
    start: int
    end: int

    def text(self, session: Session) -> str:
        return session.turns[self.turn].text[self.start : self.end]


@dataclass(frozen=True)
class Point:
    text: str
    question: str
    evidence: tuple[Span, ...]


@dataclass(frozen=True)
class Private:
    kind: str
    span: Span


@dataclass(frozen=True)
class Sentence:
    """One sentence of a summary."""

    text: str
    tag: str
    turns: tuple[int, ...]


@dataclass(frozen=True)
class FalseVariant:
    """An edit of a point or summary sentence that the conversation does not support."""

    text: str
    kind: str
    source: int  # the index of what was edited


@dataclass(frozen=True)
class Labelled:
    session: Session
    split: str
    points: tuple[Point, ...] = ()
    private: tuple[Private, ...] = ()
    summary: tuple[Sentence, ...] = ()
    false_points: tuple[FalseVariant, ...] = ()
    false_sentences: tuple[FalseVariant, ...] = ()
