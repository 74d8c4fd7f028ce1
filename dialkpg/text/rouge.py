"""ROUGE F1 between lists of words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import chain, repeat
from operator import or_

ROUGE_NAMES = ("rouge1", "rouge2", "rougeL", "rougeLsum")


def f1(hits: float, reference_size: float, hypothesis_size: float) -> float:
    return 2 * hits / (reference_size + hypothesis_size) if hits else 0.0


def ngrams(words: Sequence[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(words[i:] for i in range(n)), strict=False))


def ngram_f1(reference: Counter[tuple[str, ...]], hypothesis: Counter[tuple[str, ...]]) -> float:
    return f1((hypothesis & reference).total(), reference.total(), hypothesis.total())


class Subsequences:
    """Longest common subsequences with one reference, a table column per integer operation.

    This is Hyyrö's bit-parallel method: bit i of a column is 0 where the table's value rises
    from row i to row i + 1.
    """

    def __init__(self, reference: Sequence[str]) -> None:
        self.reference = reference
        self._all = (1 << len(reference)) - 1
        self._places: dict[str, int] = {}
        for i, word in enumerate(reference):
            self._places[word] = self._places.get(word, 0) | 1 << i

    def _columns(self, matches: Iterable[int]) -> list[int]:
        """From where each word of a hypothesis stands in the reference."""
        column = every = self._all
        return [column] + [
            column := ((column + rising) | (column - rising)) & every
            if (rising := column & places)
            else column
            for places in matches
        ]

    def _matches(self, hypothesis: Sequence[str]) -> list[int]:
        return list(map(self._places.get, hypothesis, repeat(0)))

    def f1(self, hypothesis: Sequence[str]) -> float:
        """ROUGE-L."""
        last = self._columns(filter(None, self._matches(hypothesis)))[-1]
        return f1(len(self.reference) - last.bit_count(), len(self.reference), len(hypothesis))

    def positions(self, hypothesis: Sequence[str]) -> int:
        """The bits of one longest subsequence in the reference; ties break as in rouge-score."""
        if self._places.keys().isdisjoint(hypothesis):
            return 0
        matches, found, rows = self._matches(hypothesis), 0, self._all
        for places, column in zip(matches[::-1], self._columns(matches)[::-1], strict=False):
            # Go up to the first row that matches or at which the value falls, and then left.
            if not (stops := (places | ~column) & rows):
                break
            row = 1 << (stops.bit_length() - 1)
            found |= row & places
            rows = row - 1 if row & places else 2 * row - 1
        return found


def summary_level_f1(
    reference: Sequence[Sequence[str]], hypothesis: Sequence[Sequence[str]], exponent: float = 1.0
) -> float:
    """ROUGE-L of each reference line against the union of its matches in all hypothesis lines."""
    matched: Counter[str] = Counter()
    for line in reference:
        union = reduce(or_, map(Subsequences(line).positions, hypothesis), 0)
        matched.update(word for i, word in enumerate(line) if union >> i & 1)
    available = Counter(chain.from_iterable(hypothesis))
    sizes = (matched & available).total(), sum(map(len, reference)), available.total()
    return f1(*(size**exponent for size in sizes))
