"""Dropout that draws one random number for a mask, not one for each element.

On a CPU, torch's Bernoulli draws take a tenth of a training step. A mask here is a slice, from
a random offset, of one long mask that was drawn once.
"""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

_OFFSETS = 1 << 18
_ALIGNMENT = 8  # elements; CUDA vectorizes only aligned reads


@lru_cache(maxsize=4)
def _long_masks(rate: float, dtype: torch.dtype, device: torch.device) -> list[Tensor]:
    """A holder for the longest mask so far."""
    return [torch.empty(0)]


def _long_mask(rate: float, length: int, like: Tensor) -> Tensor:
    """A longer mask begins with the shorter one, so a resumed run drops the same elements."""
    holder = _long_masks(rate, like.dtype, like.device)
    if len(holder[0]) < length:
        draws = np.random.default_rng(0).integers(1 << 16, size=length * 5 // 4, dtype=np.uint16)
        # The scale is rounded to `like`'s precision; the share that is kept makes up for that.
        scale = torch.tensor(1 / (1 - rate), dtype=like.dtype)
        kept = torch.from_numpy(draws < (1 << 16) / float(scale))
        holder[0] = kept.to(like).mul_(scale)
    return holder[0]


def dropout_mask(like: Tensor, rate: float) -> Tensor:
    """Zeros at `rate`, and elsewhere the scale that keeps the mean."""
    start = _ALIGNMENT * int(torch.randint(_OFFSETS, ()))
    mask = _long_mask(rate, _ALIGNMENT * _OFFSETS + like.numel(), like)
    return mask[start : start + like.numel()].view(like.shape)


def dropout(x: Tensor, rate: float) -> Tensor:
    return x * dropout_mask(x, rate) if rate else x
