"""Matrix products in int8, with the scaling, the bias and GELU done while the sums are at hand.

Weights have a scale for each output. Inputs have a scale and an offset for each row. Both are first
rotated, 64 columns at a time, which leaves their product as it is. That spreads out BART's few huge
columns, which would otherwise leave the rest only a few of a byte's steps.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from dialkpg.kernels.activations import gelu
from dialkpg.kernels.arrays import empty
from dialkpg.kernels.simd import (
    LANES,
    broadcast,
    dot,
    inlined,
    kernel,
    load,
    maximum,
    minimum,
    prefetch,
    reduce_max,
    reduce_min,
    reduce_sum,
    rotated,
    rounded,
    store,
    zero_accumulator,
)

_TILE = 5  # rows whose sums take 20 of the 32 registers; with 24, LLVM spills some
_BLOCK_BYTES = 400_000  # of inputs, which stay in the second-level cache
_LINE = 16  # int32s in a line of cache
_SCALE, _SUM, _BIAS = range(3)


@inlined
def _rotate(x: Any, row: int, out: Any) -> Any:
    """Into `out`'s one row, whose least and greatest values it returns."""
    low, high = broadcast(np.inf), broadcast(-np.inf)
    for column in range(0, x.shape[1], LANES):
        values = rotated(load(x, row, column))
        store(out, 0, column, values)
        low, high = minimum(low, values), maximum(high, values)
    return reduce_min(low), reduce_max(high)


@kernel
def _pack(weight: Any, panels: Any, terms: Any) -> None:
    """A panel holds 64 outputs: for each four inputs in turn, each output's four weights."""
    wide, small = np.empty_like(weight[:1]), np.empty((1, weight.shape[1]), np.int8)
    quads = small.view(np.int32)
    for output in range(len(weight)):
        low, high = _rotate(weight, output, wide)
        scale, sums = max(high, -low, 1e-30) / 127, broadcast(0.0)
        for column in range(0, weight.shape[1], LANES):
            values = rounded(load(wide, 0, column) * (1 / scale))
            store(small, 0, column, values)
            sums += values
        terms[_SCALE, output], terms[_SUM, output] = scale / LANES, scale / LANES * reduce_sum(sums)
        for quad in range(quads.shape[1]):
            panels[output // LANES, quad * LANES + output % LANES] = quads[0, quad]


@kernel
def _multiply(x: Any, panels: Any, terms: Any, applies_gelu: bool, out: Any) -> None:
    width = x.shape[1]
    room = min(_BLOCK_BYTES // width // _TILE, -(-len(x) // _TILE)) * _TILE
    small, scaling = np.zeros((room, width), np.uint8), np.empty((room, 2), np.float32)
    wide, quads = np.empty_like(x[:1]), small.view(np.int32)
    for first in range(0, len(x), room):
        rows = min(room, len(x) - first)
        for row in range(rows):
            low, high = _rotate(x, first + row, wide)
            step = max(high - low, 1e-30) / 255
            for column in range(0, width, LANES):
                store(small, row, column, (load(wide, 0, column) - low) * (1 / step))
            scaling[row, 0], scaling[row, 1] = step, low
        for panel in range(len(panels)):
            column = panel * LANES
            for row in range(0, rows, _TILE):
                a = b = c = d = e = zero_accumulator()
                ahead = min(row // _TILE, 3) * (width // 4 * _LINE)  # a quarter of the next panel
                for quad in range(width // 4):
                    prefetch(panels, panel + 1, ahead + quad * _LINE)
                    a = dot(a, quads[row, quad], panels, panel, quad * LANES)
                    b = dot(b, quads[row + 1, quad], panels, panel, quad * LANES)
                    c = dot(c, quads[row + 2, quad], panels, panel, quad * LANES)
                    d = dot(d, quads[row + 3, quad], panels, panel, quad * LANES)
                    e = dot(e, quads[row + 4, quad], panels, panel, quad * LANES)
                tile = (a, b, c, d, e)
                for at in range(row, min(row + _TILE, rows)):
                    y = tile[at - row] * load(terms, _SCALE, column) * scaling[at, 0]
                    y += load(terms, _SUM, column) * scaling[at, 1] + load(terms, _BIAS, column)
                    if applies_gelu:
                        y = gelu(y)
                    store(out, first + at, column, y)


class Int8Matrix:
    """A weight `[outputs, inputs]` and its bias. The inputs are a multiple of 64."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._outputs, self._inputs = weight.shape
        count = -(-self._outputs // LANES)
        self._panels = empty(count, self._inputs // 4 * LANES, np.int32)
        self._panels[-1] = 0
        self._terms = torch.zeros(3, count * LANES).numpy()
        _pack(weight.detach().float().contiguous().numpy(), self._panels, self._terms)
        if bias is not None:
            self._terms[_BIAS, : self._outputs] = bias.detach().numpy()

    def __call__(self, x: Tensor, applies_gelu: bool) -> Tensor:
        rows = x.float().contiguous().numpy().reshape(-1, self._inputs)
        out = empty(len(rows), self._terms.shape[1])
        _multiply(rows, self._panels, self._terms, applies_gelu, out)
        return torch.from_numpy(out[:, : self._outputs].reshape(*x.shape[:-1], -1))
