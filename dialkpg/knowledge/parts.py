"""Long input in parts of the size that a model was trained on."""

from collections.abc import Iterator
from dataclasses import replace

from dialkpg.batching import batches
from dialkpg.records import Session, Topic, Turn
from dialkpg.text.sentences import split_sentences

MAX_SESSIONS = 10
_SESSION_CHARACTERS = 3500  # about 1,000 tokens
_TOPIC_CHARACTERS = 7000


def _size(turn: Turn) -> int:
    return len(turn.speaker) + len(turn.text) + 6


def _short_turns(turn: Turn) -> Iterator[Turn]:
    """A monologue is cut between sentences or, where it has none, between words."""
    if _size(turn) <= _SESSION_CHARACTERS:
        yield turn
        return
    units = [
        unit
        for sentence in split_sentences(turn.text)
        for unit in (sentence.split() if len(sentence) > _SESSION_CHARACTERS else [sentence])
    ]
    for run in batches(range(len(units)), [len(u) + 1 for u in units], _SESSION_CHARACTERS):
        yield replace(turn, text=" ".join(units[i] for i in run))


def session_parts(session: Session) -> list[Session]:
    """Of about equal size, so that the last is not a stray goodbye."""
    turns = [part for turn in session.turns for part in _short_turns(turn)]
    sizes = list(map(_size, turns))
    count = -(-sum(sizes) // _SESSION_CHARACTERS)
    parts: list[list[Turn]] = [[] for _ in range(count)]
    done, total = 0, sum(sizes)
    for turn, size in zip(turns, sizes, strict=True):
        parts[(done + size // 2) * count // total].append(turn)
        done += size
    return [replace(session, turns=tuple(part)) for part in parts if any(t.text for t in part)]


def topic_parts(topic: Topic) -> Iterator[tuple[Topic, list[int]]]:
    """Each with the indices of the sessions that it is from."""
    pieces = [(n, part) for n, s in enumerate(topic.sessions) for part in session_parts(s)]
    sizes = [sum(map(_size, part.turns)) for _, part in pieces]
    for run in batches(range(len(pieces)), sizes, _TOPIC_CHARACTERS, MAX_SESSIONS):
        sessions = tuple(pieces[i][1] for i in run)
        yield replace(topic, sessions=sessions), sorted({pieces[i][0] for i in run})
