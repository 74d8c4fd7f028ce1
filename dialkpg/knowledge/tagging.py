"""The tagger's view of a session: its tokens and windows, and each word's chance to be private."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from dialkpg.knowledge.syntax import host_and_path
from dialkpg.networks.classifier import Encoded
from dialkpg.records import Session
from dialkpg.serialization.classifiers import LazyClassifier
from dialkpg.text.links import LINK

KINDS = ("name", "handle", "contact", "address", "id", "credential", "card", "birth")
LABELS = ("public", *KINDS)

# A token has one feature from each row.
_UNCASED, _LOWER, _TITLE, _UPPER, _MIXED = range(5)
_AFTER_SPACE, _ATTACHED = range(5, 7)
_PLACES = {
    ("seeker", True): 7,
    ("seeker", False): 8,
    ("responder", True): 9,
    ("responder", False): 10,
}
_MARKER = 11
_UNKNOWN, _OF_A_SPEAKER, _OF_A_HOST = range(12, 15)  # where else the session has the token's word
FEATURES = 15

_MARKER_FEATURES = _UNCASED, _AFTER_SPACE, _MARKER, _UNKNOWN
_LETTERS = re.compile(r"[^\W_]+")

_BODY, _MARGIN = 160, 20  # a window's own tokens, and those that it reads on either side
_SPEAKER_TOKENS = 16


class Token(NamedTuple):
    turn: int
    in_speaker: bool  # or else in the turn's text
    word: int | None  # its number in that text
    start: int
    end: int


class Word(NamedTuple):
    """A run of letters and digits, or one other character."""

    start: int
    end: int
    chance: float  # of being private
    kind: str  # the likeliest, if it is


@dataclass(frozen=True)
class Tagged:
    """The words of one turn."""

    speaker: tuple[Word, ...]
    text: tuple[Word, ...]


def _case(text: str) -> int:
    if text.lower() == text:
        return _LOWER if text.islower() else _UNCASED
    return _TITLE if text.istitle() else _UPPER if text.isupper() else _MIXED


def _known_words(session: Session) -> dict[str, int]:
    """A window cannot see the whole session. A word of a link's host is often the company."""
    links = (link for turn in session.turns for link in LINK.findall(turn.text))
    sources = {
        _OF_A_HOST: " ".join(host_and_path(link)[0] for link in links),
        _OF_A_SPEAKER: " ".join({turn.speaker for turn in session.turns}),
    }
    return {w: feature for feature, text in sources.items() for w in _LETTERS.findall(text.lower())}


class TokenStream:
    """A session as `speaker : text [SEP]` for each turn. `places` is None at the two markers."""

    def __init__(self, session: Session, tokenizer: Tokenizer) -> None:
        self._first, colon, separator = tokenizer.encode(":").ids
        self.ids: list[int] = []
        self.features: list[tuple[int, ...]] = []
        self.places: list[Token | None] = []
        known = _known_words(session)
        for index, turn in enumerate(session.turns):
            for in_speaker, text in (True, turn.speaker), (False, turn.text):
                encoding = tokenizer.encode(text, add_special_tokens=False)
                tokens = list(zip(encoding.ids, encoding.word_ids, encoding.offsets, strict=True))
                starts = {word: start for _, word, (start, _) in reversed(tokens)}
                ends = {word: end for _, word, (_, end) in tokens}
                echoes = {w: known.get(text[starts[w] : ends[w]].lower(), _UNKNOWN) for w in ends}
                place, previous_end = _PLACES[turn.role, in_speaker], -1
                for token, word, (start, end) in tokens[: _SPEAKER_TOKENS if in_speaker else None]:
                    spacing = _ATTACHED if start <= previous_end else _AFTER_SPACE
                    features = _case(text[start:end]), spacing, place, echoes[word]
                    self._add(token, features, Token(index, in_speaker, word, start, end))
                    previous_end = end
                self._add(colon if in_speaker else separator, _MARKER_FEATURES, None)

    def _add(self, token: int, features: tuple[int, ...], place: Token | None) -> None:
        self.ids.append(token)
        self.features.append(features)
        self.places.append(place)

    def windows(self) -> Iterator[tuple[range, range]]:
        """The tokens that each window reads, and those of them that it labels."""
        length = len(self.ids)
        count = -(-length // _BODY)
        for n in range(count):
            start, end = length * n // count, length * (n + 1) // count
            yield range(max(start - _MARGIN, 0), min(end + _MARGIN, length)), range(start, end)

    def encoded(self, window: range) -> Encoded:
        """`[CLS]`, then the window's tokens."""
        part = slice(window.start, window.stop)
        features = [_MARKER_FEATURES, *self.features[part]]
        return Encoded([self._first, *self.ids[part]], features)


def _words(stream: TokenStream, chances: np.ndarray, turns: int) -> list[Tagged]:
    """A word's chances are the mean of its tokens' `[N, labels]`."""
    words: list[dict[bool, list[Word]]] = [{True: [], False: []} for _ in range(turns)]
    rows = chances[:, 1:].tolist()
    placed = ((row, place) for row, place in enumerate(stream.places) if place)
    for (turn, in_speaker, _), group in groupby(placed, key=lambda item: item[1][:3]):
        tokens = list(group)
        (first, opening), (last, closing) = tokens[0], tokens[-1]
        own = rows[first] if first == last else chances[first : last + 1, 1:].mean(0).tolist()
        word = Word(opening.start, closing.end, sum(own), KINDS[own.index(max(own))])
        words[turn][in_speaker].append(word)
    return [Tagged(tuple(turn[True]), tuple(turn[False])) for turn in words]


def tag(sessions: Sequence[Session], tagger: LazyClassifier) -> list[list[Tagged]]:
    """Each session's turns."""
    streams = [TokenStream(session, tagger.network.bert.tokenizer) for session in sessions]
    results = iter(tagger([s.encoded(read) for s in streams for read, _ in s.windows()]))
    tagged = []
    for session, stream in zip(sessions, streams, strict=True):
        chances = np.empty((len(stream.ids), len(LABELS)), np.float32)
        for read, own in stream.windows():
            rows = next(results)[1 + own.start - read.start :][: len(own)]
            chances[own.start : own.stop] = rows.numpy()
        tagged.append(_words(stream, chances, len(session.turns)))
    return tagged
