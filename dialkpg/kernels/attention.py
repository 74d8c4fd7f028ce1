"""Attention over sequences of any lengths, with keys and values in bf16 and sums in fp32."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from dialkpg.kernels.activations import softmax
from dialkpg.kernels.arrays import empty
from dialkpg.kernels.simd import LANES, broadcast, inlined, kernel, load, prefetch, store

_QUERY_TILE = 4  # that share each load of a key or value
_PREFETCH_ROWS = 24  # rows


@inlined
def _padded_length(length: Any) -> Any:
    return -(-length // LANES) * LANES


@kernel
def _lay_out(keys: Any, values: Any, lengths: Any, firsts: Any, rows: Any) -> None:
    """For each sequence and 64 columns: its keys in transposed blocks of 64, then its values."""
    block, start = np.empty((LANES, LANES), np.int16), 0
    for sequence, length in enumerate(lengths):
        row = firsts[sequence]
        for column in range(0, keys.shape[1], LANES):
            for first in range(0, length, LANES):
                for token in range(LANES):
                    source = start + min(first + token, length - 1)
                    store(block, token, 0, load(keys, source, column))
                for d in range(LANES):
                    for token in range(LANES):
                        rows[row + d, token] = block[token, d]
                row += LANES
            for token in range(length):
                store(rows, row + token, 0, load(values, start + token, column))
            row += length
        start += length


@inlined
def _mix(weights: Any, first: int, rows: Any, start: int, count: int, out: Any, at: int) -> None:
    """`out[:, at:]` is `weights[:, first:]` times `count` of the `rows`."""
    a = b = c = d = broadcast(0.0)
    for n in range(count):
        prefetch(rows, start + n + _PREFETCH_ROWS, 0)
        prefetch(rows, start + n + _PREFETCH_ROWS, LANES // 2)
        row, column = load(rows, start + n, 0), np.uintp(first + n)
        a, b = a + row * weights[0, column], b + row * weights[1, column]
        c, d = c + row * weights[2, column], d + row * weights[3, column]
    store(out, 0, at, a)
    store(out, 1, at, b)
    store(out, 2, at, c)
    store(out, 3, at, d)


@kernel
def _attend(
    query: Any, counts: Any, rows: Any, firsts: Any, lengths: Any, head_width: int, out: Any
) -> None:
    asked, mixed = (
        np.zeros((_QUERY_TILE, LANES), np.float32),
        np.empty((_QUERY_TILE, LANES), np.float32),
    )
    scores = np.empty((_QUERY_TILE, _padded_length(lengths.max())), np.float32)
    factors, start = np.empty(_QUERY_TILE, np.float32), 0
    for sequence, length in enumerate(lengths):
        end = start + counts[sequence]
        for head in range(0, query.shape[1], head_width):
            group, offset = divmod(head, LANES)  # narrow heads share their 64 columns
            keys = firsts[sequence] + group * (_padded_length(length) + length)
            for first in range(start, end, _QUERY_TILE):
                present = min(_QUERY_TILE, end - first)
                for n in range(present):
                    store(asked, n, 0, load(query, first + n, head - offset) * head_width**-0.5)
                for block in range(0, length, LANES):
                    _mix(asked, offset, rows, keys + block + offset, head_width, scores, block)
                for n in range(present):
                    factors[n] = softmax(scores, n, length)
                _mix(scores, 0, rows, keys + _padded_length(length), length, mixed, 0)
                for n in range(present):
                    for d in range(np.uintp(head_width)):
                        out[first + n, np.uintp(head + d)] = (
                            mixed[n, np.uintp(offset + d)] * factors[n]
                        )
        start = end


class Sequences:
    """The packed keys and values `[N, D]` of some sequences. Their heads' width divides 64."""

    def __init__(self, keys: Tensor, values: Tensor, lengths: Tensor, heads: int) -> None:
        self._head_width, self._lengths = keys.size(1) // heads, lengths.numpy()
        sizes = (_padded_length.py_func(self._lengths) + self._lengths) * (keys.size(1) // LANES)
        self._firsts = sizes.cumsum() - sizes
        self._rows = empty(sizes.sum(), LANES, np.int16)
        _lay_out(keys.numpy(), values.numpy(), self._lengths, self._firsts, self._rows)

    def attend(self, query: Tensor, counts: np.ndarray, chosen: np.ndarray | slice) -> Tensor:
        """For packed queries `[M, D]`, of which each of the `chosen` sequences has its count."""
        out, firsts, lengths = empty(*query.shape), self._firsts[chosen], self._lengths[chosen]
        _attend(query.numpy(), counts, self._rows, firsts, lengths, self._head_width, out)
        return torch.from_numpy(out)


def attend_within(projected: Tensor, lengths: Tensor, heads: int) -> Tensor:
    """Self-attention, from packed queries, keys and values side by side."""
    query, keys, values = projected.chunk(3, -1)
    return Sequences(keys, values, lengths, heads).attend(query, lengths.numpy(), slice(None))
