"""Scores kept as each example's statistics, so that any subset or resampling is cheap."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 1000


@dataclass(frozen=True)
class Measure:
    """One metric of one system, which may have several runs (seeds)."""

    statistics: np.ndarray  # [runs, examples, k]
    of_totals: Callable[[np.ndarray], float]  # the score, from statistics summed over examples

    @classmethod
    def ratio(cls, parts: Sequence[tuple[float, float]], scale: float = 1) -> Measure:
        """The sum of the first numbers over that of the second; 0 where that is 0."""
        return cls(np.array([parts], float), lambda t: float(scale * t[0] / t[1]) if t[1] else 0.0)

    @classmethod
    def mean(cls, values: Sequence[float]) -> Measure:
        return cls.ratio([(value, 1) for value in values])

    @classmethod
    def of_runs(cls, runs: Sequence[Measure]) -> Measure:
        return cls(np.concatenate([run.statistics for run in runs]), runs[0].of_totals)

    def subset(self, examples: Sequence[int]) -> Measure:
        return Measure(self.statistics[:, examples], self.of_totals)

    def by_run(self) -> list[float]:
        return list(map(self.of_totals, self.statistics.sum(1)))

    @property
    def value(self) -> float:
        return float(np.mean(self.by_run()))

    def _resampled(self) -> Iterator[float]:
        """The draws depend on the number of examples alone, so two systems' are paired."""
        examples, rng = self.statistics.shape[1], np.random.default_rng(0)
        for _ in range(RESAMPLES):
            counts = np.bincount(rng.integers(examples, size=examples), minlength=examples)
            yield float(np.mean(list(map(self.of_totals, counts @ self.statistics))))

    def interval(self) -> tuple[float, float]:
        """The 95% bootstrap interval over examples."""
        return _middle(np.array(list(self._resampled())))

    def against(self, other: Measure) -> Difference:
        """The paired bootstrap test, two-sided."""
        observed = self.value - other.value
        differences = np.array(list(self._resampled())) - np.array(list(other._resampled()))
        as_large = int((abs(differences - differences.mean()) >= abs(observed)).sum())
        return Difference(observed, _middle(differences), (as_large + 1) / (RESAMPLES + 1))


@dataclass(frozen=True)
class Difference:
    value: float
    interval: tuple[float, float]
    p: float

    def __str__(self) -> str:
        return "{:+.2f} [{:+.2f}, {:+.2f}] p={:.3f}".format(self.value, *self.interval, self.p)


def _middle(values: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
