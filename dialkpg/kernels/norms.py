"""A residual and the layer norm after it, while each row is in the first-level cache."""

from typing import Any

import numpy as np
from torch import Tensor, nn

from dialkpg.kernels.simd import LANES, broadcast, kernel, load, reduce_sum, store


@kernel
def _add_and_norm(update: Any, x: Any, weight: Any, bias: Any, eps: float) -> None:
    width = x.shape[1]
    for row in range(len(x)):
        sums = squares = broadcast(0.0)
        for column in range(0, width, LANES):
            values = load(update, row, column) + load(x, row, column)
            store(update, row, column, values)
            sums += values
        mean = reduce_sum(sums) / width
        for column in range(0, width, LANES):
            values = load(update, row, column) - mean
            squares += values * values
        factor = 1 / np.sqrt(reduce_sum(squares) / width + eps)
        for column in range(0, width, LANES):
            values = (load(update, row, column) - mean) * factor
            store(update, row, column, values * load(weight, 0, column) + load(bias, 0, column))


def add_and_norm(update: Tensor, x: Tensor, norm: nn.LayerNorm) -> Tensor:
    """`norm(update + x)`, written over `update`. Both are contiguous and in fp32."""
    rows = (t.numpy().reshape(-1, x.size(-1)) for t in (update, x, norm.weight, norm.bias))
    _add_and_norm(*rows, norm.eps)
    return update
