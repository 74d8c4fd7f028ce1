"""A session's private strings, and where they occur in any text that is drawn from it."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import regex

from dialkpg.records import Session
from dialkpg.text.stop_words import STOP_WORDS

WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+(?:['’][tT]\b)?")  # "don't" does not hold "Don"

type _Key = tuple[str, ...]
type _Context = tuple[str | None, str, str | None]


class Span(NamedTuple):
    start: int
    end: int
    kind: str


class _Entry(NamedTuple):
    kind: str
    prefix: str  # punctuation that belongs to the string, such as a handle's @
    suffix: str
    is_doubtful: bool


def _fold(word: str) -> str:
    """Without letter case and accents."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(c for c in letters if not unicodedata.combining(c))


def _contexts(words: Sequence[regex.Match], index: int) -> tuple[_Context, _Context]:
    """A word as it is spelled, with the word before it, and with the word after it."""
    before, after = (
        _fold(words[i][0]) if 0 <= i < len(words) else "" for i in (index - 1, index + 1)
    )
    return (before, words[index][0], None), (None, words[index][0], after)


def _parts(text: str, kind: str) -> Iterator[str]:
    """The pieces of a string that give it away on their own."""
    if kind == "name":
        yield from (word for word in WORD.findall(text) if len(word) > 2)
    elif kind == "address":
        for line in text.split(","):
            words = line.split()
            if len(words) > 1 and any(map(str.isdigit, line)):
                yield line.strip()
            if len(words) > 2 and words[0][0].isdigit():
                yield " ".join(words[1:])


class _Uses:
    """How words were used in one sense: their spellings, and their neighbours."""

    def __init__(self) -> None:
        self.spellings: set[str] = set()
        self.contexts: set[_Context] = set()

    def add(self, text: str, spans: Iterable[Span]) -> None:
        if places := {place for span in spans for place in range(span.start, span.end)}:
            words = list(WORD.finditer(text))
            for index, word in enumerate(words):
                if word.start() in places:
                    self.spellings.add(word[0])
                    self.contexts.update(_contexts(words, index))


class Private:
    """What is private in one session. `spans` has each turn's, in order and without overlap.

    A string is matched word by word, whatever its letter case, accents and separators. The
    exception is a single word that also has an ordinary sense, as "Will" and "70" may: it stays
    where it is spelled or placed as in that sense, and not as in the private one.

    A **doubtful** string is more likely public than private. That is enough to mask it in a quote.
    In a point, which is meant to be general, it is nearly always a product or a company, and
    `doubtful=False` leaves it alone.
    """

    def __init__(
        self,
        session: Session,
        found: Sequence[Sequence[Span]],
        doubted: Sequence[Sequence[Span]],
        ordinary: Sequence[Sequence[Span]],
        people: Mapping[str, str],
    ) -> None:
        """Each turn's private, doubtful and plainly public places, and each person's kind."""
        self.people = dict(people)
        self._entries: dict[_Key, _Entry] = {}
        self._lengths: dict[str, set[int]] = defaultdict(set)  # of keys, by their first word
        self._private, self._ordinary = _Uses(), _Uses()
        strings = [(speaker, kind, False) for speaker, kind in people.items() if len(speaker) > 1]
        for places, is_doubtful in (found, False), (doubted, True):
            for turn, spans in zip(session.turns, places, strict=True):
                strings += [(turn.text[start:end], kind, is_doubtful) for start, end, kind in spans]
                self._private.add(turn.text, spans)
        self._private.spellings.update(word for name in people for word in WORD.findall(name))
        for text, kind, is_doubtful in strings:
            for part in (text, *_parts(text, kind)):
                self._add(part, kind, is_doubtful)
        for turn, spans in zip(session.turns, ordinary, strict=True):
            known = (s for s in spans if (_fold(turn.text[s.start : s.end]),) in self._entries)
            self._ordinary.add(turn.text, known)
        self.spans = tuple(tuple(self.spans_in(turn.text)) for turn in session.turns)

    def _add(self, text: str, kind: str, is_doubtful: bool) -> None:
        if words := list(WORD.finditer(text)):
            key = tuple(_fold(word[0]) for word in words)
            entry = _Entry(kind, text[: words[0].start()], text[words[-1].end() :], is_doubtful)
            if (old := self._entries.get(key)) is not None:
                entry = old._replace(
                    prefix=old.prefix or entry.prefix, suffix=old.suffix or entry.suffix
                )
            self._entries[key] = entry
            self._lengths[key[0]].add(len(key))

    def _is_ordinary(self, words: Sequence[regex.Match], index: int) -> bool:
        spelling, contexts = words[index][0], _contexts(words, index)
        if not self._private.contexts.isdisjoint(contexts):
            return False
        if spelling not in self._private.spellings:
            return spelling in self._ordinary.spellings or spelling in STOP_WORDS
        has_two_senses = spelling.isdigit() or spelling.islower() or spelling.lower() in STOP_WORDS
        return has_two_senses and not self._ordinary.contexts.isdisjoint(contexts)

    def _matches(self, text: str, doubtful: bool) -> Iterator[Span]:
        """The longest string that starts at each word."""
        words = list(WORD.finditer(text)) if self._entries else []
        folded = tuple(_fold(word[0]) for word in words)
        for index, first in enumerate(folded):
            keys = (folded[index : index + n] for n in self._lengths.get(first, ()))
            known = (key for key in keys if key in self._entries)
            wanted = (key for key in known if doubtful or not self._entries[key].is_doubtful)
            key = max(wanted, key=len, default=())
            if not key or (len(key) == 1 and self._is_ordinary(words, index)):
                continue
            kind, prefix, suffix, _ = self._entries[key]
            start, end = words[index].start(), words[index + len(key) - 1].end()
            start -= len(prefix) * text.endswith(prefix, 0, start)
            yield Span(start, end + len(suffix) * text.startswith(suffix, end), kind)

    def spans_in(self, text: str, doubtful: bool = True) -> list[Span]:
        return merged(self._matches(text, doubtful))

    def occurs_in(self, text: str, doubtful: bool = True) -> bool:
        return any(self._matches(text, doubtful))

    def mask(self, text: str, doubtful: bool = True) -> str:
        """`text` with `[name]`, `[id]` and so on in place of the private strings."""
        pieces, done = [], 0
        for start, end, kind in self.spans_in(text, doubtful):
            pieces += [text[done:start], f"[{kind}]"]
            done = end
        return "".join(pieces) + text[done:]

    def masked(self, session: Session) -> Session:
        """With its turns' texts masked, and its speakers who are people."""

        def speaker(name: str) -> str:
            return f"[{self.people[name]}]" if name in self.people else name

        turns = (
            replace(t, speaker=speaker(t.speaker), text=self.mask(t.text)) for t in session.turns
        )
        return replace(session, turns=tuple(turns))


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order. Spans that overlap become one, of the first's kind."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return joined
