"""`logsumexp` and `topk` over the vocabulary, each in one pass over memory."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from dialkpg.kernels.activations import exp, row_max
from dialkpg.kernels.simd import LANES, broadcast, kernel, load, prefetch, reduce_max, reduce_sum


@kernel
def _logsumexp(logits: Any, out: Any) -> None:
    whole = logits.shape[1] // LANES * LANES
    for row in range(len(logits)):
        most = row_max(logits, row, whole) if whole else logits[row, 0]
        for logit in logits[row, whole:]:
            most = max(most, logit)
        sums = broadcast(0.0)
        for column in range(0, whole, LANES):
            for line in range(0, LANES, 16):
                prefetch(logits, row + 1, column + line)
            sums += exp(load(logits, row, column) - most)
        out[row] = most + np.log(reduce_sum(sums) + np.exp(logits[row, whole:] - most).sum())


@kernel
def _topk(logits: Any, values: Any, indices: Any) -> None:
    size, last = logits.shape[1], values.shape[1] - 1
    for row in range(len(logits)):
        for first in range(0, size, LANES):
            if first + LANES <= size and reduce_max(load(logits, row, first)) <= values[row, last]:
                continue
            for index in range(first, min(first + LANES, size)):
                place, logit = last, logits[row, index]
                if logit > values[row, last]:
                    while place and logit > values[row, place - 1]:
                        values[row, place] = values[row, place - 1]
                        indices[row, place] = indices[row, place - 1]
                        place -= 1
                    values[row, place], indices[row, place] = logit, index


def logsumexp(logits: Tensor) -> Tensor:
    """Of `[B, beam, V]`, as `[B, beam, 1]`."""
    out = torch.empty(*logits.shape[:2], 1)
    _logsumexp(logits.flatten(0, 1).numpy(), out.numpy().ravel())
    return out


def topk(logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Where fewer than `k` are finite, the rest name token 0."""
    values = torch.full((*logits.shape[:2], k), -torch.inf)
    indices = torch.zeros_like(values, dtype=torch.int64)
    _topk(*(x.flatten(0, 1).numpy() for x in (logits, values, indices)))
    return values, indices
