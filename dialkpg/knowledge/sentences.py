"""A session's sentences with their salience, and the statements that are drawn from them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from dialkpg.knowledge.parts import TurnSpan, sentences_in
from dialkpg.records import Evidence, Session, Turn
from dialkpg.text.content import content_stems
from dialkpg.text.links import LINK

_LONGEST_QUOTE = 300  # characters; of a longer utterance, the evidence alone is quoted


def terms(text: str) -> frozenset[str]:
    """What two texts can share: links, each as a whole, and the stems of content words."""
    return frozenset([*LINK.findall(text), *content_stems(LINK.sub(" ", text))])


@dataclass(frozen=True, eq=False)
class Sentence:
    session: Session
    index: int  # of the session in its topic
    span: TurnSpan
    salience: float = 1.0  # the chance that it holds knowledge; 1 where no model says

    @property
    def turn(self) -> Turn:
        return self.session.turns[self.span.turn]

    @property
    def text(self) -> str:
        return self.span.text(self.session)

    @property
    def is_question(self) -> bool:
        return self.text.rstrip("\"'”) ").endswith("?")

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.text)


def sentences_of(session: Session, index: int = 0) -> list[Sentence]:
    turns = (TurnSpan(n, 0, len(turn.text)) for n, turn in enumerate(session.turns))
    return [Sentence(session, index, s) for turn in turns for s in sentences_in(session, turn)]


@dataclass(frozen=True)
class Statement:
    """A point as one session gives it."""

    text: str
    question: str
    evidence: Sequence[Sentence]  # the one that it rests on most is first

    @property
    def index(self) -> int:
        return self.evidence[0].index

    @property
    def turns(self) -> list[int]:
        return sorted({sentence.span.turn for sentence in self.evidence})


def evidence_of(statements: Iterable[Statement]) -> Iterator[Evidence]:
    """An item for each turn that they cite, by session."""
    by_turn: dict[tuple[int, int], list[Sentence]] = {}
    for statement in sorted(statements, key=lambda statement: statement.index):
        for sentence in statement.evidence:
            by_turn.setdefault((sentence.index, sentence.span.turn), []).append(sentence)
    for (index, number), cited in by_turn.items():
        session, turn = cited[0].session, cited[0].turn
        span = TurnSpan(number, min(s.span.start for s in cited), max(s.span.end for s in cited))
        quote = turn.text if len(turn.text) <= _LONGEST_QUOTE else span.text(session)
        yield Evidence(session.id, number, quote, turn.role, turn.date, index, span.start, span.end)
