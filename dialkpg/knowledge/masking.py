"""Finding a session's private details, from the tagger's chances and the strings' syntax."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import batched, pairwise
from pathlib import Path
from statistics import fmean

import torch

from dialkpg.files.shipped import shipped_folder
from dialkpg.knowledge.private import WORD, Private, Span, merged
from dialkpg.knowledge.syntax import EMAIL, card_numbers, phone_numbers
from dialkpg.knowledge.tagging import Tagged, Word, tag
from dialkpg.networks.classifier import TokenClassifier
from dialkpg.readers.roles import is_role
from dialkpg.records import Role, Session, Turn
from dialkpg.serialization.classifiers import LazyClassifier
from dialkpg.text.links import LINK

__all__ = ["Masker", "Private", "Span"]

# The chances from which these are private, chosen on the validation split
SURE_THRESHOLD = 0.5  # a word or a link; under it, a word is at most doubtful
WORD_THRESHOLD = 0.05  # a word whose occurrences also reach this on average
LOWER_CASE_THRESHOLD = 0.3  # the same, for one of small letters alone
SPEAKER_THRESHOLD = 0.3
CONTACT_THRESHOLDS = {"seeker": 0.02, "responder": 0.3}  # by who gave it first
ORDINARY_THRESHOLD = 0.01  # under it, a word is used in its ordinary sense

_CHUNK = 64  # sessions whose tokens are in memory at a time
_PERSON = ("name", "handle")
_NAME = re.compile(r"@?\w+(?:-\w+)*")
_CODE = re.compile(r"\w+(?:[-./]\w+)*")


def _within(words: Sequence[Word], start: int, end: int) -> Sequence[Word]:
    first, last = (bisect_left(words, place, key=lambda word: word.start) for place in (start, end))
    return words[first:last]


def _chance(words: Sequence[Word]) -> float:
    """The mean over their characters."""
    lengths = [word.end - word.start for word in words]
    return fmean([word.chance for word in words], lengths) if any(lengths) else 0.0


def _kind(words: Sequence[Word]) -> str:
    votes: dict[str, float] = defaultdict(float)
    for word in words:
        votes[word.kind] += word.chance * (word.end - word.start)
    return max(votes, key=votes.__getitem__)


def _mean_chances(session: Session, tagged: Sequence[Tagged]) -> dict[str, float]:
    """Each word's, in lower case, over its occurrences."""
    chances = defaultdict(list)
    for turn, tags in zip(session.turns, tagged, strict=True):
        for word in tags.text:
            chances[turn.text[word.start : word.end].lower()].append(word.chance)
    return {word: fmean(values) for word, values in chances.items()}


def _may_be_private(text: str, words: Sequence[Word], means: Mapping[str, float]) -> list[bool]:
    """A private word also takes in its doubtful neighbours of the same kind."""
    flags = []
    for start, end, chance, _ in words:
        word = text[start:end]
        threshold = LOWER_CASE_THRESHOLD if word.isalpha() and word.islower() else WORD_THRESHOLD
        flags.append(chance >= SURE_THRESHOLD or min(chance, means[word.lower()]) >= threshold)
    places = range(len(words))
    for known, beside in (*pairwise(places), *pairwise(reversed(places))):
        if flags[known] and words[beside].kind == words[known].kind:
            flags[beside] |= words[beside].chance >= ORDINARY_THRESHOLD
    return flags


def _runs(words: Sequence[Word], flags: Sequence[bool]) -> Iterator[Span]:
    """Private words that touch, or that follow each other and are of one kind."""
    run: list[Word] = []
    for word, is_private in (*zip(words, flags, strict=True), (Word(0, 0, 0.0, ""), False)):
        if run and not (is_private and (word.start == run[-1].end or word.kind == run[-1].kind)):
            yield Span(run[0].start, run[-1].end, _kind(run))
            run = []
        if is_private:
            run.append(word)


def _widened(text: str, spans: Sequence[Span]) -> list[Span]:
    """To whole words and codes: half of an id is no use masked."""
    units: dict[re.Pattern[str], dict[int, tuple[int, int]]] = {}
    for pattern in (_NAME, _CODE) if spans else ():
        units[pattern] = {i: m.span() for m in pattern.finditer(text) for i in range(*m.span())}
    widened = []
    for start, end, kind in spans:
        around = units[_NAME if kind in _PERSON else _CODE]
        start, end = around.get(start, (start, end))[0], around.get(end - 1, (start, end))[1]
        if sum(map(len, WORD.findall(text[start:end]))) > 1:
            widened.append(Span(start, end, kind))
    return widened


def _judged_whole(
    text: str, words: Sequence[Word], role: Role, givers: dict[str, Role]
) -> Iterator[tuple[Span, bool]]:
    """Links, contacts and cards, each with whether it is private. `givers` gains the new ones."""
    for match in LINK.finditer(text):
        yield (
            Span(*match.span(), "contact"),
            _chance(_within(words, *match.span())) >= SURE_THRESHOLD,
        )
    for start, end in [match.span() for match in EMAIL.finditer(text)] + sorted(
        phone_numbers(text)
    ):
        giver = givers.setdefault("".join(WORD.findall(text[start:end])).casefold(), role)
        if inside := _within(words, start, end):
            kind = "contact" if "@" in text[start:end] else _kind(inside)
            yield Span(start, end, kind), _chance(inside) >= CONTACT_THRESHOLDS[giver]
    yield from ((Span(*span, "card"), True) for span in card_numbers(text))


def _found(
    turn: Turn, words: Sequence[Word], givers: dict[str, Role], means: Mapping[str, float]
) -> tuple[list[Span], list[Span]]:
    """The private spans, and the doubtful ones."""
    whole = list(_judged_whole(turn.text, words, turn.role, givers))
    judged = {word.start for span, _ in whole for word in _within(words, span.start, span.end)}
    rest = [word._replace(chance=0.0) if word.start in judged else word for word in words]

    def spans(flags: Sequence[bool]) -> list[Span]:
        return _widened(turn.text, list(_runs(rest, flags)))

    sure = spans([word.chance >= SURE_THRESHOLD for word in rest])
    sure += [span for span, is_private in whole if is_private]
    return merged(sure), merged(spans(_may_be_private(turn.text, rest, means)))


def _people(session: Session, tagged: Sequence[Tagged]) -> dict[str, str]:
    """The speakers who are people, not roles or companies, each with its kind."""
    words: dict[str, list[Word]] = defaultdict(list)
    for turn, tags in zip(session.turns, tagged, strict=True):
        words[turn.speaker] += tags.speaker
    people = {}
    for speaker, said in words.items():
        if not is_role(speaker) and _chance(said) >= SPEAKER_THRESHOLD:
            is_name = speaker.istitle() and not re.search(r"[\d_]", speaker)
            people[speaker] = (
                "contact" if EMAIL.search(speaker) else "name" if is_name else _kind(said)
            )
    return people


def private_in(session: Session, tagged: Sequence[Tagged]) -> Private:
    givers: dict[str, Role] = {}
    means = _mean_chances(session, tagged)
    pairs = zip(session.turns, tagged, strict=True)
    found = [_found(turn, tags.text, givers, means) for turn, tags in pairs]
    ordinary = [
        [Span(word.start, word.end, "") for word in tags.text if word.chance < ORDINARY_THRESHOLD]
        for tags in tagged
    ]
    sure, doubted = [spans for spans, _ in found], [spans for _, spans in found]
    return Private(session, sure, doubted, ordinary, _people(session, tagged))


class Masker:
    """Threads may share one. The tagger is loaded when the first session needs it."""

    def __init__(
        self,
        precision: str = "auto",
        device: str | torch.device | None = None,
        folder: Path | None = None,
    ) -> None:
        folder = folder or shipped_folder("tagger")
        self._tagger = LazyClassifier(TokenClassifier, folder, precision, device)

    def find(self, sessions: Sequence[Session]) -> list[Private]:
        found: list[Private] = []
        for chunk in batched(sessions, _CHUNK, strict=False):
            found += map(private_in, chunk, tag(chunk, self._tagger), strict=True)
        return found
