"""Where links, private strings and quoted words are in a conversation."""

import re

from dialkpg.records import Session
from preprocess.service.labels import Span

_BOTS = re.compile(r"ubot\w+|floodbot\w*", re.IGNORECASE)
_QUOTES = str.maketrans("‘’“”", "''\"\"")


def whole(words: str) -> str:
    """A pattern for `words`, where they are not part of a longer word."""
    before = r"(?<!\w)" if re.match(r"\w", words) else ""
    after = r"(?!\w)" if re.match(r"\w", words[-1:]) else ""
    return before + re.escape(words) + after


def find(session: Session, pattern: re.Pattern[str]) -> list[Span]:
    return [
        Span(index, *match.span())
        for index, turn in enumerate(session.turns)
        for match in pattern.finditer(turn.text)
    ]


def nicknames(session: Session) -> list[str]:
    """The people who speak in an IRC thread. Other corpora name their speakers by role."""
    if not session.id.startswith("ubuntu:"):
        return []
    return sorted({turn.speaker for turn in session.turns if not _BOTS.fullmatch(turn.speaker)})


def excerpt(text: str, words: str) -> tuple[int, int]:
    """The offsets of `first words ... last words`. An empty side means that end of the text."""
    text = text.translate(_QUOTES)
    first, dots, last = (part.strip() for part in words.translate(_QUOTES).partition("..."))
    start = end = 0
    if first or not dots:
        found = list(re.finditer(whole(first), text))
        found = found or list(re.finditer(whole(first), text, re.IGNORECASE))
        if len(found) != 1:
            raise ValueError(f"'{first}' occurs {len(found)} times in the turn, not once")
        start, end = found[0].span()
    if not dots:
        return start, end
    if not last:
        return start, len(text)
    if match := re.compile(whole(last), re.IGNORECASE).search(text, end):
        return start, match.end()
    raise ValueError(f"'{last}' does not occur in the turn after its first words")
