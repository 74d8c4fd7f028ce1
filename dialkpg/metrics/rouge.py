"""ROUGE F1 between lists of words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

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

    def _columns(self, hypothesis: Sequence[str]) -> Iterator[int]:
        column = self._all
        yield column
        for word in hypothesis:
            if matches := column & self._places.get(word, 0):
                column = ((column + matches) | (column - matches)) & self._all
            yield column

    def f1(self, hypothesis: Sequence[str]) -> float:
        """ROUGE-L."""
        *_, last = self._columns(hypothesis)
        return f1(len(self.reference) - last.bit_count(), len(self.reference), len(hypothesis))

    def positions(self, hypothesis: Sequence[str]) -> Iterator[int]:
        """Where one longest subsequence lies in the reference; ties break as in rouge-score."""
        columns = list(self._columns(hypothesis))
        i, j = len(self.reference), len(hypothesis)
        while i and j:
            if self.reference[i - 1] == hypothesis[j - 1]:
                i, j = i - 1, j - 1
                yield i
            elif columns[j] >> (i - 1) & 1:
                i -= 1
            else:
                j -= 1


def summary_level_f1(
    reference: Sequence[Sequence[str]], hypothesis: Sequence[Sequence[str]], exponent: float = 1.0
) -> float:
    """ROUGE-L of each reference line against the union of its matches in all hypothesis lines."""
    matched: Counter[str] = Counter()
    for line in reference:
        union = set(chain.from_iterable(map(Subsequences(line).positions, hypothesis)))
        matched.update(line[i] for i in union)
    available = Counter(chain.from_iterable(hypothesis))
    sizes = (matched & available).total(), sum(map(len, reference)), available.total()
    return f1(*(size**exponent for size in sizes))
