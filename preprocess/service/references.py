"""Keeps corpus text out of stored labels, by pointing into the conversation instead.

A stored text is a list of parts. A string is the labeller's own words, `[turn]` is that turn's
speaker and `[turn, start, end]` is a span. A reference may end in the name of a change of case.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from dialkpg.records import Session
from dialkpg.text.links import LINK
from preprocess.service.labels import Labelled, Span
from preprocess.service.spans import find, nicknames, whole

Reference = list[int | str]
Part = str | Reference

VERBATIM_WORDS = 8

_WORD = re.compile(r"\w+")
_CASES: dict[str, Callable[[str], str]] = {
    change.__name__: change for change in (str.lower, str.title, str.capitalize, str.upper)
}


def expand(parts: Iterable[Part], session: Session) -> str:
    return "".join(part if isinstance(part, str) else _resolve(part, session) for part in parts)


def _resolve(reference: Reference, session: Session) -> str:
    turn, *offsets = (value for value in reference if isinstance(value, int))
    text = Span(turn, *offsets).text(session) if offsets else session.turns[turn].speaker
    return _CASES[reference[-1]](text) if isinstance(reference[-1], str) else text


def _hidden(item: Labelled) -> dict[str, Reference]:
    """Each string that is never stored, in each case that a labeller might write it in."""
    session = item.session
    references: list[Reference] = [[*span] for span in find(session, LINK)]
    for private in item.private:
        turn, start, _ = private.span
        references.append([*private.span])
        if private.kind in ("name", "handle"):  # a first name alone, or a handle without its @
            words = re.finditer(r"\w{3,}", private.span.text(session))
            references += [[turn, start + word.start(), start + word.end()] for word in words]
    names = nicknames(session)
    references += [[index] for index, turn in enumerate(session.turns) if turn.speaker in names]
    recased: list[Reference] = [[*reference, case] for reference in references for case in _CASES]
    return {_resolve(reference, session): reference for reference in reversed(references + recased)}


def _locate(words: str, session: Session) -> Reference | None:
    for index, turn in enumerate(session.turns):
        if (start := turn.text.find(words)) >= 0:
            return [index, start, start + len(words)]
    return None


def _without_runs(text: str, session: Session) -> Iterator[Part]:
    words = list(_WORD.finditer(text))
    done = 0
    for index, first in enumerate(words):
        if first.start() < done:
            continue
        longest, end = None, 0
        for last in words[index + VERBATIM_WORDS - 1 :]:
            if not (found := _locate(text[first.start() : last.end()], session)):
                break
            longest, end = found, last.end()
        if longest:
            yield from (text[done : first.start()], longest)
            done = end
    yield text[done:]


def contract(text: str, item: Labelled) -> list[Part]:
    """`text` without private strings, nicknames, links or long runs of the speakers' words."""
    hidden = _hidden(item)
    pattern = "|".join(map(whole, sorted(hidden, key=len, reverse=True)))
    parts: list[Part] = []
    for index, piece in enumerate(re.split(f"({pattern})", text) if hidden else [text]):
        parts += [hidden[piece]] if index % 2 else _without_runs(piece, item.session)
    return [part for part in parts if part]
