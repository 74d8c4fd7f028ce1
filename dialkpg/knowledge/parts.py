"""Long input in parts of the size that a model was trained on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dialkpg.batching import batches
from dialkpg.records import Session, Topic
from dialkpg.text.sentences import sentence_spans

MAX_SESSIONS = 10
_SESSION_CHARACTERS = 3500  # about 1,000 tokens
_TOPIC_CHARACTERS = 7000
_TURN_OVERHEAD = 6  # characters that a turn's markers count for
# Of a run-on sentence: whole words where there are any
_PIECE = re.compile(r"\S.{0,699}(?!\S)|\S{700}", re.DOTALL)


class TurnSpan(NamedTuple):
    """Some characters of one turn."""

    turn: int
    start: int
    end: int

    def text(self, session: Session) -> str:
        return session.turns[self.turn].text[self.start : self.end]


def sentences_in(session: Session, span: TurnSpan) -> Iterator[TurnSpan]:
    """Its sentences. One of over 700 characters, as in unpunctuated speech, comes in pieces."""
    text = span.text(session)
    for start, end in sentence_spans(text):
        for piece in _PIECE.finditer(text, start, end):
            yield TurnSpan(span.turn, span.start + piece.start(), span.start + piece.end())


def _short_turns(session: Session) -> Iterator[TurnSpan]:
    """Each turn whole, but a monologue in runs of its sentences."""
    for n, turn in enumerate(session.turns):
        whole = TurnSpan(n, 0, len(turn.text))
        if _size(session, whole) <= _SESSION_CHARACTERS:
            yield whole
            continue
        units = list(sentences_in(session, whole))
        sizes = [unit.end - unit.start + 1 for unit in units]
        for run in batches(range(len(units)), sizes, _SESSION_CHARACTERS):
            yield TurnSpan(n, units[run[0]].start, units[run[-1]].end)


def _size(session: Session, span: TurnSpan) -> int:
    return len(session.turns[span.turn].speaker) + span.end - span.start + _TURN_OVERHEAD


def part_spans(session: Session) -> list[list[TurnSpan]]:
    """The turns of each part. Parts are of about equal size, so that none is a stray goodbye."""
    spans = list(_short_turns(session))
    sizes = [_size(session, span) for span in spans]
    done, total = 0, sum(sizes)
    parts: list[list[TurnSpan]] = [[] for _ in range(-(-total // _SESSION_CHARACTERS))]
    for span, size in zip(spans, sizes, strict=True):
        parts[(done + size // 2) * len(parts) // total].append(span)
        done += size
    return [part for part in parts if any(span.end > span.start for span in part)]


def excerpt(session: Session, spans: Sequence[TurnSpan]) -> Session:
    """The session with a turn for each span."""
    turns = (replace(session.turns[span.turn], text=span.text(session)) for span in spans)
    return replace(session, turns=tuple(turns))


def session_parts(session: Session) -> list[Session]:
    return [excerpt(session, spans) for spans in part_spans(session)]


def topic_parts(topic: Topic) -> Iterator[tuple[Topic, list[int]]]:
    """Each with the indices of the sessions that it is from."""
    pieces = [(n, s, spans) for n, s in enumerate(topic.sessions) for spans in part_spans(s)]
    sizes = [sum(_size(session, span) for span in spans) for _, session, spans in pieces]
    for run in batches(range(len(pieces)), sizes, _TOPIC_CHARACTERS, MAX_SESSIONS):
        sessions = tuple(excerpt(*pieces[i][1:]) for i in run)
        yield replace(topic, sessions=sessions), sorted({pieces[i][0] for i in run})
