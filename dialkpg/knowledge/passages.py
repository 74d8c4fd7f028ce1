"""The part of a session that the checker reads beside a statement."""

from collections.abc import Collection, Iterator
from itertools import islice

from dialkpg.records import Session, Turn

_WORDS = 120  # in a passage, which is about 190 tokens
_CONTEXT_WORDS = 50  # that other turns get, however long the evidence is
_TURN_WORDS = 36  # of one other turn
_OPENING_WORDS, _OPENING_TURNS = 5, 8  # an opening has at least so many, and comes so early
_OFFSETS = (-1, 1, 2, -2, 3, -3, 4, -4)  # from the evidence, the most useful first
_ROLES = {"seeker": "Customer", "responder": "Agent"}


def _opening(session: Session) -> Iterator[int]:
    """The seeker's first turn that is more than a greeting, if there is one."""
    early = enumerate(session.turns[:_OPENING_TURNS])
    found = (n for n, t in early if t.role == "seeker" and len(t.text.split()) >= _OPENING_WORDS)
    return islice(found, 1)


def _clipped(words: list[str], limit: int) -> list[str]:
    """Without the middle: a turn begins with its subject, and ends with its question."""
    tail = limit // 3
    return words if len(words) <= limit else [*words[: limit - tail - 1], "...", *words[-tail:]]


def _line(turn: Turn, words: list[str]) -> str:
    role = _ROLES[turn.role]
    label = role if turn.speaker.title() in ("", role) else f"{role} ({turn.speaker})"
    return " ".join([f"{label}:", *words])


def passage(session: Session, turns: Collection[int]) -> str:
    """The evidence `turns` whole, with the seeker's opening and the nearest turns that fit."""
    chosen = {n: session.turns[n].text.split() for n in sorted(turns)}
    room = max(_WORDS - sum(len(words) + 2 for words in chosen.values()), _CONTEXT_WORDS)
    before, *others = ([n + offset for n in chosen] for offset in _OFFSETS)
    nearest = [*before[:1], *_opening(session), *before[1:], *(n for row in others for n in row)]
    for n in nearest:
        if n in chosen or not 0 <= n < len(session.turns):
            continue
        words = session.turns[n].text.split()
        if room - 2 >= min(len(words), _TURN_WORDS // 3):
            chosen[n] = _clipped(words, min(_TURN_WORDS, room - 2))
            room -= len(chosen[n]) + 2
    return "\n".join(_line(session.turns[n], chosen[n]) for n in sorted(chosen))
