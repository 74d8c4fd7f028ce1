"""The exponential, and what is made of it."""

from typing import Any

import numpy as np

from dialkpg.kernels.simd import (
    LANES,
    broadcast,
    inlined,
    load,
    maximum,
    minimum,
    power_of_two,
    reduce_max,
    reduce_sum,
    rounded,
    store,
)


@inlined
def exp(x: Any) -> Any:
    """To five digits: a power of two, times Taylor's series for the rest."""
    x = minimum(maximum(x, -80.0), 80.0)
    whole = rounded(x * np.log2(np.e))
    r = x - whole * np.log(2.0)
    series = ((((r * (1 / 120) + 1 / 24) * r + 1 / 6) * r + 0.5) * r + 1.0) * r + 1.0
    return series * power_of_two(whole)


@inlined
def gelu(x: Any) -> Any:
    """By its tanh form, which is within 0.0005 of it."""
    return x / (1.0 + exp(x * (x * x * -0.0713548 - 1.5957691)))


@inlined
def row_max(rows: Any, row: int, end: int) -> Any:
    most = load(rows, row, 0)
    for column in range(LANES, end, LANES):
        most = maximum(most, load(rows, row, column))
    return reduce_max(most)


@inlined
def softmax(scores: Any, row: int, length: int) -> Any:
    """In place over the first `length`, but for a factor, which it returns."""
    scores[row, length : -(-length // LANES) * LANES] = -np.inf
    most, sums = row_max(scores, row, length), broadcast(0.0)
    for column in range(0, length, LANES):
        weights = exp(load(scores, row, column) - most)
        store(scores, row, column, weights)
        sums += weights
    return 1 / reduce_sum(sums)
