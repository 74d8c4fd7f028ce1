"""Pairs of short statements, and how the first bears on the second."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from preprocess.checker.claims import CONFLICTING, ENTAILED, UNRELATED, UNSUPPORTED, Claim
from preprocess.checker.corruptions import change_value, negate
from preprocess.service.labels import Labelled

PAIRS = Path(__file__).with_name("pairs")

# The labels of A then B, and of B then A
_DIRECTIONS = {
    "same": (ENTAILED, ENTAILED),
    "more": (ENTAILED, UNRELATED),
    "conflict": (CONFLICTING, CONFLICTING),
    "different": (UNRELATED, UNRELATED),
}
_HELD_OUT = 10  # the last of so many parts of each file
_CORPUS_POINTS = 0.12  # the share that is paired in an epoch
_NEGATED = 0.2  # of the statements that have no value to change


class Pair(NamedTuple):
    label: str
    first: str
    second: str

    def claims(self) -> list[Claim]:
        forward, backward = _DIRECTIONS[self.label]
        return [
            Claim(self.first, self.second, forward, self.label),
            Claim(self.second, self.first, backward, self.label),
        ]


def read_pairs(folder: Path) -> tuple[list[Pair], list[Pair]]:
    """Those to train on and to validate on. They share no statement."""
    train: list[Pair] = []
    valid: list[Pair] = []
    for path in sorted(folder.glob("*.tsv")):
        pairs = []
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            fields = line.split("\t")
            if len(fields) != 3 or fields[0] not in _DIRECTIONS:
                raise SystemExit(f"{path}:{number}: expected a label and two statements")
            pairs.append(Pair(*fields))
        valid += pairs[len(pairs) - len(pairs) // _HELD_OUT :]
        train += pairs[: len(pairs) - len(pairs) // _HELD_OUT]
    unseen = {text for pair in valid for text in pair[1:]}
    return [pair for pair in train if unseen.isdisjoint(pair[1:])], valid


def minimal_edits(pairs: Sequence[Pair], rng: random.Random) -> Iterator[Pair]:
    """Conflicts in nearly the same words, beside different facts that the same edit leaves so.

    The written conflicts are all reworded, which would teach that a near copy never conflicts.
    """
    for label, *texts in pairs:
        first, second = rng.sample(texts, 2)
        if changed := change_value(first, rng):
            yield Pair("conflict", first, changed)
            if label == "different":
                yield Pair(label, changed, second)
        elif (negated := negate(first)) and rng.random() < _NEGATED:
            yield Pair("conflict", first, negated)


def from_points(items: Sequence[Labelled], rng: random.Random) -> Iterator[list[Claim]]:
    """Real points are longer than the written pairs. One conversation's are distinct facts."""
    for item in items:
        for variant in item.false_points:
            if rng.random() < _CORPUS_POINTS:
                true = item.points[variant.source].text
                labels = CONFLICTING if variant.kind in ("negation", "amount") else UNSUPPORTED
                yield [Claim(true, variant.text, labels, variant.kind)]
        if len(item.points) > 1 and rng.random() < 2 * _CORPUS_POINTS:
            first, second = rng.sample(item.points, 2)
            yield [Claim(first.text, second.text, UNRELATED, "different")]
